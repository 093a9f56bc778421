import { timedContent } from '../content-id';
import { type ProviderDefinition, SAMPLE_TIME } from '../definition';
import { hmacScheme } from '../schemes/hmac';

export const lemonSqueezy = (): ProviderDefinition => ({
  scheme: hmacScheme({ signature: { header: 'x-signature' } }),
  // `data.id` is the resource.
  id: timedContent(['data.attributes.updated_at']),
  type: [{ body: 'meta.event_name' }],
  sample: (unique) => ({
    body: {
      meta: { event_name: 'order_created' },
      data: { type: 'orders', id: unique, attributes: { total: 4200, updated_at: SAMPLE_TIME } },
    },
  }),
});
