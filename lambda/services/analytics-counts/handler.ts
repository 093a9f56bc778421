import { Logger } from '@aws-lambda-powertools/logger';
import { paginateQuery } from '@aws-sdk/lib-dynamodb';
import { partitionsOf } from '../analytics/partitions';
import { documents, tableName } from '../shared/aws';

const logger = new Logger({ serviceName: 'analytics-counts' });

const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_DAYS = 92;

export interface Count {
  readonly day: string;
  readonly source: string;
  readonly type: string;
  count: number;
}

const dayAt = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

function startOf(field: string, day: unknown): number {
  const ms = typeof day === 'string' ? Date.parse(day) : NaN;
  if (!Number.isNaN(ms) && dayAt(ms) === day) return ms;
  throw new Error(`"${field}" is ${JSON.stringify(day)}. Give a date such as "2026-01-31".`);
}

function daysIn(request: Record<string, unknown>): string[] {
  const { to = dayAt(Date.now()), from = to, ...others } = request;
  const [stray] = Object.keys(others);
  if (stray !== undefined) throw new Error(`${JSON.stringify(stray)} is not a field. Give only "from" and "to".`);
  const last = startOf('to', to);
  const first = startOf('from', from);
  const length = (last - first) / DAY_MS + 1;
  if (length < 1 || length > MAX_DAYS) {
    throw new Error(`From ${dayAt(first)} to ${dayAt(last)} is not a span of 1 to ${MAX_DAYS} days.`);
  }
  return Array.from({ length }, (_, n) => dayAt(first + n * DAY_MS));
}

async function countDay(day: string): Promise<Count[]> {
  const counts = new Map<string, Count>();
  const countPartition = async (dayShard: string): Promise<void> => {
    const query = {
      TableName: tableName(),
      KeyConditionExpression: 'dayShard = :dayShard',
      ExpressionAttributeValues: { ':dayShard': dayShard },
      ConsistentRead: true,
    };
    for await (const { Items = [] } of paginateQuery({ client: documents }, query)) {
      for (const { source, type } of Items as Pick<Count, 'source' | 'type'>[]) {
        const group = `${source} ${type}`;
        const row = counts.get(group) ?? { day, source, type, count: 0 };
        row.count++;
        counts.set(group, row);
      }
    }
  };
  await Promise.all(partitionsOf(day).map(countPartition));
  return [...counts].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

/** Counts events by UTC day, source and type. `to` is today unless given, and `from` is `to`. */
export async function handler(request: Record<string, unknown> | null): Promise<Count[]> {
  const days = daysIn(request ?? {});
  const counts: Count[][] = [];
  for (const day of days) counts.push(await countDay(day));
  logger.info('reported', { from: days[0], to: days.at(-1) });
  return counts.flat();
}
