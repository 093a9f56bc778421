export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // These take minutes, and have a script of their own.
  testPathIgnorePatterns: ['/test/faults/'],
  transform: { '\\.ts$': ['ts-jest', { diagnostics: false }] },
  moduleNameMapper: {
    '^cdk-webhook-inbox/subscriber$': '<rootDir>/lambda/subscriber/index.ts',
  },
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
  testTimeout: 90_000,
  maxWorkers: 2,
};
