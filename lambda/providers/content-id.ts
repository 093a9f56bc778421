// For events with no ID. A resource can go from A to B and back with the same bytes, so content alone never counts.
import { fieldOf, type Payload } from '../inbox/payload';
import type { WebhookRequest } from './definition';
import type { IdRule } from './fields';

export type IdChoice = (payload: Payload, request: WebhookRequest) => IdRule;

/** The body, provided that it has the event's time at one of `paths`. */
export const timedContent =
  (paths: readonly string[], otherwise: IdChoice = () => 'none'): IdChoice =>
  (payload, request) =>
    paths.some((path) => fieldOf(payload, path)) ? 'content' : otherwise(payload, request);

/** The body with the signed time in `header`. It misses a retry that is signed afresh, but stops a replay. */
export const contentAsSigned =
  (header: string): IdChoice =>
  (_payload, { headers, body }) => ({ content: `${headers[header]}:${body.toString('latin1')}` });
