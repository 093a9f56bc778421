import { rmSync } from 'node:fs';

export default function tearDown() {
  rmSync(process.env.TEST_SCRATCH, { recursive: true, force: true });
}
