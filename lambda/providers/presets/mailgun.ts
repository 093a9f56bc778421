import { randomBytes } from 'node:crypto';
import { withJson } from '../../inbox/json-text';
import { fieldOf, readPayload } from '../../inbox/payload';
import { HOURS, type ProviderDefinition, SAMPLE_SECONDS, type Scheme } from '../definition';
import { currentTime, parseTime } from '../schemes/header-scheme';
import { hmac } from '../schemes/hmac';

const ID = [{ body: 'event-data.id' }, { body: 'event-data.timestamp' }];

const algorithm = hmac();

const scheme: Scheme = {
  ...algorithm,
  credentialHeaders: [],
  claimOf({ headers, body }) {
    const payload = readPayload(body, headers['content-type']);
    // Events nest these under `signature`. A route's form has them at the top.
    const part = (name: string): string => fieldOf(payload, `signature.${name}`) ?? fieldOf(payload, name) ?? '';
    if (!part('signature')) return undefined;
    const signed = part('timestamp') + part('token');
    return {
      signedAt: parseTime(part('timestamp')),
      // The event itself is not signed at all.
      singleUse: signed,
      isProvenBy: (secret) => algorithm.verify([signed], [part('signature'), part('parent-signature')], secret),
    };
  },
  sign(request, keys) {
    const [timestamp, token] = [currentTime(), randomBytes(25).toString('hex')];
    const parts = { timestamp, token, signature: algorithm.sign([timestamp, token], keys) };
    const { format, text = '' } = readPayload(request.body);
    const form = `${request.body.toString()}&${new URLSearchParams(parts).toString()}`;
    return {
      ...request,
      body: Buffer.from(format === 'json' ? withJson(text, ['signature'], JSON.stringify(parts)) : form),
    };
  },
};

export const mailgun = (): ProviderDefinition => ({
  scheme,
  toleranceSeconds: 10 * HOURS,
  // An event's ID is unique only within a day. Without an ID and a time, the token in the body still stops a replay.
  id: (payload) => (ID.every(({ body }) => fieldOf(payload, body)) ? ID : 'content'),
  type: ({ format }) => (format === 'form' ? [{ fixed: 'inbound' }] : [{ body: 'event-data.event' }]),
  sample: (unique) => ({
    body: {
      'event-data': { id: unique, event: 'delivered', timestamp: SAMPLE_SECONDS, recipient: 'customer@example.com' },
    },
  }),
});
