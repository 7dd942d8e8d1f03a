/** Usage: node test/e2e/upgrade/record-fixture.js <built checkout> <fixture name>. See README.md. */
import { existsSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { resolve } from 'node:path';

const [checkoutDirectory, fixtureName] = process.argv.slice(2);
if (!checkoutDirectory || !fixtureName) {
  console.error('Usage: record-fixture.js <built checkout> <fixture name>');
  process.exit(2);
}

// Test modules import `x.ts` as `x.js`, which otherwise only Jest's `moduleNameMapper` resolves.
registerHooks({
  resolve(specifier, context, resolveNext) {
    const sourceSpecifier = specifier.replace(/^(\..*)\.js$/, '$1.ts');
    const hasSource =
      sourceSpecifier !== specifier && existsSync(new URL(sourceSpecifier, context.parentURL));
    return resolveNext(hasSource ? sourceSpecifier : specifier, context);
  },
});

const { default: startPostgres } = await import('../../support/global-setup.js');
const { default: stopPostgres } = await import('../../support/global-teardown.js');
const { FixtureRecorder } = await import('./fixture-recorder.js');

await startPostgres();
try {
  await new FixtureRecorder(resolve(checkoutDirectory), fixtureName).recordFixture();
} finally {
  await stopPostgres();
}
