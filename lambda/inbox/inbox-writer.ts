import { randomBytes } from 'node:crypto';
import { marshall } from '@aws-sdk/util-dynamodb';
import { unlessRefused } from '../runtime/aws';
import type { DirectClient } from '../runtime/direct-client';
import { hashText, sha256 } from './identity';
import { FIRST_SWEEP_AFTER_MS } from './ingest-policy';
import { NOT_AN_EVENT, ROW_VERSION, shardOf, type StoredEvent } from './stored-event';

export type NewEvent = Omit<StoredEvent, 'version' | 'state'>;

/** The verifier's writes to the inbox table. */
export class InboxWriter {
  constructor(
    private readonly client: Pick<DirectClient, 'call'>,
    private readonly table: string,
  ) {}

  /** The commit point. False if the event is already stored. */
  insert({ body, ...event }: NewEvent, signal?: AbortSignal): Promise<boolean> {
    // A put whose reply was lost is repeated. The token lets that repeat pass, and no other.
    const writer = randomBytes(9).toString('base64');
    const now = Date.now();
    const own = {
      version: ROW_VERSION,
      state: 'pending',
      writer,
      shard: shardOf(event.key),
      dueAt: now + FIRST_SWEEP_AFTER_MS,
    };
    const request = {
      Item: { ...marshall({ ...event, ...own }), body: body && { B: Buffer.from(body).toString('base64') } },
      ConditionExpression:
        'attribute_not_exists(#key) OR expiresAt <= :now OR (writer = :writer AND #state = :pending)',
      ExpressionAttributeNames: { '#key': 'key', '#state': 'state' },
      ExpressionAttributeValues: marshall({ ':now': Math.floor(now / 1000), ':writer': writer, ':pending': 'pending' }),
    };
    return this.put(request, signal);
  }

  /** Ties a signature to the first body that comes with it. False if that was another. The row is in no index. */
  bindSignature(
    provider: string,
    signed: string,
    body: Buffer,
    expiresAt: number,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const bodyHash = sha256(body);
    const request = {
      Item: marshall({
        key: `${NOT_AN_EVENT}${provider}/${hashText(signed)}`,
        version: ROW_VERSION,
        bodyHash,
        expiresAt,
      }),
      ConditionExpression: 'attribute_not_exists(bodyHash) OR bodyHash = :bodyHash',
      ExpressionAttributeValues: marshall({ ':bodyHash': bodyHash }),
    };
    return this.put(request, signal);
  }

  private async put(request: object, signal?: AbortSignal): Promise<boolean> {
    return (
      (await unlessRefused(this.client.call('PutItem', { TableName: this.table, ...request }, signal))) !== undefined
    );
  }
}

/** Stores a body and returns its `payloadRef`. The name is the content's hash, so no write can change an object. */
export async function writeBody(
  s3: DirectClient,
  bucket: string,
  source: string,
  body: Buffer,
  signal?: AbortSignal,
): Promise<string> {
  const hash = sha256(body);
  await s3.putObject(bucket, `${source}/${hash}`, body, hash, signal);
  return `s3://${bucket}/${source}/${hash}`;
}
