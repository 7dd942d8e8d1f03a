const swcOptions = {
  jsc: {
    target: 'esnext',
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
  },
};

const commonOptions = {
  testRegex: '\\.spec\\.ts$',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', swcOptions] },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': ['$1.ts', '$1.js'] },
};

export default {
  // Jest runs a project's global setup only if one of its specs is selected, so the unit specs need
  // neither PostgreSQL nor a build.
  projects: [
    { ...commonOptions, displayName: 'unit', roots: ['src', 'test/support'] },
    {
      ...commonOptions,
      displayName: 'e2e',
      roots: ['test/e2e', 'test/faults'],
      globalSetup: './test/support/global-setup.js',
      globalTeardown: './test/support/global-teardown.js',
    },
  ],
  testTimeout: 60_000,
  maxWorkers: 2,
};
