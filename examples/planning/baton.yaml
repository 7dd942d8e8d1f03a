# Needs a model named "default", and the finance example.
agents:
  technical:
    kind: llm
    config: &analyst
      model: default
      ask: false
      instructions: You are a software architect. Outline the system, its hard parts and the effort.
  people:
    kind: llm
    config:
      <<: *analyst
      instructions: You work in HR. Say which roles the project needs, when, and how to fill them.
  risk-analyst:
    kind: llm
    config:
      <<: *analyst
      instructions: You are a risk analyst. Do exactly the one thing that you are asked, as a list.
  planner:
    kind: llm
    config:
      <<: *analyst
      instructions: You are a project planner. Turn the analyses into phases, with dates and owners.
  manager:
    kind: llm
    config:
      <<: *analyst
      instructions: You are the manager. Write a one-page report that ends in a recommendation.

  risk:
    kind: workflow
    description: Identifies a project's risks, weighs them, and plans against them.
    config:
      steps:
        - id: identify
          agent: risk-analyst
          input: 'Identify the risks of this project: {{ input.text | default: "see the attachment" }}'
          attach: [input]
        - id: impact
          agent: risk-analyst
          needs: [identify]
          input: 'Weigh the impact of each risk: {{ steps.identify.text }}'
        - id: mitigate
          agent: risk-analyst
          needs: [impact]
          input: 'Say how to mitigate each risk: {{ steps.impact.text }}'
        - id: monitor
          agent: risk-analyst
          needs: [mitigate]
          input: 'Plan how to monitor these measures: {{ steps.mitigate.text }}'
      output: [impact, mitigate, monitor]

  project-planning:
    kind: workflow
    name: Project planning
    description: Analyses a project from four sides, plans it, and reports.
    config:
      steps:
        - { id: tech, agent: technical }
        - { id: hr, agent: people }
        - { id: finance, agent: finance, retries: 1 }
        - { id: risk, agent: risk }
        # To add a legal analysis, define an agent like those above, add its step here, and list it in the plan step's needs.
        - { id: plan, agent: planner, needs: [tech, hr, finance, risk] }
        - id: report
          agent: manager
          needs: [plan]
          input: |
            The request: {{ input.text | default: "(sent without text)" }}
            The finances: {{ steps.finance.text }}
            The plan: {{ steps.plan.text }}
      output: [report]
