import { GetCommand, PutCommand, type PutCommandInput } from '@aws-sdk/lib-dynamodb';
import { documents, tableName } from '../shared/aws';
import type { InvoiceIdentity } from '../shared/invoice-event';
import { type InvoiceState, type LedgerEntry, progressOf } from './invoice-state';

export interface StoredInvoice extends InvoiceState {
  readonly progress: string;
  /** Counts the writes of fetched states. */
  readonly revision?: number;
}

type Condition = Pick<PutCommandInput, 'ConditionExpression' | 'ExpressionAttributeValues'>;

/** One invoice's two items: its state and its ledger entry. Each write says whether its condition held. */
export class Books {
  constructor(
    private readonly identity: InvoiceIdentity,
    private readonly abortSignal: AbortSignal,
  ) {}

  async read(): Promise<StoredInvoice | undefined> {
    const Key = { invoiceKey: this.identity.invoiceKey, record: 'invoice' };
    const get = new GetCommand({ TableName: tableName(), Key, ConsistentRead: true });
    return (await documents.send(get, { abortSignal: this.abortSignal })).Item as StoredInvoice | undefined;
  }

  book(entry: LedgerEntry): Promise<boolean> {
    return this.put({ record: 'ledger', ...entry }, { ConditionExpression: 'attribute_not_exists(invoiceKey)' });
  }

  /** Stores the state unless the invoice is already as far along. */
  advance(state: InvoiceState): Promise<boolean> {
    const progress = progressOf(state);
    return this.put(
      { record: 'invoice', ...state, progress },
      {
        ConditionExpression: 'attribute_not_exists(progress) OR progress < :progress',
        ExpressionAttributeValues: { ':progress': progress },
      },
    );
  }

  /** Stores the state unless anything has been written since `previous` was read. */
  replace(previous: StoredInvoice | undefined, state: InvoiceState): Promise<boolean> {
    const { revision = 0, progress } = previous ?? {};
    const item = { record: 'invoice', ...state, progress: progressOf(state), revision: revision + 1 };
    if (!previous) return this.put(item, { ConditionExpression: 'attribute_not_exists(invoiceKey)' });
    return this.put(item, {
      ConditionExpression: 'progress = :progress AND (attribute_not_exists(revision) OR revision = :revision)',
      ExpressionAttributeValues: { ':progress': progress, ':revision': revision },
    });
  }

  private async put(fields: object, condition: Condition): Promise<boolean> {
    const put = new PutCommand({ TableName: tableName(), Item: { ...this.identity, ...fields }, ...condition });
    try {
      await documents.send(put, { abortSignal: this.abortSignal });
      return true;
    } catch (error) {
      if ((error as Error).name === 'ConditionalCheckFailedException') return false;
      throw error;
    }
  }
}
