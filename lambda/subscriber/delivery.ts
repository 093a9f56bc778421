import { setTimeout as sleep } from 'node:timers/promises';
import type { Detail } from '../inbox/envelope';
import { hashText } from '../inbox/identity';
import { describeError } from '../runtime/aws';
import type { ClaimResult, Receipt, Receipts } from './receipts';
import type { SubscriptionSettings } from './settings';
import type { SubscriberOptions, WebhookEvent, WebhookHandler } from './webhook';

/** Covers the difference between two functions' clocks. */
const LEASE_MARGIN_MS = 5_000;
const RECORD_RETRY_MS = 200;

export interface DeliveryContext<Payload> {
  readonly subscription: SubscriptionSettings;
  readonly receipts: Receipts;
  readonly handler: WebhookHandler<Payload>;
  readonly options: SubscriberOptions<Payload>;
  /** When the process will be stopped, in epoch milliseconds. */
  readonly deadline: number;
  readonly signal: AbortSignal;
  readonly lastChance: boolean;
  resolve(detail: Detail): Promise<WebhookEvent<Payload>>;
}

export type Result =
  | { readonly outcome: 'handled' | 'already handled' | 'skipped'; readonly cause?: string }
  | { readonly outcome: 'failed'; readonly cause: string }
  | { readonly outcome: 'busy'; readonly cause: string; readonly leaseUntil: number };

/** One attempt to handle one event: claim it, run the handler, record what happened. */
export class Delivery<Payload> {
  private readonly held: Receipt[] = [];

  constructor(
    private readonly detail: Detail,
    private readonly context: DeliveryContext<Payload>,
  ) {}

  /** Never throws. */
  async run(): Promise<Result> {
    try {
      const { outcome, receipt } = await this.claim(this.detail.key);
      if (outcome === 'finished') return { outcome: 'already handled' };
      // The holder may yet die, so its lease is no reason to drop this copy.
      if (outcome === 'leased') return busy(receipt);
      return await this.handle(receipt);
    } catch (error) {
      return this.giveUp({ outcome: 'failed', cause: describeError(error) });
    }
  }

  private async handle(receipt: Receipt): Promise<Result> {
    const { subscription, handler, options, signal } = this.context;
    const event = await this.context.resolve(this.detail);

    const change = options.idempotencyKey?.(event) || undefined;
    if (change !== undefined) {
      // No source's name starts with #, so this cannot be an event's key.
      const claim = await this.claim(`#${hashText(change)}`);
      if (claim.outcome === 'leased') return this.giveUp(busy(claim.receipt));
      if (claim.outcome === 'finished') return this.settleWithoutRunning(receipt, claim.receipt.eventKey);
    }

    await handler({
      ...event,
      subscription: subscription.name,
      attempt: receipt.attempts,
      replayed: this.detail.replay !== undefined,
      signal,
      idempotencyKey: change ?? `${subscription.name}/${event.key}`,
    });
    // The change's receipt goes first: it is the one that stops a second run.
    for (const held of this.held.toReversed()) await this.recordSuccess(held);
    return { outcome: 'handled' };
  }

  private async settleWithoutRunning(receipt: Receipt, handledAs: string): Promise<Result> {
    if (handledAs === receipt.key) {
      await this.recordSuccess(receipt);
      return { outcome: 'already handled' };
    }
    const cause = `${handledAs} reported the same change.`;
    await this.context.receipts.release(receipt, 'skipped', cause);
    return { outcome: 'skipped', cause };
  }

  private async claim(key: string): Promise<ClaimResult> {
    const { receipts, subscription, deadline, lastChance } = this.context;
    const { key: eventKey, replay } = this.detail;
    const terms = { eventKey, lastChance, leaseUntil: deadline + LEASE_MARGIN_MS };
    const force = replay?.force ? replay.id : undefined;
    const claim = await receipts.claim(key, { ...terms, force }, subscription.receiptSeconds);
    if (claim.outcome === 'claimed') this.held.push(claim.receipt);
    return claim;
  }

  /** An unrecorded success runs the handler again, so this keeps trying for as long as there is time. */
  private async recordSuccess(receipt: Receipt): Promise<void> {
    for (;;) {
      try {
        return await this.context.receipts.succeed(receipt);
      } catch (error) {
        if (Date.now() + 2 * RECORD_RETRY_MS >= this.context.deadline) throw error;
        await sleep(RECORD_RETRY_MS);
      }
    }
  }

  private async giveUp(result: Result & { cause: string }): Promise<Result> {
    const { receipts, lastChance } = this.context;
    // A lease that cannot be released runs out by itself.
    await Promise.allSettled(
      this.held.map((receipt) => receipts.release(receipt, lastChance ? 'dead' : 'retrying', result.cause)),
    );
    return result;
  }
}

function busy({ eventKey, leaseUntil }: Receipt): Result & { cause: string } {
  return { outcome: 'busy', cause: `Another run is handling ${eventKey}.`, leaseUntil };
}
