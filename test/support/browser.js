import { chromium } from 'playwright-core';
import { findExecutable, tryFindChromium } from './executables.js';

/** Launches headless Chromium with name resolution disabled for every host except loopback. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: tryFindChromium() ?? findExecutable('chromium'),
    args: [
      '--disable-quic',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
  });
}

/** Submits the console's sign-in form with `apiKey`. Does not wait for the response. */
export async function signIn(page, apiKey) {
  await page.getByLabel('API key').fill(apiKey);
  await page.keyboard.press('Enter');
}

/**
 * Registers Jest hooks that launch and close a browser. An uncaught page error fails the test.
 * @returns `openPage(url, apiKey?)`, which opens a page in a new browser context (with its own
 * cookies) and signs in if `apiKey` is set.
 */
export function useBrowser() {
  let browser;
  const pageErrors = [];
  beforeAll(async () => (browser = await launchBrowser()));
  afterAll(() => browser?.close());
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(pageErrors.splice(0)).toEqual([]);
  });
  return async (url, apiKey) => {
    const page = await browser.newPage({
      ignoreHTTPSErrors: true,
      viewport: { width: 1440, height: 900 },
    });
    page.setDefaultTimeout(30_000);
    page.on('pageerror', (error) => pageErrors.push(error.message));
    await page.goto(url);
    if (apiKey) await signIn(page, apiKey);
    return page;
  };
}
