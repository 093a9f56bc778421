import { type ProviderDefinition, SAMPLE_TIME } from '../definition';
import { hmacScheme } from '../schemes/hmac';

/** Classic webhooks have the `x-`; Events deliveries do not. */
const either = (name: string): string[] => [`x-shopify-${name}`, `shopify-${name}`];

export const shopify = (): ProviderDefinition => ({
  scheme: hmacScheme({ signature: { header: either('hmac-sha256') }, encoding: 'base64' }),
  // Not the event ID, which every delivery from one merchant action shares.
  id: [{ header: either('webhook-id') }],
  type: [{ header: either('topic') }, { header: 'shopify-action' }],
  headers: ['webhook-id', 'event-id', 'topic', 'action', 'shop-domain', 'api-version', 'triggered-at'].flatMap(either),
  sample: () => ({
    headers: { 'x-shopify-topic': 'orders/create', 'x-shopify-shop-domain': 'example.myshopify.com' },
    body: { id: 1001, name: '#1001', total_price: '42.00', currency: 'USD', created_at: SAMPLE_TIME },
  }),
});
