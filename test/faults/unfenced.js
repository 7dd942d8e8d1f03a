/**
 * Preloaded into a node with `--import`, this module removes lease fencing from the node's SQL. It
 * is the negative control of the fault suite: the checker must then report violations.
 */
import pg from 'pg';

/** `[search, replacement]` by the name of the prepared statement. */
const SQL_REPLACEMENTS = {
  'append-output': [' AND t.epoch = batch.epoch AND t.bytes <= batch.bytes', ''],
  'renew-tasks-skip': ['WHERE t.epoch IS DISTINCT FROM leases.epoch\n      OR', 'WHERE false AND'],
  'expire-leases': ["pg_notify('baton_revoked'", "pg_notify('unused_channel'"],
};

const originalQuery = pg.Pool.prototype.query;
pg.Pool.prototype.query = function (statement, ...args) {
  if (!Object.hasOwn(SQL_REPLACEMENTS, statement.name))
    return originalQuery.call(this, statement, ...args);
  const [search, replacement] = SQL_REPLACEMENTS[statement.name];
  if (!statement.text.includes(search))
    throw new Error(`Prepared statement "${statement.name}" no longer contains "${search}"`);
  const text = statement.text.replace(search, replacement);
  return originalQuery.call(this, { ...statement, text }, ...args);
};
