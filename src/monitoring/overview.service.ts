import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { addHistogram, getPercentile } from '../tasks/stats/duration-histogram.js';
import type { TaskStatsEntity } from '../tasks/stats/task-stats.entity.js';
import { HEARTBEAT_INTERVAL_MS, NodeHeartbeatService } from './node-heartbeat.service.js';
import type { NodeDto, OverviewDto, TaskStatsDto } from './overview.dto.js';

const HOUR_MS = 3_600_000;
const BUCKET_COUNT = 60;
const MAX_LISTED_AGENTS = 10;

type StatsRow = Omit<TaskStatsEntity, 'agent' | 'process'>;
type NodeRow = Omit<NodeDto, 'startedAt'> & { startedAt: Date };

/** A row with an empty `agent` holds the totals of all agents. */
const SELECT_TOTAL_STATS = "SELECT * FROM activity WHERE agent = '' AND at >= $1";

const SELECT_NODES = `SELECT name, role, version, slots, running, started_at AS "startedAt",
    seen_at > now() - interval '${3 * HEARTBEAT_INTERVAL_MS} ms' AS up
  FROM nodes ORDER BY role, started_at`;

const SELECT_FAILING_AGENTS = `SELECT agent, sum(failed)::integer AS failed,
    (SELECT sum(completed)::integer FROM activity WHERE agent = failures.agent AND at >= $1) AS completed
  FROM activity failures WHERE failed > 0 AND agent <> '' AND at >= $1
  GROUP BY agent ORDER BY failed DESC, agent LIMIT ${MAX_LISTED_AGENTS}`;

const SELECT_UNHEALTHY_AGENTS = `SELECT slug AS agent, coalesce(last_error, '') AS error
  FROM remotes WHERE health = 'unhealthy' ORDER BY slug LIMIT ${MAX_LISTED_AGENTS}`;

const COUNT_DEAD_WEBHOOKS = `SELECT count(*)::integer
  FROM (SELECT FROM webhooks WHERE state = 'dead' LIMIT 1000) dead_webhooks`;

/** Summarizes the installation. The cost of its queries does not grow with the stored tasks. */
@Injectable()
export class OverviewService {
  constructor(
    private readonly dataSource: DataSource,
    private readonly nodeHeartbeat: NodeHeartbeatService,
  ) {}

  /** @param hours The length of the period, which ends with the current bucket. */
  async getOverview(hours: number): Promise<OverviewDto> {
    const { dataSource } = this;
    const bucketMs = (hours * HOUR_MS) / BUCKET_COUNT;
    const startMs = (Math.floor(Date.now() / bucketMs) + 1 - BUCKET_COUNT) * bucketMs;
    const startOfHour = new Date(startMs - (startMs % HOUR_MS));
    const rows = await dataSource.query<StatsRow[]>(SELECT_TOTAL_STATS, [new Date(startMs)]);
    const nodes = await dataSource.query<NodeRow[]>(SELECT_NODES);
    return {
      ...(await this.nodeHeartbeat.countActiveTasks()),
      totals: aggregateStats(rows),
      series: buildSeries(rows, startMs, bucketMs),
      nodes: nodes.map((node) => ({ ...node, startedAt: node.startedAt.toISOString() })),
      failingAgents: await dataSource.query(SELECT_FAILING_AGENTS, [startOfHour]),
      unhealthyAgents: await dataSource.query(SELECT_UNHEALTHY_AGENTS),
      deadWebhooks: (await dataSource.query<[{ count: number }]>(COUNT_DEAD_WEBHOOKS))[0].count,
    };
  }
}

function buildSeries(rows: StatsRow[], startMs: number, bucketMs: number): OverviewDto['series'] {
  const buckets = Map.groupBy(rows, (row) => Math.floor((row.at.getTime() - startMs) / bucketMs));
  return Array.from({ length: BUCKET_COUNT }, (_, index) => {
    const bucketRows = buckets.get(index) ?? [];
    return {
      at: new Date(startMs + index * bucketMs).toISOString(),
      queued: Math.max(0, ...bucketRows.map((row) => row.queued)),
      ...aggregateStats(bucketRows),
    };
  });
}

function aggregateStats(rows: StatsRow[]): TaskStatsDto {
  const sumColumn = (column: 'completed' | 'failed' | 'other') =>
    rows.reduce((sum, row) => sum + row[column], 0);
  const histogram: number[] = [];
  for (const row of rows) addHistogram(histogram, row.durations);
  return {
    completed: sumColumn('completed'),
    failed: sumColumn('failed'),
    other: sumColumn('other'),
    p50Ms: getPercentile(histogram, 0.5),
    p95Ms: getPercentile(histogram, 0.95),
  };
}
