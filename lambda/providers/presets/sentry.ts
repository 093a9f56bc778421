import { type ProviderDefinition } from '../definition';
import { hmacScheme } from '../schemes/hmac';

export const sentry = (): ProviderDefinition => ({
  scheme: hmacScheme({ signature: { header: 'sentry-hook-signature' } }),
  // Its request ID is new each time, and an issue can be resolved twice with the same bytes.
  id: 'none',
  type: [{ header: 'sentry-hook-resource' }, { body: 'action' }],
  headers: ['sentry-hook-resource', 'sentry-hook-timestamp', 'request-id'],
  sample: (unique) => ({
    headers: { 'sentry-hook-resource': 'issue' },
    body: { action: 'created', data: { issue: { id: unique, title: 'A sample error' } } },
  }),
});
