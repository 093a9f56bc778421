import { fieldOf } from '../../inbox/payload';
import { timedContent } from '../content-id';
import { type ProviderDefinition, SAMPLE_TIME } from '../definition';
import { basicAuthScheme } from '../schemes/credential';
import { BASIC_CHALLENGE } from './credentials';

export const postmark = (): ProviderDefinition => ({
  scheme: basicAuthScheme(),
  challenge: BASIC_CHALLENGE,
  // Not `MessageID` with the type, which would merge the opens and clicks of one message.
  id: timedContent(['DeliveredAt', 'BouncedAt', 'ReceivedAt', 'ChangedAt', 'Date']),
  type: (payload) => [fieldOf(payload, 'RecordType') ? { body: 'RecordType' } : { fixed: 'Inbound' }],
  headers: ['x-pm-webhook-trace-id'],
  sample: (unique) => ({
    body: { RecordType: 'Delivery', MessageID: unique, Recipient: 'customer@example.com', DeliveredAt: SAMPLE_TIME },
  }),
});
