import base from '../../jest.config.mjs';

export default { ...base, rootDir: '../..', roots: ['<rootDir>/test/ops'], testPathIgnorePatterns: [] };
