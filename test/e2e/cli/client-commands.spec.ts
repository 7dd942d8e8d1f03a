import { mkdtemp, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { getStatusText } from '../../support/a2a-client.js';
import { runCli } from '../../support/cli.js';
import { findFreePort } from '../../support/ports.js';
import { RemoteAgentServer } from '../../support/remote-agent-server.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';

const baton = useTestCluster();

const runCommand = (args, options) =>
  runCli(args, { ...options, env: { BATON_URL: baton.url, BATON_KEY: ADMIN_KEY } });
const runJsonCommand = async (args) => JSON.parse((await runCommand([...args, '--json'])).stdout);

/** Runs the command after "To answer:" in `stderr`. */
const runAnswerCommand = ({ stderr }, answer) =>
  runCommand([.../To answer: baton (.*) <answer>/.exec(stderr)[1].split(' '), answer]);

const LARGE_INTEGER = '9100000000000000123';

let payer;

// Every other slug in this file sorts after `echo`, which `baton agents` must list first.
beforeAll(async () => {
  await baton.registerModuleAgent('echo.mjs', {}, 'echo');
  await baton.registerInlineAgent(
    async (turn) =>
      `Hello, ${(await turn.ask('Your name?')).text}, after ${(await turn.conversation()).length}`,
    {},
    'greeter',
  );
  payer = await baton.registerInlineAgent(
    async (turn) => {
      await turn.progress('Pricing');
      const answers = [await turn.ask('Pay 40?'), await turn.ask('Pay 4000?')];
      return answers.map(({ text }) => text).join();
    },
    {},
    'payer',
  );
});

describe('baton agents', () => {
  test('prints a table of agents', async () => {
    expect((await runCommand(['agents'])).stdout).toMatch(/^SLUG +KIND.*\necho +module +enabled/);
  });

  test("exits with code 1 after printing the server's error for an unknown agent", async () => {
    expect(await runCommand(['agents', 'get', 'none'])).toEqual({
      exitCode: 1,
      stdout: '',
      stderr: 'baton: There is no agent "none".\n',
    });
  });

  test('exits with code 1 when the server at --url is unreachable', async () => {
    const url = `http://127.0.0.1:${await findFreePort()}`;
    expect(await runCommand(['agents', '--url', url])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/cannot be reached.*Is it running/),
    });
  });
});

describe('baton clients create', () => {
  let key;
  beforeAll(async () => {
    key = (await runCommand(['clients', 'create', 'Shop', '--agents', 'echo'])).stdout.trim();
  });

  test('creates a client that baton clients lists', async () => {
    expect((await runCommand(['clients'])).stdout).toMatch(/Shop +caller +echo/);
  });

  test('prints a key that can call the granted agent', async () => {
    expect(await runCommand(['send', 'echo', 'Hi', '--key', key])).toMatchObject({
      exitCode: 0,
      stdout: 'Hi\n',
    });
  });

  test('prints a key that cannot call another agent', async () => {
    expect(await runCommand(['send', 'greeter', 'Hi', '--key', key])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/no grant/),
    });
  });
});

describe('baton tasks', () => {
  /** Registers an agent that blocks at the barrier `slug`. @returns It, and the ID of one task. */
  async function submitBlockedTask(slug) {
    const agent = await baton.registerInlineAgent(
      async (turn) => {
        await turn.progress('Waiting');
        await waitAtBarrier(turn.input.text);
        return 'Done';
      },
      {},
      slug,
    );
    return { agent, id: (await agent.submitMessage(slug)).id };
  }

  test("list --agent prints that agent's tasks", async () => {
    const { id } = await submitBlockedTask('task-list');
    expect(await runJsonCommand(['tasks', 'list', '--agent', 'task-list'])).toMatchObject([{ id }]);
  });

  test('cancel prints the canceled task', async () => {
    const { id } = await submitBlockedTask('task-cancel');
    expect((await runJsonCommand(['tasks', 'cancel', id])).state).toBe('TASK_STATE_CANCELED');
  });

  test('watch exits with code 1 for a canceled task', async () => {
    const { agent, id } = await submitBlockedTask('task-watch');
    await agent.cancelTask(id);
    expect((await runCommand(['tasks', 'watch', id])).exitCode).toBe(1);
  });

  test('retry prints the ID of a new task that watch follows to completion', async () => {
    const { agent, id } = await submitBlockedTask('task-retry');
    await agent.cancelTask(id);
    const retriedId = (await runCommand(['tasks', 'retry', id])).stdout.trim();
    const watchResult = runCommand(['tasks', 'watch', retriedId]);
    setTimeout(() => baton.checkpoints.releaseBarrier('task-retry'), 1000);
    expect(await watchResult).toMatchObject({ exitCode: 0, stdout: 'Done\n' });
  });

  test('get prints a completed task with its output', async () => {
    const { agent, id } = await submitBlockedTask('task-get');
    baton.checkpoints.releaseBarrier('task-get');
    await agent.waitUntilSettled(id);
    expect((await runCommand(['tasks', 'get', id])).stdout).toMatch(/state +completed.*\nDone\n$/s);
  });
});

