// Moves `Date` in a function's thread by the offset that the test's clock shares with it.
const offset = process.getBuiltinModule('node:worker_threads').getEnvironmentData('clockOffset');
const realNow = Date.now;
const now = () => realNow() + Number(Atomics.load(offset, 0));

globalThis.Date = new Proxy(Date, {
  construct: (RealDate, args, target) => Reflect.construct(RealDate, args.length > 0 ? args : [now()], target),
  get: (RealDate, name) => (name === 'now' ? now : RealDate[name]),
});
