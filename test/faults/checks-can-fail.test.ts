import { soak, synthSoakApp } from './soak';

const assembly = synthSoakApp();

test.each([
  ['sweeper', 'lost'],
  ['failed-entries', 'lost'],
  ['conditional-put', 'storedTwice'],
  ['receipts', 'rerunAfterSuccess'],
])(
  'with the %s sabotaged, the soak reports %s',
  async (sabotage, count) => {
    const { totals } = await soak({ events: 300, seed: 2, rate: 0.12, sabotage, assembly });
    expect(totals[count]).toBeGreaterThan(0);
  },
  600_000,
);
