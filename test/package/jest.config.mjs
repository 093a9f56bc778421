import base from '../../jest.config.mjs';

// These need the registry, so their names keep them out of `npm test`.
export default { ...base, rootDir: '../..', testMatch: ['**/test/package/*.check.ts'], testTimeout: 600_000 };
