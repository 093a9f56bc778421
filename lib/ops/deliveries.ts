import { toBusEntry, toMessage } from '../../lambda/inbox/envelope';
import type { StoredEvent } from '../../lambda/inbox/stored-event';
import type { Receipt, Receipts, ReceiptState } from '../../lambda/subscriber/receipts';
import { readAll } from './read-all';
import type { Subscriber } from './subscriptions';

export type DeliveryState = ReceiptState | 'waiting' | 'unmatched' | 'untracked';

export interface Delivery {
  readonly subscription: string;
  readonly state: DeliveryState;
  readonly attempts: number;
  readonly error?: string;
  readonly updatedAt?: string;
}

export interface Trace {
  readonly event: StoredEvent;
  /** In the order of the subscribers. */
  readonly deliveries: Delivery[];
  /** The last forced replay that each of them has run. */
  readonly replayIds: (string | undefined)[];
}

export function fromReceipt(subscription: string, receipt: Receipt): Delivery {
  const { state, attempts, error, updatedAt, leaseUntil, lastChance } = receipt;
  if (state !== 'running' || leaseUntil > Date.now()) return { subscription, state, attempts, error, updatedAt };
  // A function that dies cannot say so. Its lease running out is the only sign.
  const died = 'The handler did not finish: it timed out or crashed.';
  return { subscription, state: lastChance ? 'dead' : 'retrying', attempts, error: died, updatedAt };
}

export async function readReceipts(
  receipts: Receipts | undefined,
  keys: readonly string[],
): Promise<Map<string, Receipt>> {
  return receipts ? readAll(keys, (some) => receipts.read(some)) : new Map();
}

/** What rules see of an event. Of a row whose body is damaged, they see the rest. */
function envelopeOf(event: StoredEvent): unknown {
  try {
    return JSON.parse(toMessage(toBusEntry(event)));
  } catch {
    return JSON.parse(toMessage(toBusEntry({ ...event, payloadRef: 'unreadable' })));
  }
}

/** What has become of each event at each subscriber. */
export async function trace(events: readonly StoredEvent[], subscribers: readonly Subscriber[]): Promise<Trace[]> {
  const keys = events.map(({ key }) => key);
  const receipts = await Promise.all(subscribers.map((subscriber) => readReceipts(subscriber.receipts, keys)));
  return events.map((event) => {
    const envelope = envelopeOf(event);
    const own = receipts.map((byKey) => byKey.get(event.key));
    const deliveries = subscribers.map(({ name, matches, tracked }, n): Delivery => {
      if (own[n]) return fromReceipt(name, own[n]);
      return {
        subscription: name,
        state: !matches(envelope) ? 'unmatched' : tracked ? 'waiting' : 'untracked',
        attempts: 0,
      };
    });
    return { event, deliveries, replayIds: own.map((receipt) => receipt?.replayId) };
  });
}
