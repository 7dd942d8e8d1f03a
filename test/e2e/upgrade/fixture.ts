import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { A2aClient } from '../../support/a2a-client.js';
import { TestCluster } from '../../support/test-cluster.js';
import { MOCK_HOST, MOCK_ORIGIN } from './mock-services.js';
import { SCENARIOS } from './scenarios.js';
import { OIDC_CLIENT_ENV, startIdentityProvider } from './sign-in.js';

export const FIXTURES_DIRECTORY = fileURLToPath(new URL('fixtures', import.meta.url));

/** Replaces the identity provider's URL in a fixture, because its port differs between runs. */
export const ISSUER_PLACEHOLDER = 'http://issuer.invalid';

/**
 * A loaded fixture always ended this long ago. By then its leases have expired and its retries
 * (1 hour) are due, while its sessions (8 hours) and its rotated API key (24 hours) are still valid.
 */
const DOWNTIME_MS = 2 * 3_600_000;

/** A 13-digit number within this distance of the recording is a time in epoch milliseconds. */
const EPOCH_WINDOW_MS = 30 * 86_400_000;

/** The settings of both the recorded release and the release under test. */
export function buildEnvironment(identityProvider) {
  return {
    ...identityProvider.env,
    ...OIDC_CLIENT_ENV,
    BATON_SECRET_KEY: '0123456789abcdef'.repeat(4),
    BATON_WEBHOOK_ALLOW: MOCK_HOST,
    PUBLIC_URL: MOCK_ORIGIN,
  };
}

export function listFixtures() {
  return readdirSync(FIXTURES_DIRECTORY, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => new Fixture(name));
}

/** The recording of one release, and the cluster that it is restored into. */
export class Fixture {
  cluster = new TestCluster();

  constructor(name) {
    this.name = name;
    this.manifest = JSON.parse(this.readFile('manifest.json'));
    this.responses = parseResponses(this.readFile('responses.jsonl'));
    // A scenario that was added after this release was recorded does not apply to it.
    this.scenarios = Object.keys(this.manifest.tasks).map((scenarioName) => {
      const scenario = SCENARIOS.find((candidate) => candidate.name === scenarioName);
      if (!scenario) throw new Error(`SCENARIOS lacks "${scenarioName}" of the fixture ${name}`);
      return scenario;
    });
  }

  /** Restores the database, and updates `manifest` and `responses` to match it. Starts no node. */
  async restore() {
    this.identityProvider = await startIdentityProvider();
    await this.cluster.initialize(buildEnvironment(this.identityProvider));
    cpSync(join(FIXTURES_DIRECTORY, this.name, 'agents'), this.cluster.agentsDirectory, {
      recursive: true,
    });

    const recordedAtMs = Date.parse(this.manifest.recordedAt);
    const offsetMs = Math.floor((Date.now() - DOWNTIME_MS - recordedAtMs) / 1000) * 1000;
    const readAdjusted = (filename) =>
      shiftTimestamps(this.readFile(filename), recordedAtMs, offsetMs).replaceAll(
        ISSUER_PLACEHOLDER,
        this.identityProvider.issuer,
      );
    await this.cluster.runSql(readAdjusted('database.sql'));
    this.manifest = JSON.parse(readAdjusted('manifest.json'));
    this.responses = parseResponses(readAdjusted('responses.jsonl'));
  }

  async destroy() {
    await this.cluster.destroy();
    this.identityProvider?.stop();
  }

  /** The recorded admin API response of every task, children included, oldest first. */
  listRecordedTasks() {
    return Object.values(this.responses).filter((body) => body.task);
  }

  /** The scenario's A2A task as it was recorded. */
  getRecordedTask(scenarioName) {
    return this.responses[`tasks/${this.getTaskId(scenarioName)}`].task;
  }

  getTaskId(scenarioName) {
    return this.manifest.tasks[scenarioName].id;
  }

  /** A client of the scenario's agent, with the API key of the task's owner. */
  getClient(scenarioName) {
    const { agent, client } = this.manifest.tasks[scenarioName];
    return new A2aClient(this.cluster, agent, this.manifest.apiKeys[client]);
  }

  readFile(filename) {
    return readFileSync(join(FIXTURES_DIRECTORY, this.name, filename), 'utf8');
  }
}

/** Parses `responses.jsonl` into the response bodies by admin API path. */
function parseResponses(text) {
  const responses = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return Object.fromEntries(responses.map(({ path, body }) => [path, body]));
}

/** Adds `offsetMs`, a whole number of seconds, to each UTC timestamp and epoch time in `text`. */
function shiftTimestamps(text, recordedAtMs, offsetMs) {
  const shiftDateTime = (_, date, separator, time) =>
    new Date(Date.parse(`${date}T${time}Z`) + offsetMs)
      .toISOString()
      .slice(0, 19)
      .replace('T', separator);
  const shiftEpoch = (digits) =>
    Math.abs(digits - recordedAtMs) < EPOCH_WINDOW_MS ? Number(digits) + offsetMs : digits;
  // The lookahead skips a row of `migrations`, whose number is repeated in its class name.
  return text
    .replace(/(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)/g, shiftDateTime)
    .replace(/\b(\d{13})\b(?!, '[A-Za-z]+\1')/g, shiftEpoch);
}
