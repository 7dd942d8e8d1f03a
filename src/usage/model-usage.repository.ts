import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Batcher } from '../common/batcher.js';
import {
  DatabaseService,
  type PreparedStatement,
} from '../infrastructure/database/database.service.js';
import type { BudgetEntity } from './entities/budget.entity.js';
import { SQL_HAS_USAGE, SQL_USAGE_TOTALS, SQL_UTC_NOW } from './sql/fragments.js';
import { RESERVE_USAGE } from './sql/reserve-usage.sql.js';
import { SETTLE_USAGE } from './sql/settle-usage.sql.js';
import { type Usage, type UsageQuery, type UsageReportDto, usageSchema } from './usage.dto.js';

export interface UsageRecord extends Usage {
  /** Identifies the request. A record that is written again is counted once. */
  id: string;
  taskId: string;
  owner: string;
  agent: string;
  model: string;
}

const GROUP_COLUMNS = { agent: 'agent', client: 'owner', model: 'model', day: 'day::text' };

const READ_TASK_USAGE = {
  name: 'read-task-usage',
  text: `
    WITH RECURSIVE tree (id) AS (
      SELECT $1::uuid UNION ALL SELECT tasks.id FROM tree JOIN tasks ON tasks.parent_id = tree.id
    )
    SELECT false AS includes_descendants, ${SQL_USAGE_TOTALS} FROM task_usage WHERE task_id = $1
    UNION ALL
    SELECT true, ${SQL_USAGE_TOTALS} FROM task_usage WHERE task_id = ANY (ARRAY(SELECT id FROM tree))
    ORDER BY includes_descendants`,
};

const READ_PERIOD_USAGE = {
  name: 'read-period-usage',
  text: `
    SELECT ${SQL_USAGE_TOTALS} FROM daily_usage
    WHERE owner = $1 AND day >= date_trunc($2, ${SQL_UTC_NOW})::date`,
};

/** Records and aggregates the tokens and cost of model requests. */
@Injectable()
export class ModelUsageRepository {
  private readonly reserveBatcher = this.createBatcher(RESERVE_USAGE);
  private readonly settleBatcher = this.createBatcher(SETTLE_USAGE);

  constructor(
    private readonly database: DatabaseService,
    private readonly dataSource: DataSource,
  ) {}

  /** Records an estimate, which counts as usage until `settleUsage` replaces it. */
  async reserveUsage(estimate: UsageRecord): Promise<void> {
    await this.reserveBatcher.add(estimate);
  }

  /** Replaces the estimate with the same `id`. Only the first call has an effect. */
  async settleUsage(usage: UsageRecord): Promise<void> {
    await this.settleBatcher.add(usage);
  }

  /** `own` is the usage of the task itself, and `total` includes all its descendants. */
  async getTaskUsage(taskId: string): Promise<{ own: Usage; total: Usage }> {
    const rows = await this.database.read<Usage>(READ_TASK_USAGE, [taskId]);
    const [taskUsage, treeUsage] = rows.map((row) => usageSchema.parse(row)) as [Usage, Usage];
    return { own: taskUsage, total: treeUsage };
  }

  /** Returns an owner's usage in the current calendar day or month, in UTC. */
  async getPeriodUsage(owner: string, period: BudgetEntity['period']): Promise<Usage> {
    const [row] = await this.database.read(READ_PERIOD_USAGE, [owner, period]);
    return usageSchema.parse(row);
  }

  /** Days are sorted chronologically, and other groups by token count, descending. */
  aggregateUsage({
    by,
    agent,
    client,
    since,
    until,
  }: UsageQuery): Promise<UsageReportDto['items']> {
    return this.dataSource.query(
      `SELECT ${GROUP_COLUMNS[by]} AS key, ${SQL_USAGE_TOTALS} FROM daily_usage
       WHERE agent = coalesce($1, agent) AND owner = coalesce($2, owner) AND ${SQL_HAS_USAGE}
         AND day BETWEEN coalesce($3::date, '-infinity') AND coalesce($4::date, 'infinity')
       GROUP BY key ORDER BY ${by === 'day' ? '' : 'sum(input_tokens + output_tokens) DESC,'} key`,
      [agent, client, since, until],
    );
  }

  private createBatcher(statement: PreparedStatement): Batcher<UsageRecord, unknown> {
    return new Batcher((records) => this.database.write(statement, [JSON.stringify(records)]), {
      maxItems: 200,
    });
  }
}
