import { randomBytes } from 'node:crypto';
import { withJson } from '../../inbox/json-text';
import { fieldOf, readPayload } from '../../inbox/payload';
import { HOURS, type ProviderDefinition, SAMPLE_SECONDS, type Scheme, type WebhookRequest } from '../definition';
import { currentTime, parseTime } from '../schemes/header-scheme';
import { hmac } from '../schemes/hmac';

const ID = [{ body: 'event-data.id' }, { body: 'event-data.timestamp' }];

const algorithm = hmac();

/** A route posts mail with attachments as multipart. The parts are in Latin-1, which keeps every byte. */
function partsOf({ headers, body }: WebhookRequest): string[] | undefined {
  const boundary = /^multipart\/form-data;.*boundary="?([^";]+)/i.exec(headers['content-type'] ?? '')?.[1];
  return boundary === undefined ? undefined : body.toString('latin1').split(`--${boundary}`);
}

function fieldIn(parts: readonly string[], name: string): string | undefined {
  const start = `\r\ncontent-disposition: form-data; name="${name}"\r\n`;
  const part = parts.find((text) => text.slice(0, start.length).toLowerCase() === start);
  return part?.slice(part.indexOf('\r\n\r\n')).trim();
}

const scheme: Scheme = {
  ...algorithm,
  credentialHeaders: [],
  claimOf(request) {
    const payload = readPayload(request.body, request.headers['content-type']);
    const parts = partsOf(request);
    // Events nest these under `signature`. A route's form has them at the top.
    const part = (name: string): string =>
      (parts ? fieldIn(parts, name) : (fieldOf(payload, `signature.${name}`) ?? fieldOf(payload, name))) ?? '';
    if (!part('signature')) return undefined;
    const signed = part('timestamp') + part('token');
    return {
      signedAt: parseTime(part('timestamp')),
      // The event itself is not signed at all.
      singleUse: signed,
      unframedBody: parts && Buffer.from(JSON.stringify(parts)),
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
  id(payload, request) {
    // An event's ID is unique only within a day. Without an ID and a time, the token in the body still stops a replay.
    if (ID.every(({ body }) => fieldOf(payload, body))) return ID;
    const parts = partsOf(request);
    return parts ? { content: JSON.stringify(parts) } : 'content';
  },
  type: ({ format }, request) =>
    format === 'form' || partsOf(request) ? [{ fixed: 'inbound' }] : [{ body: 'event-data.event' }],
  sample: (unique) => ({
    body: {
      'event-data': { id: unique, event: 'delivered', timestamp: SAMPLE_SECONDS, recipient: 'customer@example.com' },
    },
  }),
});
