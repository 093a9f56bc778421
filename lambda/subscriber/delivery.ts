import { setTimeout as sleep } from 'node:timers/promises';
import { type Detail, parseMessage } from '../inbox/envelope';
import { hashText } from '../inbox/identity';
import { OUTLIVE_ROWS_SECONDS } from '../inbox/stored-event';
import { describeError } from '../runtime/aws';
import type { Backend, QueueMessage } from './backend';
import { isPermanent, requestedDelay } from './errors';
import type { ClaimResult, Receipt } from './receipts';
import { resolveEvent } from './resolve-event';
import { backoffSeconds, longestDelaySeconds } from './settings';
import type { SubscriberOptions, Webhook } from './webhook';

/** Covers the difference between two machines' clocks. */
const LEASE_MARGIN_MS = 5_000;
const RECORD_RETRY_MS = 200;

/** The second argument serves our own handlers, which pass a payload on without rounding it. */
export type RawHandler<Payload> = (webhook: Webhook<Payload>, payloadText: () => string | undefined) => unknown;

export interface Work<Payload> {
  readonly backend: Backend;
  readonly handler: RawHandler<Payload>;
  readonly options: SubscriberOptions<Payload>;
  readonly signal: AbortSignal;
}

/** `rejected` is a failure that has been sent to the dead-letter queue. */
export interface Result {
  readonly outcome: 'handled' | 'already handled' | 'skipped' | 'rejected' | 'failed' | 'busy';
  readonly cause?: string;
  /** For `failed` and `busy`: the least time before the next attempt. */
  readonly waitSeconds?: number;
}

/** The holder may yet die, so its lease is no reason to drop this copy. */
function busy({ eventKey, leaseUntil }: Receipt): Result {
  const waitSeconds = Math.max(leaseUntil - Date.now(), 0) / 1000 + 1;
  return { outcome: 'busy', cause: `Another run is handling ${eventKey}.`, waitSeconds };
}

/** One attempt at one message: claim its event, run the handler, record what happened, and time the retry. */
export class Delivery<Payload> {
  private readonly held: Receipt[] = [];
  private readonly lastChance: boolean;
  private key?: string;

  /** `deadline` is when the process will have stopped or renewed its claim, in epoch milliseconds. */
  constructor(
    private readonly work: Work<Payload>,
    private readonly message: QueueMessage,
    private deadline: number,
  ) {
    this.lastChance = message.receiveCount >= work.backend.settings.retry.maxAttempts;
  }

  /** The wait if this attempt fails. Jitter spreads the retries of events that failed together. */
  backoff(): number {
    if (this.lastChance) return 0;
    return backoffSeconds(this.work.backend.settings.retry, this.message.receiveCount) * (1 - Math.random() / 5);
  }

  /** Never throws. */
  async run(): Promise<Result> {
    const result = await this.attempt().catch((error) => this.fail(error));
    this.work.backend.report(this.key, result, this.lastChance);
    return result;
  }

  /** Sets the time of the next attempt, if there is to be one. True if the message can be deleted instead. */
  async conclude({ outcome, waitSeconds = 0 }: Result): Promise<boolean> {
    if (outcome !== 'failed' && outcome !== 'busy') return true;
    const { backend } = this.work;
    const requested = Math.min(waitSeconds, longestDelaySeconds(backend.settings.retry));
    const afterFailure = this.lastChance ? 0 : Math.max(this.backoff(), requested);
    await backend.hide(this.message, outcome === 'busy' ? waitSeconds : afterFailure);
    return false;
  }

  /** Moves the deadline on. False if another run has taken the event over. */
  async renew(deadline: number): Promise<boolean> {
    const { receipts } = this.work.backend;
    const kept = await Promise.all(this.held.map((receipt) => receipts.renew(receipt, deadline + LEASE_MARGIN_MS)));
    this.deadline = deadline;
    return kept.every(Boolean);
  }

  private async attempt(): Promise<Result> {
    const { backend, handler, options, signal } = this.work;
    const { detail } = parseMessage(this.message.body);
    this.key = detail.key;
    const { outcome, receipt } = await this.claim(detail, detail.key);
    if (outcome === 'finished') return { outcome: 'already handled' };
    if (outcome === 'leased') return busy(receipt);

    const resolved = await resolveEvent<Payload>(backend, detail, this.message.body, signal);
    if (!resolved) return this.skip(receipt, "The payload does not pass the subscription's filter.");
    const change = options.idempotencyKey?.(resolved.event) || undefined;
    if (change !== undefined) {
      // No source's name starts with #, so this cannot be an event's key.
      const claim = await this.claim(detail, `#${hashText(change)}`);
      if (claim.outcome === 'leased') return this.giveUp(busy(claim.receipt));
      if (claim.outcome === 'finished') return this.settleWithoutRunning(receipt, claim.receipt.eventKey);
    }

    const subscription = backend.settings.name;
    const attempt = { subscription, attempt: receipt.attempts, replayed: detail.replay !== undefined, signal };
    const idempotencyKey = change ?? `${subscription}/${detail.key}`;
    await handler({ ...resolved.event, ...attempt, idempotencyKey }, resolved.payloadText);
    // The change's receipt goes first: it is the one that stops a second run.
    for (const held of this.held.toReversed()) await this.recordSuccess(held);
    return { outcome: 'handled' };
  }

  private async settleWithoutRunning(receipt: Receipt, handledAs: string): Promise<Result> {
    if (handledAs !== receipt.key) return this.skip(receipt, `${handledAs} reported the same change.`);
    await this.recordSuccess(receipt);
    return { outcome: 'already handled' };
  }

  private async skip(receipt: Receipt, cause: string): Promise<Result> {
    await this.work.backend.receipts.release(receipt, 'skipped', cause);
    return { outcome: 'skipped', cause };
  }

  private async claim({ key: eventKey, replay }: Detail, key: string): Promise<ClaimResult> {
    const { receipts, settings } = this.work.backend;
    const terms = { eventKey, lastChance: this.lastChance, leaseUntil: this.deadline + LEASE_MARGIN_MS };
    const force = replay?.force ? replay.id : undefined;
    const claim = await receipts.claim(
      key,
      { ...terms, force },
      Number(settings.retentionSeconds) + OUTLIVE_ROWS_SECONDS,
    );
    if (claim.outcome === 'claimed') this.held.push(claim.receipt);
    return claim;
  }

  /** An unrecorded success runs the handler again, so this keeps trying for as long as there is time. */
  private async recordSuccess(receipt: Receipt): Promise<void> {
    for (;;) {
      try {
        return await this.work.backend.receipts.succeed(receipt);
      } catch (error) {
        if (Date.now() + 2 * RECORD_RETRY_MS >= this.deadline) throw error;
        await sleep(RECORD_RETRY_MS);
      }
    }
  }

  private async fail(error: unknown): Promise<Result> {
    const cause = describeError(error);
    // If the dead-letter queue cannot be reached, the message stays and is tried again like any other.
    const rejected =
      isPermanent(error) &&
      (await this.work.backend.deadLetter(this.message).then(
        () => true,
        () => false,
      ));
    return this.giveUp({ outcome: rejected ? 'rejected' : 'failed', cause, waitSeconds: requestedDelay(error) });
  }

  private async giveUp(result: Result): Promise<Result> {
    const state = this.lastChance || result.outcome === 'rejected' ? 'dead' : 'retrying';
    // A lease that cannot be released runs out by itself.
    await Promise.allSettled(
      this.held.map((receipt) => this.work.backend.receipts.release(receipt, state, result.cause ?? '')),
    );
    return result;
  }
}
