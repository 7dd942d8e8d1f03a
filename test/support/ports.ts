import { once } from 'node:events';
import { createServer } from 'node:net';

// Each Jest worker has its own range. All are below the ephemeral range, so that no outgoing
// connection takes a port between the probe and its use.
const RANGE_SIZE = 2000;
const RANGE_START = 20_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 6) * RANGE_SIZE;
let offset = (process.pid % 50) * 20;

/** Finds a loopback port such that both it and the next one (for gRPC) are free. */
export async function findFreePort() {
  for (;;) {
    const port = RANGE_START + ((offset += 2) % RANGE_SIZE);
    if ((await isPortFree(port)) && (await isPortFree(port + 1))) return port;
  }
}

async function isPortFree(port) {
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
    await once(probe.close(), 'close');
    return true;
  } catch {
    return false;
  }
}
