import { withJson } from '../../inbox/json-text';
import { fieldOf, type Payload, readPayload } from '../../inbox/payload';
import { itemsAt, narrow } from '../batch';
import { timedContent } from '../content-id';
import { type ProviderDefinition, SAMPLE_TIME, type Scheme, textReply, type WebhookRequest } from '../definition';
import type { Field } from '../fields';
import { headerScheme } from '../schemes/header-scheme';
import { hmac } from '../schemes/hmac';

const ITEMS = 'notificationItems';
const ITEM = 'NotificationRequestItem';
const SIGNATURE = `${ITEM}.additionalData.hmacSignature`;
const FREE_TEXT = 'merchantReference';
const SIGNED = [
  ...['pspReference', 'originalReference', 'merchantAccountCode', FREE_TEXT],
  ...['amount.value', 'amount.currency', 'eventCode', 'success'],
];

const algorithm = hmac({ encoding: 'base64', key: 'hex' });

/** Banking and Management webhooks. */
const overBody = headerScheme({ signature: { header: 'hmacsignature' } }, algorithm);

function itemsOf({ body }: WebhookRequest): Payload[] {
  const { text } = readPayload(body);
  return ((text && itemsAt(text, [ITEMS])) || []).map((item) => readPayload(Buffer.from(item)));
}

const signedValues = (item: Payload): string[] => SIGNED.map((name) => fieldOf(item, `${ITEM}.${name}`) ?? '');

function isSigned(item: Payload, secret: string): boolean {
  const values = signedValues(item);
  // Nothing is escaped, so a colon in any other value would mean that the signed text was cut anew.
  const recut = values.some((value, n) => SIGNED[n] !== FREE_TEXT && value.includes(':'));
  return !recut && algorithm.verify([values.join(':')], [fieldOf(item, SIGNATURE) ?? ''], secret);
}

const scheme: Scheme = {
  ...overBody,
  claimOf(request) {
    const items = itemsOf(request);
    if (!items.some((item) => fieldOf(item, SIGNATURE))) return overBody.claimOf(request);
    return { isProvenBy: (secret) => items.every((item) => isSigned(item, secret)) };
  },
  sign(request, keys) {
    const items = itemsOf(request);
    if (items.length === 0) return overBody.sign(request, keys);
    const signed = items.reduce(
      (text, item, n) => {
        const signature = algorithm.sign([signedValues(item).join(':')], keys);
        return withJson(text, [ITEMS, String(n), ...SIGNATURE.split('.')], JSON.stringify(signature));
      },
      readPayload(request.body).text ?? '',
    );
    return { ...request, body: Buffer.from(signed) };
  },
};

const inItem = (name: string): { body: string } => ({ body: `${ITEMS}.0.${ITEM}.${name}` });
const isPayment = (payload: Payload): boolean => fieldOf(payload, inItem('eventCode').body) !== undefined;

/** A retry changes `eventDate`. A changed outcome or amount is a new event. */
function paymentId(payload: Payload): Field[] {
  const amount = inItem('amount.value');
  return [...['pspReference', 'eventCode', 'success'].map(inItem), ...(fieldOf(payload, amount.body) ? [amount] : [])];
}

const otherId = timedContent(['timestamp', 'createdAt', 'data.sequenceNumber']);

export const adyen = (): ProviderDefinition => ({
  scheme,
  split: (text) => narrow(text, [ITEMS]),
  id: (payload, request) => (isPayment(payload) ? paymentId(payload) : otherId(payload, request)),
  type: (payload) => [isPayment(payload) ? inItem('eventCode') : { body: 'type' }],
  // Older webhooks need these very words.
  reply: textReply('[accepted]'),
  sample(unique) {
    const payment = { pspReference: unique, merchantAccountCode: 'Sample', merchantReference: 'order-1001' };
    const outcome = { eventCode: 'AUTHORISATION', success: 'true', eventDate: SAMPLE_TIME };
    return {
      body: {
        live: 'false',
        [ITEMS]: [{ [ITEM]: { ...payment, ...outcome, amount: { value: 4200, currency: 'EUR' } } }],
      },
    };
  },
});
