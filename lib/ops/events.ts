import { identifyById } from '../../lambda/inbox/identity';
import { readBody } from '../../lambda/inbox/payload-bucket';
import { bodyOf, type EventSummary, isExpired, type StoredEvent } from '../../lambda/inbox/stored-event';
import { UserError } from '../../lambda/runtime/user-error';
import type { Inbox } from './inbox';
import { readAll } from './read-all';

const canBeKey = (text: string): boolean => text !== '' && Buffer.byteLength(text) <= 2048;

/** Reads rows in the order of `keys`. Expired and unknown keys are left out. */
export async function readEvents({ table }: Inbox, keys: readonly string[]): Promise<StoredEvent[]> {
  const found = await readAll(keys.filter(canBeKey), (some) => table.read(some));
  return keys.flatMap((key) => found.get(key) ?? []).filter((event) => !isExpired(event));
}

/** The keys that a user may mean: the text itself, or the provider's bare ID at any source. */
export function keysFor({ sources }: Inbox, keyOrId: string): string[] {
  return [keyOrId, ...sources.map(({ name }) => identifyById(name, keyOrId).key)];
}

export async function findEvent(inbox: Inbox, keyOrId: string): Promise<StoredEvent> {
  const events = await readEvents(inbox, keysFor(inbox, keyOrId));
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

export type Summary = Omit<EventSummary, 'expiresAt'>;

/** What commands show of every event. */
export function summarize({ key, source, id, type, receivedAt, state, error }: StoredEvent): Summary {
  return { key, source, id, type, receivedAt, state, error };
}
