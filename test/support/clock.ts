// One clock for the tests, the local services and the functions, which a test can move ahead.
// Only dates move. Timers, and so timeouts, keep to real time.
import { join } from 'node:path';
import { setEnvironmentData } from 'node:worker_threads';

const offset = new BigInt64Array(new SharedArrayBuffer(8));
setEnvironmentData('clockOffset', offset);

export const CLOCK_PRELOAD = join(__dirname, 'clock-preload.cjs');

// eslint-disable-next-line @typescript-eslint/no-require-imports -- must run after the offset is shared
require('./clock-preload.cjs');

export function advanceClock(seconds) {
  Atomics.add(offset, 0, BigInt(Math.round(seconds * 1000)));
}

export const clockOffsetMs = () => Number(Atomics.load(offset, 0));