describe('baton tasks retry', () => {
  let agent;
  beforeAll(async () => {
    agent = await baton.registerInlineAgent(
      async (turn) => {
        const count = await turn.step('pay', () => recordCheckpoint(`pay ${turn.input.text}`));
        if ((await recordCheckpoint(turn.input.text)) === 1) throw new Error('Simulated failure');
        return `Payment ${count}`;
      },
      {},
      'task-retries',
    );
  });

  async function retryFailedTask(text, ...args) {
    const { id } = await agent.sendMessage(text);
    return { id, retryId: (await runCommand(['tasks', 'retry', id, ...args])).stdout.trim() };
  }

  test('repeats finished steps with --from-start', async () => {
    const { retryId } = await retryFailedTask('from start', '--from-start');
    expect((await runCommand(['tasks', 'watch', retryId])).stdout).toBe('Payment 2\n');
  });

  describe('without options', () => {
    let id, retryId;
    beforeAll(async () => ({ id, retryId } = await retryFailedTask('default')));

    test('keeps finished steps', async () => {
      expect((await runCommand(['tasks', 'watch', retryId])).stdout).toBe('Payment 1\n');
    });

    test('links both tasks in the output of get', async () => {
      expect((await runCommand(['tasks', 'get', id])).stdout).toMatch(`retriedAs  ${retryId}`);
      expect((await runCommand(['tasks', 'get', retryId])).stdout).toMatch(`retryOf    ${id}`);
    });

    test('names the existing retry when it is run again', async () => {
      expect(await runCommand(['tasks', 'retry', id])).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(retryId),
      });
    });
  });
});

describe('an integer beyond 2^53', () => {
  let taskId;
  beforeAll(async () => {
    const run = async (turn) => [{ data: turn.input.data[0] ?? 9100000000000000123n }];
    taskId = (await (await baton.registerInlineAgent(run, {}, 'integers')).sendMessage()).id;
  });

  test.each(['get', 'get --json', 'watch', 'watch --json'])(
    'is exact in the output of baton tasks %s',
    async (command) => {
      const { stdout } = await runCommand(['tasks', ...command.split(' '), taskId]);
      expect(stdout).toContain(LARGE_INTEGER);
    },
  );

  test.each(['send', 'send --json'])(
    'is exact from --data to the output of %s',
    async (command) => {
      const data = `{"id":-${LARGE_INTEGER}}`;
      const { stdout } = await runCommand([...command.split(' '), 'integers', '--data', data]);
      expect(stdout.replace(/\s/g, '')).toContain(data);
    },
  );
});

