import { setTimeout as sleep } from 'node:timers/promises';
import { compilePattern } from '../../lambda/inbox/event-pattern';
import { identifyById } from '../../lambda/inbox/identity';
import type { IndexedEvent } from '../../lambda/inbox/inbox-table';
import { readBody } from '../../lambda/inbox/payload-bucket';
import {
  bodyOf,
  type EventState,
  isExpired,
  type OpenEvent,
  SHARDS,
  type StoredEvent,
} from '../../lambda/inbox/stored-event';
import { typeMatchers } from '../../lambda/inbox/type-filter';
import type { Inbox } from './inbox';
import { UserError } from '../../lambda/runtime/user-error';

export interface EventFilter {
  readonly source?: string;
  /** As in a subscription's `types`. */
  readonly type?: string;
  readonly state?: EventState;
  readonly since?: Date;
  readonly until?: Date;
}

const KEYS_PER_READ = 100;
const INDEX_PAGE_SIZE = 200;
const END_OF_TIME = new Date('9999-12-31');

/** Reads up to 100 rows, in the order of `keys`. Expired and unknown keys are left out. */
export async function readEvents({ table }: Inbox, keys: readonly string[]): Promise<StoredEvent[]> {
  const found = new Map<string, StoredEvent>();
  let remaining = [...new Set(keys)];
  while (remaining.length > 0) {
    const { events, unread } = await table.read(remaining);
    for (const event of events) if (!isExpired(event)) found.set(event.key, event);
    remaining = unread;
    if (unread.length > 0) await sleep(100);
  }
  return keys.flatMap((key) => found.get(key) ?? []);
}

async function* flatten<T>(pages: AsyncIterable<T[]>): AsyncGenerator<T, undefined> {
  for await (const page of pages) yield* page;
}

async function* newestFirst({ table }: Inbox, since: Date, until: Date): AsyncGenerator<IndexedEvent> {
  const cursors = await Promise.all(
    SHARDS.map(async (shard) => {
      const rest = flatten(table.received(shard, since, until, INDEX_PAGE_SIZE));
      return { rest, head: (await rest.next()).value };
    }),
  );
  for (;;) {
    const newest = cursors.reduce((a, b) => ((b.head?.receivedAt ?? '') > (a.head?.receivedAt ?? '') ? b : a));
    if (!newest.head) return;
    yield newest.head;
    newest.head = (await newest.rest.next()).value;
  }
}

/** The few rows that are not published have an index of their own, which saves reading all the others. */
export async function unpublished({ table }: Inbox): Promise<OpenEvent[]> {
  const shards = SHARDS.map(async (shard) => {
    const rows: OpenEvent[] = [];
    for await (const row of flatten(table.open(shard, 'due', Number.MAX_SAFE_INTEGER))) rows.push(row);
    return rows;
  });
  const rows = (await Promise.all(shards)).flat().filter((row) => !isExpired(row));
  return rows.sort((a, b) => b.receivedAt.localeCompare(a.receivedAt));
}

/** The events that pass `filter`, newest first, a batch at a time. */
export async function* listEvents(inbox: Inbox, filter: EventFilter = {}): AsyncGenerator<StoredEvent[]> {
  const { since = new Date(0), until = END_OF_TIME } = filter;
  const [from, to] = [since.toISOString(), until.toISOString()];
  const type = filter.type === undefined ? undefined : typeMatchers([filter.type]);
  const hasType = type ? compilePattern({ type }) : () => true;
  // An index holds only some of the fields. Those that it lacks are judged once the row is read.
  const passes = (event: Partial<StoredEvent> & { receivedAt: string }): boolean =>
    event.receivedAt >= from &&
    event.receivedAt <= to &&
    (event.type === undefined || hasType(event)) &&
    (['source', 'state'] as const).every((field) => !filter[field] || !event[field] || filter[field] === event[field]);

  const isOpen = filter.state === 'pending' || filter.state === 'failed';
  let keys: string[] = [];
  for await (const entry of isOpen ? await unpublished(inbox) : newestFirst(inbox, since, until)) {
    if (passes(entry)) keys.push(entry.key);
    if (keys.length < KEYS_PER_READ) continue;
    yield (await readEvents(inbox, keys)).filter(passes);
    keys = [];
  }
  if (keys.length > 0) yield (await readEvents(inbox, keys)).filter(passes);
}

/** Finds an event by its key, or by the provider's ID alone. */
export async function findEvent(inbox: Inbox, keyOrId: string): Promise<StoredEvent> {
  const asKey = keyOrId !== '' && Buffer.byteLength(keyOrId) <= 2048 ? [keyOrId] : [];
  const asId = inbox.sources.map(({ name }) => identifyById(name, keyOrId).key);
  const events = await readEvents(inbox, [...asKey, ...asId]);
  const [event, another] = events;
  if (!event) throw new UserError(`No event has the key or ID ${keyOrId}. It was never stored, or it has expired.`);
  if (!another || event.key === keyOrId) return event;
  throw new UserError(
    `Several events have that ID. Give one of their keys: ${events.map(({ key }) => key).join(', ')}.`,
  );
}

/** The bytes that reached the verifier. */
export async function eventBody({ clients }: Inbox, event: StoredEvent): Promise<Uint8Array> {
  return event.payloadRef ? readBody(clients.s3, event.payloadRef) : bodyOf(event);
}

/** What commands show of every event. */
export function summarize({ key, source, id, type, receivedAt, state, error }: StoredEvent): object {
  return { key, source, id, type, receivedAt, state, error };
}
