import { DAYS, type ProviderDefinition, SAMPLE_TIME } from '../definition';
import { paypalScheme } from '../schemes/paypal';
import { PayPalCertificates } from '../schemes/paypal-certificates';

export const paypal = (): ProviderDefinition => ({
  scheme: paypalScheme(new PayPalCertificates()),
  toleranceSeconds: 4 * DAYS,
  id: [{ body: 'id' }],
  type: [{ body: 'event_type' }],
  headers: ['paypal-transmission-id', 'paypal-transmission-time'],
  sample: (unique) => ({
    body: {
      id: `WH-${unique}`,
      event_type: 'PAYMENT.CAPTURE.COMPLETED',
      create_time: SAMPLE_TIME,
      resource: { id: unique, amount: { value: '42.00', currency_code: 'USD' } },
    },
  }),
});
