import { defineAgent } from 'baton';
import { CITIES, findCities } from './cities.mjs';

/** The price of each kind of accommodation relative to a hotel, most expensive first. */
const PRICE_FACTORS = { 'grand hotel': 2, hotel: 1, hostel: 0.3 };
const BUDGET_PATTERN = /^€?\s?(\d+(?:\.\d\d?)?)\s?(?:€|eur|euros?)?$/i;

export default defineAgent({
  async run(turn) {
    const [city] = findCities(turn.input.text, 1);
    let answer = await turn.ask(`How many euros a night can you spend in ${city}?`);
    while (!BUDGET_PATTERN.test(answer.text.trim()))
      answer = await turn.ask('Answer with one amount in euros, such as 150.');
    const budget = Number(BUDGET_PATTERN.exec(answer.text.trim())[1]);
    const offers = Object.entries(PRICE_FACTORS).map(([kind, factor]) => ({
      city,
      kind,
      euros: Math.round(CITIES[city].nightlyPrice * factor),
    }));
    const offer = offers.find(({ euros }) => euros <= budget);
    return offer
      ? { data: offer }
      : turn.reject(`Nothing costs less than ${offers.at(-1).euros} euros.`);
  },
});
