// Watches a run from outside the product, and says which guarantees it broke.
import { mapConcurrently } from '../../lambda/runtime/batches';
import { eventBody, readEvents } from '../../lib/ops/events';
import { roleOf } from './faults';

/** GitHub's limit, and the verifier's own timeout. */
const REPLY_DEADLINE_MS = 10_000;
const BIG_NUMBER = '1152921506151679042';

/**
 * Stripe retries, and GitHub never does. Two GitHub events with one `twin` have the same bytes.
 * With `large` the payload goes by reference.
 */
export function makeEvent(source, id, { large = false, twin = id, ...fields } = {}) {
  const payload = {
    id: source === 'stripe' ? id : twin,
    type: 'test',
    text: large ? '🎉'.repeat(51_000) : '🎉',
    ...fields,
  };
  const body = `{ "amount": ${BIG_NUMBER},\n${JSON.stringify(payload).slice(1)}`;
  return { source, id, key: `${source}/${id}`, body, payload: { amount: BIG_NUMBER, ...payload } };
}

export class Witness {
  /** Events that got a 2xx, by key. */
  acknowledged = new Map();
  faults = 0;
  slowestReplyMs = 0;
  storedTwice = new Set();
  rerunAfterSuccess = [];
  /** Events that a handler got with another payload than was sent. */
  altered = new Set();

  sent = new Map();
  writers = new Map();
  accepted = new Set();
  faultsByInstance = new Map();
  /** A kill can land after it was counted, and takes the rest of the batch with it. */
  killed = new Set();
  /** These two are by subscription and by change or event key. */
  lastSuccess = new Map();
  recorded = new Set();

  constructor(run, subscriptions) {
    this.run = run;
    this.subscriptions = subscriptions;
  }

  /** Posts an event once, as its provider would. True for a 2xx. */
  async post(event) {
    this.sent.set(event.key, event);
    const request = await this.run.sign(event.source, event.body, { id: event.id });
    const startedAt = performance.now();
    const { status, body } = await this.run.post(event.source, request);
    this.slowestReplyMs = Math.max(this.slowestReplyMs, performance.now() - startedAt);
    if (status < 500 && status !== 200) throw new Error(`${event.key} was refused: ${status} ${JSON.stringify(body)}`);
    if (status !== 200) return false;
    if (body.status === 'accepted' && this.accepted.has(event.key)) this.storedTwice.add(event.key);
    if (body.status === 'accepted') this.accepted.add(event.key);
    this.acknowledged.set(event.key, event);
    return true;
  }

  /** Wraps a fault so that it is counted. */
  counted(fault) {
    return (call, next) => {
      this.faults++;
      this.faultsByInstance.set(call.caller, (this.faultsByInstance.get(call.caller) ?? 0) + 1);
      return fault({ ...call, faulted: true, onKill: () => this.killed.add(call.caller) }, next);
    };
  }

  /** The interceptor to put nearest to the services, where it sees what really took effect. */
  observe = async (call, next) => {
    if (call.service === 'handler') this.noteRun(call);
    const reply = await next(call);
    if (reply.status !== 200) return reply;
    if (call.service === 'handler' && !reply.body.ending) this.noteSuccess(call);
    if (call.operation === 'PutItem' && roleOf(call) === 'verifier') this.noteStored(call.input.Item);
    const receipt = reply.body.Attributes;
    if (receipt?.state.S === 'done') this.recorded.add(this.unitOf(roleOf(call), receipt.eventKey.S));
    return reply;
  };

  unitOf(subscription, key) {
    return `${subscription} ${this.sent.get(key)?.payload.change ?? key}`;
  }

  noteStored({ key, writer }) {
    if ((this.writers.get(key.S) ?? writer.S) !== writer.S) this.storedTwice.add(key.S);
    this.writers.set(key.S, writer.S);
  }

  /** A second run is excused only if a fault hit the first one's instance before its success was recorded. */
  noteRun({ input: { subscription, key, payload } }) {
    const unit = this.unitOf(subscription, key);
    const earlier = this.lastSuccess.get(unit);
    if (this.recorded.has(unit) || (earlier && !this.wasDisturbed(earlier))) this.rerunAfterSuccess.push(unit);
    if (this.sent.has(key) && JSON.stringify(payload) !== JSON.stringify(this.sent.get(key).payload))
      this.altered.add(key);
  }

  wasDisturbed({ instance, faults, faulted }) {
    return faulted || this.killed.has(instance) || (this.faultsByInstance.get(instance) ?? 0) > faults;
  }

  noteSuccess({ caller, input, faulted }) {
    const faults = this.faultsByInstance.get(caller) ?? 0;
    this.lastSuccess.set(this.unitOf(input.subscription, input.key), { instance: caller, faults, faulted });
  }

  /** Acknowledged events that some subscription has not handled. */
  unhandled(subscriptions = this.subscriptions) {
    return [...this.acknowledged.keys()].filter((key) =>
      subscriptions.some((name) => !this.lastSuccess.has(this.unitOf(name, key))),
    );
  }

  /** Acknowledged events whose bytes cannot be read back. */
  async unreadable() {
    const intact = await mapConcurrently([...this.acknowledged.values()], 8, async ({ key, body }) => {
      const [event] = await readEvents(this.run.inbox, [key]);
      return event && Buffer.from(body).equals(await eventBody(this.run.inbox, event)) ? [] : [key];
    });
    return intact.flat();
  }

  async violations() {
    const found = {
      'G2 lost': this.unhandled(),
      'G3 stored twice': [...this.storedTwice],
      'G3 run again after success': this.rerunAfterSuccess,
      'G4 or G5 not stored as sent': await this.unreadable(),
      'G5 altered on the way': [...this.altered],
      'reply too late': this.slowestReplyMs < REPLY_DEADLINE_MS ? [] : [`${Math.round(this.slowestReplyMs)} ms`],
    };
    return Object.entries(found).flatMap(([guarantee, cases]) => cases.map((which) => `${guarantee}: ${which}`));
  }
}
