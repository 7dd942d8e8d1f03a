# Needs a model named "default". The three module agents use fictional data and need no model.
agents:
  route:
    kind: module
    config: { module: travel/route.mjs }
    skills:
      - id: find
        description: Finds the quickest way by train between two cities.
        tags: [travel, train]
        examples: [From Paris to Vienna]
  weather:
    kind: module
    config: { module: travel/weather.mjs }
    skills:
      - id: climate
        description: Tells the usual temperature in a city in a month.
        tags: [travel, weather]
        examples: [Vienna in May]
  hotel:
    kind: module
    config: { module: travel/hotel.mjs }
    skills:
      - id: find
        description: Finds a hotel in a city. It asks the traveller for their budget itself.
        tags: [travel, hotel]
        examples: [A hotel in Vienna]
  travel-planner:
    kind: llm
    name: Travel planner
    description: Plans a trip by train, with the weather and a hotel.
    config:
      model: default
      instructions: >-
        Plan the trip that the user describes. Ask the route, weather and hotel agents at the same
        time, then write a short itinerary from what they say.
      tools:
        agents: [route, weather, hotel]
