import { Core1798848000000 } from './1798848000000-core.js';
import { Webhooks1799020800000 } from './1799020800000-webhooks.js';
import { Admission1799107200000 } from './1799107200000-admission.js';
import { Access1799193600000 } from './1799193600000-access.js';
import { Remotes1799280000000 } from './1799280000000-remotes.js';
import { Delegation1799366400000 } from './1799366400000-delegation.js';
import { Operations1799452800000 } from './1799452800000-operations.js';
import { Reading1799539200000 } from './1799539200000-reading.js';
import { Retries1799625600000 } from './1799625600000-retries.js';
import { Code1799712000000 } from './1799712000000-code.js';
import { Reservations1799798400000 } from './1799798400000-reservations.js';
import { AdminKeys1799884800000 } from './1799884800000-admin-keys.js';

/** In order. A released migration is never edited. */
export const migrations = [
  Core1798848000000,
  Webhooks1799020800000,
  Admission1799107200000,
  Access1799193600000,
  Remotes1799280000000,
  Delegation1799366400000,
  Operations1799452800000,
  Reading1799539200000,
  Retries1799625600000,
  Code1799712000000,
  Reservations1799798400000,
  AdminKeys1799884800000,
];
