import { toBusEntry, toMessage } from '../../lambda/inbox/envelope';
import type { StoredEvent } from '../../lambda/inbox/stored-event';
import type { Receipt, ReceiptState } from '../../lambda/subscriber/receipts';
import type { Subscription } from './subscriptions';

export type DeliveryState = ReceiptState | 'waiting' | 'unmatched' | 'untracked';

export interface Delivery {
  readonly subscription: string;
  readonly state: DeliveryState;
  readonly attempts: number;
  readonly error?: string;
  readonly updatedAt?: string;
}

function fromReceipt(subscription: string, receipt: Receipt): Delivery {
  const { state, attempts, error, updatedAt, leaseUntil, lastChance } = receipt;
  if (state !== 'running' || leaseUntil > Date.now()) return { subscription, state, attempts, error, updatedAt };
  // A function that dies cannot say so. Its lease running out is the only sign.
  const died = 'The handler did not finish: it timed out or crashed.';
  return { subscription, state: lastChance ? 'dead' : 'retrying', attempts, error: died, updatedAt };
}

/** What has become of an event at each subscription. */
export function deliveriesOf(event: StoredEvent, subscriptions: readonly Subscription[]): Promise<Delivery[]> {
  const envelope: unknown = JSON.parse(toMessage(toBusEntry(event)));
  return Promise.all(
    subscriptions.map(async ({ name, receipts, matches, tracked }): Promise<Delivery> => {
      const receipt = await receipts?.get(event.key);
      if (receipt) return fromReceipt(name, receipt);
      const state = !matches(envelope) ? 'unmatched' : tracked ? 'waiting' : 'untracked';
      return { subscription: name, state, attempts: 0 };
    }),
  );
}
