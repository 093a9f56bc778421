// Moves `Date` by the offset of the test's clock: shared with a function's thread, or fixed for a child process.
const offset =
  process.getBuiltinModule('node:worker_threads').getEnvironmentData('clockOffset') ??
  BigInt64Array.of(BigInt(process.env.CLOCK_OFFSET_MS));
const realNow = Date.now;
const now = () => realNow() + Number(Atomics.load(offset, 0));

globalThis.Date = new Proxy(Date, {
  construct: (RealDate, args, target) => Reflect.construct(RealDate, args.length > 0 ? args : [now()], target),
  get: (RealDate, name) => (name === 'now' ? now : RealDate[name]),
});
