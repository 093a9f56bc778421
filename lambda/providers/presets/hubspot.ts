import { fieldOf } from '../../inbox/payload';
import { without } from '../batch';
import { contentAsSigned } from '../content-id';
import { HOURS, type ProviderDefinition, SAMPLE_SECONDS } from '../definition';
import { hmacScheme } from '../schemes/hmac';

const TIME = 'x-hubspot-request-timestamp';

/** HubSpot signs its URL with exactly these escapes undone. */
const UNESCAPED = /%(3A|2F|3F|40|21|24|27|28|29|2A|2C|3B)/gi;

export const hubspot = (): ProviderDefinition => ({
  scheme: hmacScheme({
    signature: { header: 'x-hubspot-signature-v3' },
    timestamp: { header: TIME, unit: 'milliseconds' },
    encoding: 'base64',
    content: ({ method, url, body }, timestamp) => [
      method,
      url.replace(UNESCAPED, decodeURIComponent),
      body,
      timestamp,
    ],
  }),
  signsUrl: true,
  toleranceSeconds: 26 * HOURS,
  batchAt: [],
  // `eventId` is not unique, and a retry counts `attemptNumber` up. A workflow's webhook has no time of its own.
  id: (payload, request) =>
    fieldOf(payload, 'occurredAt')
      ? { content: without(payload.text ?? '', 'attemptNumber') }
      : contentAsSigned(TIME)(payload, request),
  type: [{ body: ['subscriptionType', 'eventType'] }],
  sample: (unique) => ({
    body: [
      {
        eventId: 1,
        portalId: 1000,
        subscriptionType: 'contact.propertyChange',
        occurredAt: SAMPLE_SECONDS * 1000,
        attemptNumber: 0,
        objectId: 1,
        propertyName: 'lastname',
        propertyValue: unique,
      },
    ],
  }),
});
