import { DEFAULT_TOLERANCE_SECONDS, type ProviderDefinition, SAMPLE_TIME } from '../definition';
import { anyOf } from '../schemes/any-of';
import { challengeResponse, ID_HEADERS, TIME_HEADERS, v1, v1a, v2a } from '../schemes/standard';

export interface StandardWebhooksOptions {
  readonly rawKey?: boolean;
  readonly endpointId?: string;
}

export function standardWebhooks({ rawKey, endpointId }: StandardWebhooksOptions): ProviderDefinition {
  const key = rawKey ? 'text' : 'base64';
  return {
    // With an endpoint ID only v2a will do. A v1a signature for another endpoint would pass here too.
    scheme: endpointId === undefined ? anyOf(v1(key), v1a()) : anyOf(v2a(endpointId), v1(key)),
    toleranceSeconds: DEFAULT_TOLERANCE_SECONDS,
    secretForm: rawKey ? undefined : /^wh(sec|pk)_/,
    id: [{ header: ID_HEADERS }],
    type: [{ body: ['type', 'event_type'] }],
    headers: [...ID_HEADERS, ...TIME_HEADERS],
    handshake(_payload, { headers: { 'webhook-challenge': challenge } }, secret) {
      if (challenge === undefined) return undefined;
      return {
        statusCode: 204,
        headers: { 'webhook-challenge-response': challengeResponse(challenge, secret, key, endpointId) },
      };
    },
    sample: (unique) => ({ body: { type: 'user.created', timestamp: SAMPLE_TIME, data: { id: `user_${unique}` } } }),
  };
}
