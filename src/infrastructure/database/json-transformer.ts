import type { ValueTransformer } from 'typeorm';
import { parseJson } from '../../common/json.js';

/** For a `text` column with a user's JSON. TypeORM's `simple-json` would round a large integer. */
export const jsonTransformer: ValueTransformer = {
  to: (value: object | null | undefined) => value && JSON.stringify(value),
  from: (json: string | null) => json && parseJson(json),
};
