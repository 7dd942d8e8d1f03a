import { defineAgent } from 'baton';
import { CITIES, findCities, findNames } from './cities.mjs';

const MONTHS =
  'January February March April May June July August September October November December'.split(
    ' ',
  );

export default defineAgent({
  run({ input }) {
    const [city] = findCities(input.text, 1);
    const months = findNames(input.text, MONTHS);
    if (months.length !== 1) throw new Error('Name exactly one month.');
    const monthIndex = MONTHS.indexOf(months[0]);
    const { januaryCelsius, julyCelsius } = CITIES[city];
    // Interpolates along a cosine, from 0 in January to 1 in July.
    const seasonFactor = (1 - Math.cos((monthIndex * Math.PI) / 6)) / 2;
    const celsius = Math.round(januaryCelsius + (julyCelsius - januaryCelsius) * seasonFactor);
    return `${city} has about ${celsius} °C in ${MONTHS[monthIndex]}.`;
  },
});
