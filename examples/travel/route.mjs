import { defineAgent } from 'baton';
import { CITIES, findCities } from './cities.mjs';

export default defineAgent({
  run({ input }) {
    const cities = findCities(input.text, 2);
    const isReversed = new RegExp(`\\bfrom\\s+${cities[1]}`, 'i').test(input.text);
    const [origin, destination] = isReversed ? cities.toReversed() : cities;
    const [fastestRoute] = [...findRoutes([origin], destination, 0)].sort(
      (a, b) => a.hours - b.hours,
    );
    return { data: fastestRoute };
  },
});

/** Yields each cycle-free route to `destination` that starts with `stops`, which take `hours`. */
function* findRoutes(stops, destination, hours) {
  if (stops.at(-1) === destination) return yield { stops, hours };
  for (const [nextCity, legHours] of Object.entries(CITIES[stops.at(-1)].trainHours)) {
    if (!stops.includes(nextCity))
      yield* findRoutes([...stops, nextCity], destination, hours + legHours);
  }
}
