import { DEFAULT_TOLERANCE_SECONDS, type ProviderDefinition } from '../definition';
import { headerValue } from '../fields';
import { hmacScheme } from '../hmac-scheme';

// The signature and the key read the ID through this one list, so the ID that is stored is the one that was signed.
const ID = ['webhook-id', 'svix-id'];

export const standardWebhooks = (): ProviderDefinition => ({
  scheme: hmacScheme({
    signature: { header: ['webhook-signature', 'svix-signature'], separator: ' ', prefix: 'v1,' },
    timestamp: { header: ['webhook-timestamp', 'svix-timestamp'] },
    encoding: 'base64',
    key: 'base64',
    signedHeaders: [ID],
    content: ({ headers, body }, timestamp) => [`${headerValue(headers, ID) ?? ''}.${timestamp}.`, body],
  }),
  toleranceSeconds: DEFAULT_TOLERANCE_SECONDS,
  id: [{ header: ID }],
  type: [{ body: ['type', 'event_type'] }],
  headers: [...ID, 'webhook-timestamp', 'svix-timestamp'],
  sample: (unique) => ({
    body: { type: 'user.created', timestamp: new Date().toISOString(), data: { id: `user_${unique}` } },
  }),
});
