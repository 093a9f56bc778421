export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // Each has a script of its own: the first three take minutes, and the SDKs and the browser need an install.
  testPathIgnorePatterns: [
    '/test/faults/',
    '/test/input/',
    '/test/ops/',
    '/test/provider-sdks/',
    '/test/console/browser/',
  ],
  transform: { '\\.ts$': ['ts-jest', { diagnostics: false }] },
  moduleNameMapper: {
    '^cdk-webhook-inbox/(subscriber|testing)$': '<rootDir>/lambda/$1/index.ts',
  },
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
  testTimeout: 90_000,
  maxWorkers: 2,
};