describe('baton send', () => {
  test("verifies the signature of a card with a large integer in an extension's params", async () => {
    const params = { account: JSON.rawJSON(LARGE_INTEGER) };
    const capabilities = { extensions: [{ uri: 'urn:account', params }] };
    await baton.registerModuleAgent('echo.mjs', { capabilities }, 'extended');
    expect(await runCommand(['send', 'extended', 'Hi'])).toMatchObject({ exitCode: 0 });
  });

  test('escapes control characters in the reply to piped input', async () => {
    expect(await runCommand(['send', 'echo'], { input: 'piped \u001b[2J' })).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('piped \uFFFD[2J'),
    });
  });

  describe('to an agent that returns files', () => {
    let cwd, result;
    beforeAll(async () => {
      const run = async (turn) => {
        await turn.progress('Reading');
        const [{ bytes, mediaType }] = turn.input.files;
        const files = ['../../in.csv', '.bashrc'].map((filename) => ({ raw: bytes, filename }));
        return [mediaType, { data: turn.input.data[0] }, ...files];
      };
      const agent = await baton.registerInlineAgent(run, {}, 'files');
      cwd = await mkdtemp(join(process.env.TEST_DIRECTORY, 'cli-'));
      await writeFile(join(cwd, 'in.csv'), 'é,1');
      result = await runCommand(['send', agent.url, '-f', 'in.csv', '-d', '[1]'], { cwd });
    });

    test('separates the output on stdout from the progress on stderr', () => {
      expect(result).toEqual({
        exitCode: 0,
        stdout: 'text/csv\n[\n  1\n]\n',
        stderr: '… Reading\nSaved in-2.csv\nSaved bashrc\n',
      });
    });

    test('saves each file in the working directory under a safe, unused name', async () => {
      expect((await readdir(cwd)).sort()).toEqual(['bashrc', 'in-2.csv', 'in.csv']);
    });

    test('preserves the content of a file', async () => {
      expect(await readFile(join(cwd, 'in-2.csv'), 'utf8')).toBe('é,1');
    });
  });

  describe('to an agent that requests input', () => {
    let result;
    beforeAll(async () => (result = await runCommand(['send', 'greeter', 'Hi'])));

    test('exits with code 3 after printing the question', () => {
      expect(result).toMatchObject({ exitCode: 3, stdout: 'Your name?\n' });
    });

    test('continues the task with the --task option that it printed', async () => {
      const [, taskId] = /--task (\S+)/.exec(result.stderr);
      const { task } = await runJsonCommand(['send', 'greeter', 'Zoë', '--task', taskId]);
      expect(task.artifacts[0].parts[0].text).toBe('Hello, Zoë, after 0');
    });
  });

  describe('to an agent that asks twice', () => {
    test('answers each question with the command that it printed', async () => {
      const second = await runAnswerCommand(await runCommand(['send', 'payer', 'Hi']), 'yes');
      expect(await runAnswerCommand(second, 'no')).toMatchObject({
        exitCode: 0,
        stdout: 'yes,no\n',
      });
    });

    test('exits with code 2 for --in-reply-to without --task', async () => {
      expect(await runCommand(['send', 'payer', 'yes', '--in-reply-to', 'id'])).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining('--task'),
      });
    });

    test('prints the task with its open question after a rejected answer with --json', async () => {
      const { id } = await payer.sendMessage();
      const args = ['send', 'payer', 'yes', '--task', id, '--in-reply-to', 'other'];
      expect(getStatusText((await runJsonCommand(args)).task)).toBe('Pay 40?');
    });

    describe.each([
      ['with --in-reply-to', (question) => ['--in-reply-to', question.messageId]],
      ['without --in-reply-to', () => []],
    ])('when an answer is repeated %s', (_, getArguments) => {
      let result;
      beforeAll(async () => {
        const { id, status } = await payer.sendMessage();
        const args = ['send', 'payer', 'yes', '--task', id, ...getArguments(status.message)];
        await runCommand(args);
        result = await runCommand(args);
      });

      test('exits with code 1 after printing the open question', () => {
        expect(result).toMatchObject({ exitCode: 1, stdout: 'Pay 4000?\n' });
      });

      test('prints a command that answers the open question', async () => {
        expect((await runAnswerCommand(result, 'no')).stdout).toBe('yes,no\n');
      });
    });
  });

  describe.each([
    { version: '0.3', binding: 'JSONRPC' },
    { binding: 'HTTP+JSON', streaming: false },
    { binding: 'GRPC' },
  ])('to an agent on another server with %j', (options) => {
    const remote = new RemoteAgentServer(options);
    let replyResult, failureResult;
    beforeAll(async () => {
      await remote.start();
      replyResult = await runCommand(['send', remote.url, 'reply']);
      failureResult = await runCommand(['send', remote.url, 'fail']);
    });
    afterAll(() => remote.stop());

    test('prints the reply', () => {
      expect(replyResult).toMatchObject({ exitCode: 0, stdout: 'direct reply\n' });
    });

    test('exits with code 1 when the task fails', () => {
      expect(failureResult.exitCode).toBe(1);
    });

    test('answers a question with --task alone', async () => {
      const { task } = await runJsonCommand(['send', remote.url, 'ask']);
      expect(await runCommand(['send', remote.url, 'yes', '--task', task.id])).toMatchObject({
        exitCode: 0,
        stdout: expect.stringContaining('yes'),
      });
    });

    test('does not send BATON_KEY', () => {
      expect(JSON.stringify(remote.requests.map(({ headers }) => headers))).not.toContain(
        ADMIN_KEY,
      );
    });
  });
});

describe('baton chat', () => {
  test('keeps one context across tasks', async () => {
    expect(await runCommand(['chat', 'greeter'], { input: 'Hi\r\nA\n\nHi\nB' })).toMatchObject({
      exitCode: 0,
      stdout: 'Your name?\nHello, A, after 0\nYour name?\nHello, B, after 1\n',
    });
  });

  test('sends each piped line as the answer to the question before it', async () => {
    const { stdout } = await runCommand(['chat', 'payer', '--json'], { input: 'Hi\nyes\nno' });
    const tasks = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).task);
    const [, ...answers] = tasks.at(-1).history.filter(({ role }) => role === 'ROLE_USER');
    expect(answers.map(({ parts, metadata }) => [parts[0].text, metadata?.inReplyTo])).toEqual([
      ['yes', tasks[0].status.message.messageId],
      ['no', tasks[1].status.message.messageId],
    ]);
  });

  test('does not apply a piped answer with --task to a later question', async () => {
    const { id } = await payer.sendMessage();
    await payer.sendMessage('yes', { taskId: id });
    expect(await runCommand(['chat', 'payer', '--task', id], { input: 'yes\nyes' })).toMatchObject({
      exitCode: 1,
      stdout: 'Pay 4000?\n',
    });
  });
});
