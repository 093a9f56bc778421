import { randomUUID } from 'node:crypto';
import { type DynamoDBClient, GetItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { unlessRefused } from '../runtime/aws';
import { batchGet, type BatchRead } from '../runtime/batch-get';

export const RECEIPT_VERSION = 1;

export type ReceiptState = 'running' | 'retrying' | 'dead' | 'done' | 'skipped' | 'discarded';

/** A row of a subscription's receipts table: its idempotency record and its trace. */
export interface Receipt {
  readonly key: string;
  readonly version: number;
  readonly state: ReceiptState;
  readonly attempts: number;
  /** The last failure, or why the event was skipped. */
  readonly error?: string;
  /** The claim that holds or last held the lease. */
  readonly owner: string;
  /** Epoch milliseconds. */
  readonly leaseUntil: number;
  /** If this attempt dies, the queue will dead-letter the message. */
  readonly lastChance: boolean;
  /** The event that made the claim. It differs from `key` under a subscriber's own idempotency key. */
  readonly eventKey: string;
  /** The last forced replay that ran. */
  readonly replayId?: string;
  readonly updatedAt: string;
  /** Epoch seconds. */
  readonly expiresAt: number;
}

export interface ClaimTerms {
  readonly eventKey: string;
  readonly leaseUntil: number;
  readonly lastChance: boolean;
  /** The ID of a forced replay, which may claim a finished receipt once. */
  readonly force?: string;
}

export interface ClaimResult {
  readonly outcome: 'claimed' | 'finished' | 'leased';
  readonly receipt: Receipt;
}

export const isFinished = ({ state }: Receipt): boolean => state === 'done' || state === 'skipped';

const UNFINISHED = '#state <> :done AND #state <> :skipped';

interface Change {
  readonly set: Partial<Receipt>;
  /** Clauses to follow the SET list. */
  readonly more?: string;
  readonly condition?: string;
  readonly values?: Record<string, unknown>;
}

const whileHeldBy = (owner: string): Omit<Change, 'set'> => ({
  condition: '#owner = :holder AND #state = :running',
  values: { ':holder': owner, ':running': 'running' },
});

export class Receipts {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly table: string,
  ) {}

  private async get(key: string): Promise<Receipt | undefined> {
    const { Item } = await this.client.send(
      new GetItemCommand({ TableName: this.table, Key: marshall({ key }), ConsistentRead: true }),
    );
    return Item && (unmarshall(Item) as Receipt);
  }

  read(keys: readonly string[]): Promise<BatchRead<Receipt>> {
    return batchGet(this.client, this.table, keys);
  }

  async claim(key: string, { force, ...terms }: ClaimTerms, keepSeconds: number): Promise<ClaimResult> {
    const owner = randomUUID();
    const now = Date.now();
    const expiresAt = Math.ceil(now / 1000) + keepSeconds;
    const wanted = force
      ? `((${UNFINISHED}) OR attribute_not_exists(#replayId) OR #replayId <> :replayId)`
      : UNFINISHED;
    const claimed = await this.update(key, {
      set: {
        ...terms,
        version: RECEIPT_VERSION,
        state: 'running',
        owner,
        expiresAt,
        ...(force && { replayId: force }),
      },
      more: 'ADD attempts :one',
      condition: `attribute_not_exists(#state) OR (#leaseUntil < :now AND ${wanted})`,
      values: { ':one': 1, ':now': now, ':done': 'done', ':skipped': 'skipped' },
    });
    const receipt = claimed ?? (await this.get(key));
    if (!receipt) throw new Error(`The receipt for ${key} expired while it was being claimed.`);
    // The SDK repeats an update whose reply was lost, and the repeat then meets its own lease.
    if (receipt.owner === owner) return { outcome: 'claimed', receipt };
    const finished = isFinished(receipt) && (!force || receipt.replayId === force);
    return { outcome: finished ? 'finished' : 'leased', receipt };
  }

  /** False if another claim has taken over. */
  async renew({ key, owner }: Receipt, leaseUntil: number): Promise<boolean> {
    return (await this.update(key, { set: { leaseUntil }, ...whileHeldBy(owner) })) !== undefined;
  }

  /** Unconditional: a success counts even if the lease was lost on the way. */
  async succeed({ key }: Receipt): Promise<void> {
    await this.update(key, { set: { state: 'done', leaseUntil: 0 } });
  }

  /** Ends a claim without success. Does nothing if another claim has taken over or a success is on record. */
  async release({ key, owner }: Receipt, state: 'retrying' | 'dead' | 'skipped', error: string): Promise<void> {
    await this.update(key, { set: { state, error, leaseUntil: 0 }, ...whileHeldBy(owner) });
  }

  /** Notes that an operator has put a dead event back on the queue, unless the handler has run since `seen`. */
  async reopen(seen: Receipt): Promise<void> {
    if (isFinished(seen) || seen.leaseUntil > Date.now()) return;
    await this.update(seen.key, {
      set: { state: 'retrying' },
      condition: '#updatedAt = :seenAt',
      values: { ':seenAt': seen.updatedAt },
    });
  }

  /** Notes that an operator has given an event up, unless it has been handled or is being handled. */
  async discard(key: string, error: string, keepSeconds: number): Promise<void> {
    const expiresAt = Math.ceil(Date.now() / 1000) + keepSeconds;
    const unclaimed = { owner: 'operator', leaseUntil: 0, lastChance: false, eventKey: key };
    await this.update(key, {
      set: { ...unclaimed, version: RECEIPT_VERSION, state: 'discarded', error, expiresAt },
      more: 'ADD attempts :none',
      condition: `attribute_not_exists(#state) OR (#leaseUntil < :now AND ${UNFINISHED})`,
      values: { ':none': 0, ':now': Date.now(), ':done': 'done', ':skipped': 'skipped' },
    });
  }

  private async update(key: string, { set, more = '', condition, values }: Change): Promise<Receipt | undefined> {
    const fields = Object.entries({ ...set, updatedAt: new Date().toISOString() });
    const update = `SET ${fields.map(([name]) => `#${name} = :${name}`).join(', ')} ${more}`.trim();
    const names = `${update} ${condition}`.match(/#\w+/g) ?? [];
    const reply = await unlessRefused(
      this.client.send(
        new UpdateItemCommand({
          TableName: this.table,
          Key: marshall({ key }),
          UpdateExpression: update,
          ConditionExpression: condition,
          ExpressionAttributeNames: Object.fromEntries(names.map((name) => [name, name.slice(1)])),
          ExpressionAttributeValues: marshall({
            ...Object.fromEntries(fields.map(([name, value]) => [`:${name}`, value])),
            ...values,
          }),
          ReturnValues: 'ALL_NEW',
        }),
      ),
    );
    return reply?.Attributes && (unmarshall(reply.Attributes) as Receipt);
  }
}
