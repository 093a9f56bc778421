import { setTimeout as sleep } from 'node:timers/promises';
import { type Replay, toBusEntry, toMessage } from '../../lambda/inbox/envelope';
import type { StoredEvent } from '../../lambda/inbox/stored-event';
import { Publisher } from '../../lambda/processor/publish';
import { chunk, mapConcurrently } from '../../lambda/runtime/batches';
import { type DeliveryState, trace, type Trace } from './deliveries';
import { findEvent, readEvents } from './events';
import { explainError } from './explain-error';
import { type Inbox, refuseUnknownSource } from './inbox';
import type { Failure, Job } from './job';
import { type EventFilter, listEvents } from './list-events';
import { sendMessage } from './queues';
import { isSubscription, listSubscribers, pickByName, type Subscriber } from './subscriptions';

export interface ReplayRequest {
  /** One event. Otherwise those that pass `filter`. */
  readonly key?: string;
  readonly filter?: EventFilter;
  /** One subscription. Otherwise every subscriber. */
  readonly to?: string;
  readonly replay: Replay;
}

export interface ReplayStep {
  readonly key: string;
  /** The subscribers that get it. */
  readonly to: string[];
}

export interface ReplayPlan {
  readonly request: ReplayRequest;
  readonly subscribers: Subscriber[];
  /** Oldest first. */
  readonly steps: ReplayStep[];
  /** How many deliveries are left out, by their state. */
  readonly skipped: Partial<Record<DeliveryState, number>>;
}

export interface ReplayResult {
  readonly sent: number;
  readonly failures: Failure[];
}

export const DEFAULT_RATE = 100;

/** Whether a delivery in this state is sent again. */
function isWanted(state: DeliveryState, { key, to, replay }: ReplayRequest, neverPublished: boolean): boolean {
  if (state === 'unmatched') return false;
  if (replay.force) return true;
  // It may have had the event, and cannot drop a repeat. So it must be asked for.
  if (state === 'untracked') return to !== undefined || neverPublished;
  if (state === 'discarded') return key !== undefined;
  return state !== 'done' && state !== 'skipped';
}

/** Reads only. */
export async function planReplay(inbox: Inbox, request: ReplayRequest, job: Job = {}): Promise<ReplayPlan> {
  const all = await listSubscribers(inbox);
  const subscribers =
    request.to === undefined ? all : [pickByName(all.filter(isSubscription), request.to, 'subscription')];
  const plan: ReplayPlan = { request, subscribers, steps: [], skipped: {} };

  const add = ({ event, deliveries, replayIds }: Trace): void => {
    const to = deliveries.flatMap(({ subscription, state }, n) => {
      const ranAlready = replayIds[n] === request.replay.id;
      const reachable =
        request.replay.force || subscribers.filter(isSubscription).some(({ name }) => name === subscription);
      if (reachable && !ranAlready && isWanted(state, request, event.state === 'failed')) return [subscription];
      if (state !== 'unmatched') plan.skipped[state] = (plan.skipped[state] ?? 0) + 1;
      return [];
    });
    // A failed row holds an alarm on until it is replayed, even if nobody wants it.
    if (to.length > 0 || (event.state === 'failed' && !request.to)) plan.steps.push({ key: event.key, to });
  };
  const batches =
    request.key === undefined ? listEvents(inbox, request.filter, job) : [[await findEvent(inbox, request.key)]];
  let found = 0;
  for await (const events of batches) {
    found += events.length;
    (await trace(events, subscribers)).forEach(add);
  }
  if (found === 0) refuseUnknownSource(inbox, request.filter);
  plan.steps.reverse();
  return plan;
}

/** Straight to the queues, so that it reaches no one else. Only a plain rule needs the bus. */
async function send(
  inbox: Inbox,
  { request, subscribers }: ReplayPlan,
  event: StoredEvent,
  to: string[],
): Promise<void> {
  const entry = toBusEntry(event, request.replay);
  const targets = subscribers.filter(({ name }) => to.includes(name));
  if (targets.every(isSubscription)) {
    const message = toMessage(entry, {
      version: '0',
      id: request.replay.id,
      time: new Date().toISOString(),
      resources: [],
    });
    for (const { queueUrl } of targets) await sendMessage(inbox.clients.sqs, queueUrl, message);
  } else {
    const [result] = await new Publisher(inbox.clients.events, inbox.manifest.name).publish([
      { key: event.key, entry },
    ]);
    if (result?.error) throw new Error(result.error);
  }
  if (event.state === 'failed' && !request.to) await inbox.table.markPublished(event.key);
}

/** `rate` is in events a second. */
export async function runReplay(
  inbox: Inbox,
  plan: ReplayPlan,
  rate = DEFAULT_RATE,
  job: Job = {},
): Promise<ReplayResult> {
  const failures: Failure[] = [];
  let [started, sent] = [0, 0];
  const startedAt = performance.now();
  for (const steps of chunk(plan.steps, 100)) {
    const events = new Map(
      (
        await readEvents(
          inbox,
          steps.map(({ key }) => key),
        )
      ).map((event) => [event.key, event]),
    );
    await mapConcurrently(steps, 10, async ({ key, to }) => {
      const wait = startedAt + (started++ * 1000) / rate - performance.now();
      if (wait > 0) await sleep(wait, undefined, { signal: job.signal }).catch(() => {});
      if (job.signal?.aborted) return;
      try {
        const event = events.get(key);
        if (!event) throw new Error('The event has expired.');
        await send(inbox, plan, event, to);
        sent++;
      } catch (error) {
        failures.push({ id: key, error: explainError(error) });
      }
      job.onProgress?.(sent + failures.length, plan.steps.length);
    });
    job.signal?.throwIfAborted();
  }
  return { sent, failures };
}
