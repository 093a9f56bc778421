import type { StoredEvent } from '../../lambda/inbox/stored-event';
import { type Delivery, trace } from './deliveries';
import { findEvent, summarize, type Summary } from './events';
import type { Inbox } from './inbox';
import { listSubscribers } from './subscriptions';

export interface EventReport extends Summary, Pick<StoredEvent, 'provider' | 'publishedAt' | 'headers' | 'format'> {
  readonly deliveries: Delivery[];
}

export async function showEvent(inbox: Inbox, keyOrId: string): Promise<EventReport> {
  const [event, subscribers] = await Promise.all([findEvent(inbox, keyOrId), listSubscribers(inbox)]);
  const [{ deliveries = [] } = {}] = await trace([event], subscribers);
  const { provider, publishedAt, format, headers } = event;
  return { ...summarize(event), provider, publishedAt, format, headers, deliveries };
}
