import type { S3Client } from '@aws-sdk/client-s3';
import { travelsInline } from '../inbox/bus-limits';
import type { InboxTable } from '../inbox/inbox-table';
import type { IngestQueue } from '../inbox/ingest-queue';
import { compress } from '../inbox/stored-event';
import { describeError, within } from '../runtime/aws';
import type { Stored } from './outcome';
import type { ReceivedEvent, Source } from './source';

/** The event is safe by then, so a slow queue is not worth a late reply. */
export const SEND_TIMEOUT_MS = 700;

export interface StoreSettings {
  readonly table: InboxTable;
  readonly queue: IngestQueue;
  readonly bucket: string;
  readonly retentionSeconds: number;
}

export class EventStore {
  private s3?: S3Client;

  constructor(private readonly settings: StoreSettings) {}

  /** Throws unless the event is in the table when it returns. */
  async commit(source: Source, event: ReceivedEvent, receivedAt: number, signal: AbortSignal): Promise<Stored> {
    const { key, id, type, headers, body, payload } = event;
    const content = travelsInline(body, payload)
      ? { body: compress(body) }
      : { payloadRef: await this.writeToBucket(source.name, body, signal) };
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
    return { reason: (await this.settings.table.insert(row, signal)) ? 'accepted' : 'duplicate', key, type };
  }

  /** Never throws: the sweeper sends what this does not. Returns what went wrong. */
  async enqueue(key: string): Promise<string | undefined> {
    try {
      const sent = await within(SEND_TIMEOUT_MS, (signal) => this.settings.queue.send([key], signal));
      return sent.length > 0 ? undefined : 'Left to the sweeper. SQS refused the message.';
    } catch (error) {
      return `Left to the sweeper. ${describeError(error)}`;
    }
  }

  private async writeToBucket(source: string, body: Buffer, signal: AbortSignal): Promise<string> {
    // Few events need S3, so its client stays out of the cold start.
    const { s3Client, writeBody } = await import('../inbox/payload-bucket.js');
    this.s3 ??= s3Client();
    return writeBody(this.s3, this.settings.bucket, source, body, signal);
  }
}
