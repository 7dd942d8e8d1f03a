/** Runs Baton behind the nginx configuration that docs/operations.md gives. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Agent, fetch as undiciFetch } from 'undici';
import { buildMessage } from '../../support/a2a-client.js';
import { waitAtBarrier } from '../../support/agent-helpers.js';
import { useBrowser } from '../../support/browser.js';
import { findExecutable } from '../../support/executables.js';
import { findFreePort } from '../../support/ports.js';
import { assembleArtifactTexts, SseReader } from '../../support/sse-reader.js';
import { ADMIN_KEY, TestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';

const baton = new TestCluster();
const openPage = useBrowser();

/** Writes a self-signed certificate for 127.0.0.1 to `cert`, and its private key to `key`. */
async function createCertificate(directory) {
  const keyArgs = ['-newkey', 'rsa:2048', '-nodes', '-keyout', 'key'];
  const subjectArgs = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const args = ['req', '-x509', ...keyArgs, '-out', 'cert', ...subjectArgs];
  await promisify(execFile)('openssl', args, { cwd: directory });
}

/** Spawns nginx with the documented `location` block and a read timeout of 3 seconds. */
async function spawnNginx(directory, port) {
  const guide = await readFile(new URL('../../../docs/operations.md', import.meta.url), 'utf8');
  const [, locationBlock] = /```nginx\n(.*?)```/s.exec(guide);
  const tempPathDirectives = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${name};`,
  );
  await writeFile(
    join(directory, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
     http {
       access_log off; ${tempPathDirectives.join(' ')}
       server {
         listen 127.0.0.1:${port} ssl; ssl_certificate cert; ssl_certificate_key key;
         proxy_read_timeout 3s;
         ${locationBlock.replace('http://127.0.0.1:4100', baton.url)}
       }
     }`,
  );
  const args = ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr'];
  return spawn(findExecutable('nginx'), args, { stdio: 'ignore' });
}

describe('behind nginx with TLS under a path prefix', () => {
  let publicUrl, nginx, dispatcher;
  const fetchThroughProxy = (url, options) =>
    undiciFetch(url, {
      ...options,
      dispatcher,
      headers: { 'X-API-Key': ADMIN_KEY, 'A2A-Version': '1.0' },
    });

  beforeAll(async () => {
    const port = await findFreePort();
    publicUrl = `https://127.0.0.1:${port}/baton`;
    await baton.initialize({ PUBLIC_URL: publicUrl, BATON_HEARTBEAT_MS: '200' });
    await baton.startNode();
    const directory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'nginx-'));
    await createCertificate(directory);
    nginx = await spawnNginx(directory, port);
    dispatcher = new Agent({ connect: { ca: await readFile(join(directory, 'cert')) } });
    await waitUntil(() => fetchThroughProxy(`${publicUrl}/a2a`).catch(() => false));
  });

  afterAll(async () => {
    await dispatcher?.destroy();
    if (nginx?.kill()) await once(nginx, 'exit');
    await baton.destroy();
  });

  test('an idle stream outlasts proxy_read_timeout', async () => {
    const { slug } = await baton.registerInlineAgent(async (turn) => {
      async function* generateChunks() {
        yield 'Once ';
        await waitAtBarrier('proxy');
        yield 'more';
      }
      await turn.artifact('story', generateChunks());
    });
    const cardUrl = `${publicUrl}/a2a/${slug}/.well-known/agent-card.json`;
    const { supportedInterfaces } = await (await fetchThroughProxy(cardUrl)).json();
    const response = await fetchThroughProxy(`${supportedInterfaces[1].url}message:stream`, {
      method: 'POST',
      body: JSON.stringify({ message: buildMessage() }),
    });
    const stream = new SseReader(response);
    await stream.readUntil((event) => event.artifactUpdate);
    // 20 heartbeats take 4 seconds.
    while (stream.commentCount < 20) await stream.readFrame();
    baton.checkpoints.releaseBarrier('proxy');
    expect(assembleArtifactTexts(await stream.readAllEvents())).toEqual(['Once more']);
  });

  describe('the console', () => {
    let page;
    beforeEach(async () => {
      const { id } = await (await baton.registerInlineAgent(() => 'Task output')).sendMessage();
      page = await openPage(`${publicUrl}/console/tasks/${id}`, ADMIN_KEY);
      await page.getByText('Task output').waitFor();
    });

    test('uses a Secure cookie that is scoped to the path prefix', async () => {
      expect(await page.context().cookies()).toMatchObject([{ secure: true, path: '/baton' }]);
    });

    test('links to the queue dashboard', async () => {
      await page.getByRole('link', { name: 'Jobs' }).click();
      await page.getByText('tasks-apart').first().waitFor();
    });
  });
});
