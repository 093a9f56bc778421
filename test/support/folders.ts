import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(__dirname, '..', '..');

/** A new folder that is removed when the tests end. */
export const scratchDir = () => mkdtempSync(join(process.env.TEST_SCRATCH, 'dir-'));
