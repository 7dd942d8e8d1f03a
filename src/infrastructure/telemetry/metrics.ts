import { Counter, Gauge, Histogram, Registry } from 'prom-client';

export const metricsRegistry = new Registry();
const registers = [metricsRegistry];

function createCounter<Label extends string>(name: string, help: string, ...labelNames: Label[]) {
  return new Counter({ name: `baton_${name}_total`, help, labelNames, registers });
}

function createGauge(name: string, help: string) {
  return new Gauge({ name: `baton_${name}`, help, registers });
}

/** The Prometheus metrics of this process. */
export const metrics = {
  tasks: createCounter('tasks', 'Tasks that reached a terminal state', 'agent', 'state'),
  taskSeconds: new Histogram({
    name: 'baton_task_duration_seconds',
    help: "Time from a task's last message to its terminal state",
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300, 1800],
    registers,
  }),
  retries: createCounter('task_retries', 'Failed runs that counted as an attempt', 'cause'),
  requests: createCounter('http_requests', 'Completed HTTP requests', 'status'),
  deliveries: createCounter('webhook_deliveries', 'Webhook delivery attempts', 'outcome'),
  tokens: createCounter('model_tokens', 'Input and output tokens of models', 'model', 'direction'),
  slots: createGauge('slots', 'Maximum number of tasks that this node runs concurrently'),
  runs: createGauge('runs', 'Active runs on this node, including parents that wait for a child'),
  queued: createGauge('tasks_queued', 'Tasks that wait for a worker, across all nodes'),
  running: createGauge('tasks_running', 'Tasks that are leased by a worker, across all nodes'),
};
