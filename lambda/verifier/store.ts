import { travelsInline } from '../inbox/bus-limits';
import { type InboxWriter, writeBody } from '../inbox/inbox-writer';
import { type IngestQueue, MAX_MESSAGES_PER_SEND } from '../inbox/ingest-queue';
import { compress } from '../inbox/stored-event';
import { describeError, within } from '../runtime/aws';
import { chunk, mapConcurrently } from '../runtime/batches';
import type { DirectClient } from '../runtime/direct-client';
import type { ReceivedEvent } from './events';
import type { Source } from './source';

/** The event is safe by then, so a slow queue is not worth a late reply. */
export const SEND_TIMEOUT_MS = 700;

/** Groups of ten events at once. More would only open connections that the CPU cannot feed. */
const CONCURRENT_GROUPS = 4;

/** A few failed writes do not hold back the rest of a batch. After this many, the rest are not tried. */
const FAILURES_OF_AN_OUTAGE = 10;

export interface StoreSettings {
  readonly table: InboxWriter;
  readonly s3: DirectClient;
  readonly queue: IngestQueue;
  readonly bucket: string;
  readonly retentionSeconds: number;
}

export interface Commit {
  /** The events that were new. */
  readonly accepted: ReceivedEvent[];
  /** Resolves when they are queued, or to the reason why the sweeper will have to do it. Never rejects. */
  readonly queued: Promise<string | undefined>;
}

export class EventStore {
  constructor(private readonly settings: StoreSettings) {}

  /** Throws unless every event is in the table when it returns. Those that were stored are delivered anyway. */
  async commit(source: Source, events: ReceivedEvent[], receivedAt: number, signal: AbortSignal): Promise<Commit> {
    const sends: Promise<string | undefined>[] = [];
    const failures: unknown[] = [];
    const tryInsert = (event: ReceivedEvent): Promise<boolean> =>
      this.insert(source, event, receivedAt, signal).catch((error: unknown) => {
        failures.push(error);
        return false;
      });
    const groups = await mapConcurrently(chunk(events, MAX_MESSAGES_PER_SEND), CONCURRENT_GROUPS, async (group) => {
      signal.throwIfAborted();
      if (failures.length >= FAILURES_OF_AN_OUTAGE) return [];
      const isNew = await Promise.all(group.map(tryInsert));
      const accepted = group.filter((_, n) => isNew[n]);
      if (accepted.length > 0) sends.push(this.enqueue(accepted.map(({ key }) => key)));
      return accepted;
    });
    const queued = Promise.all(sends).then((causes) => causes.find(Boolean));
    if (failures.length === 0) return { accepted: groups.flat(), queued };
    // Lambda freezes whatever is still running when the reply is sent.
    await queued;
    throw failures[0];
  }

  private async insert(
    source: Source,
    event: ReceivedEvent,
    receivedAt: number,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { key, id, type, headers, body, payload } = event;
    const content = travelsInline(body, payload)
      ? { body: compress(body) }
      : { payloadRef: await writeBody(this.settings.s3, this.settings.bucket, source.name, body, signal) };
    const row = {
      key,
      id,
      type,
      headers,
      source: source.name,
      provider: source.provider.name,
      format: payload.format,
      receivedAt: new Date(receivedAt).toISOString(),
      expiresAt: Math.ceil(receivedAt / 1000) + this.settings.retentionSeconds,
      ...content,
    };
    return this.settings.table.insert(row, signal);
  }

  private async enqueue(keys: string[]): Promise<string | undefined> {
    try {
      const sent = await within(SEND_TIMEOUT_MS, (signal) => this.settings.queue.send(keys, signal));
      return sent.length === keys.length ? undefined : 'Left to the sweeper. SQS refused a message.';
    } catch (error) {
      return `Left to the sweeper. ${describeError(error)}`;
    }
  }
}
