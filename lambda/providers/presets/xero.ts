import { timedContent } from '../content-id';
import { EMPTY_REPLY, type ProviderDefinition, SAMPLE_TIME } from '../definition';
import { hmacScheme } from '../schemes/hmac';

export const xero = (): ProviderDefinition => ({
  scheme: hmacScheme({ signature: { header: 'x-xero-signature' }, encoding: 'base64' }),
  // Its handshake is a batch with no events.
  batchAt: ['events'],
  id: timedContent(['eventDateUtc']),
  type: [{ body: 'eventCategory' }, { body: 'eventType' }],
  reply: EMPTY_REPLY,
  refusesSilently: true,
  sample: (unique) => ({
    body: {
      events: [
        {
          tenantId: 'sample',
          resourceId: unique,
          eventCategory: 'INVOICE',
          eventType: 'UPDATE',
          eventDateUtc: SAMPLE_TIME,
        },
      ],
      firstEventSequence: 1,
      lastEventSequence: 1,
    },
  }),
});
