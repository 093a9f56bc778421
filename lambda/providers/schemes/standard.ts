import { createHash, createHmac } from 'node:crypto';
import type { Scheme, WebhookRequest } from '../definition';
import { headerValue } from '../fields';
import { type Content, headerScheme, type Layout } from './header-scheme';
import { hmac, type KeyEncoding, keyBytes } from './hmac';
import { ed25519Key, publicKey } from './public-key';

// The signature and the key read the ID through this one list, so the ID that is stored is the one that was signed.
export const ID_HEADERS = ['webhook-id', 'svix-id'];
export const TIME_HEADERS = ['webhook-timestamp', 'svix-timestamp'];

const PUBLIC_KEY_PREFIX = 'whpk_';

const signedContent = ({ headers, body }: WebhookRequest, timestamp: string): Content => [
  `${headerValue(headers, ID_HEADERS) ?? ''}.${timestamp}.`,
  body,
];

const layout = (version: string, content = signedContent): Layout => ({
  signature: { header: ['webhook-signature', 'svix-signature'], separator: ' ', prefix: `${version},` },
  timestamp: { header: TIME_HEADERS },
  signedHeaders: [ID_HEADERS],
  content,
});

const ed25519 = publicKey(ed25519Key(PUBLIC_KEY_PREFIX, 'base64'), 'base64');

export const v1 = (key: KeyEncoding): Scheme => headerScheme(layout('v1'), hmac({ encoding: 'base64', key }));

export const v1a = (): Scheme => headerScheme(layout('v1a'), ed25519);

export function v2a(endpointId: string): Scheme {
  const digest = (request: WebhookRequest, timestamp: string): Content => [
    signedContent(request, timestamp)
      .reduce((hash, part) => hash.update(part), createHash('sha256').update(`${endpointId}.`))
      .digest(),
  ];
  return headerScheme(layout('v2a', digest), ed25519);
}

/** It is made with a derived key, so it cannot serve as an event's signature. */
export function challengeResponse(challenge: string, secret: string, key: KeyEncoding, endpointId = ''): string {
  const isPublic = secret.startsWith(PUBLIC_KEY_PREFIX);
  const endpointKey = isPublic
    ? Buffer.concat([Buffer.from(secret.slice(PUBLIC_KEY_PREFIX.length), 'base64'), Buffer.from(`.${endpointId}`)])
    : keyBytes(secret, key);
  const derived = createHmac('sha256', endpointKey).update('wev-v1').digest();
  return `${isPublic ? 'v2a' : 'v1'},${createHmac('sha256', derived).update(challenge).digest('base64')}`;
}
