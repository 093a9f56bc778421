import { HOURS, type ProviderDefinition, SAMPLE_SECONDS } from '../definition';
import { headerScheme } from '../schemes/header-scheme';
import { P256_KEY, publicKey } from '../schemes/public-key';

export const sendgrid = (): ProviderDefinition => ({
  scheme: headerScheme(
    {
      signature: { header: 'x-twilio-email-event-webhook-signature' },
      timestamp: { header: 'x-twilio-email-event-webhook-timestamp' },
      content: ({ body }, timestamp) => [timestamp, body],
    },
    publicKey(P256_KEY, 'base64'),
  ),
  toleranceSeconds: 26 * HOURS,
  batchAt: [],
  id: [{ body: 'sg_event_id' }],
  type: [{ body: 'event' }],
  sample: (unique) => ({
    body: [{ sg_event_id: unique, event: 'delivered', email: 'customer@example.com', timestamp: SAMPLE_SECONDS }],
  }),
});
