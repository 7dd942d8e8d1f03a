import { compileJsonSchema } from './json-schema.js';

const ID = 9100000000000000123n;
const validateField = (schema, id) => compileJsonSchema({ properties: { id: schema } })({ id });

describe('compileJsonSchema with integers beyond 2^53', () => {
  test.each([
    ['type integer', { type: 'integer' }, ID],
    ['a small minimum', { minimum: 0.5 }, ID],
    ['equal bounds', { minimum: ID, maximum: ID }, ID],
    ['adjacent negative bounds', { exclusiveMinimum: -ID - 1n, exclusiveMaximum: -ID + 1n }, -ID],
    ['a bound that is a number', { exclusiveMinimum: 9100000000000001000 }, 9100000000000001001n],
    ['a bound with an exponent', { maximum: 1e23 }, 10n ** 23n],
    ['enum', { enum: [1, ID] }, ID],
    ['const', { const: { order: ID } }, { order: ID }],
    ['uniqueItems', { uniqueItems: true }, [ID, ID + 1n]],
    ['a small value under a large bound', { maximum: ID, multipleOf: 2 }, 4],
  ])('accepts %s', (_, schema, value) => {
    expect(validateField(schema, value)).toBeUndefined();
  });

  test.each([
    ['must be string', { type: 'string' }, ID],
    ['must be <= 100', { maximum: 100 }, ID],
    [`must be <= ${ID}`, { maximum: ID }, ID + 1n],
    [`must be >= -${ID}`, { minimum: -ID }, -ID - 1n],
    ['must be equal to one of the allowed values', { enum: [ID] }, ID + 1n],
    ['must be equal to constant', { const: ID }, 9100000000000000000],
    ['must be <= 9007199254740991', { multipleOf: 2 }, ID],
  ])('reports that the field %s', (expected, schema, value) => {
    expect(validateField(schema, value)).toBe(`data/id ${expected}`);
  });
});
