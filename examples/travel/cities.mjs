/** Fictional data: temperatures, a hotel's price per night in euros, and direct train connections. */
export const CITIES = {
  Amsterdam: {
    januaryCelsius: 4,
    julyCelsius: 18,
    nightlyPrice: 150,
    trainHours: { Paris: 3.5, Berlin: 6 },
  },
  Berlin: {
    januaryCelsius: 1,
    julyCelsius: 20,
    nightlyPrice: 110,
    trainHours: { Amsterdam: 6, Munich: 4, Vienna: 8 },
  },
  Munich: {
    januaryCelsius: 0,
    julyCelsius: 19,
    nightlyPrice: 130,
    trainHours: { Berlin: 4, Paris: 6, Vienna: 4 },
  },
  Paris: {
    januaryCelsius: 5,
    julyCelsius: 21,
    nightlyPrice: 170,
    trainHours: { Amsterdam: 3.5, Munich: 6 },
  },
  Vienna: {
    januaryCelsius: 1,
    julyCelsius: 22,
    nightlyPrice: 120,
    trainHours: { Berlin: 8, Munich: 4 },
  },
};

/** Returns the distinct `names` that occur as words in `text`, in order of appearance. */
export function findNames(text, names) {
  const words = new Set(text.toLowerCase().match(/\p{L}+/gu));
  return [...words].flatMap((word) => names.filter((name) => name.toLowerCase() === word));
}

/** Returns the cities in `text`, in order of appearance. Throws unless there are `count` of them. */
export function findCities(text, count) {
  const names = Object.keys(CITIES);
  const cities = findNames(text, names);
  if (cities.length !== count)
    throw new Error(`Name exactly ${count} of these cities: ${names.join(', ')}.`);
  return cities;
}
