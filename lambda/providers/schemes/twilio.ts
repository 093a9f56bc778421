import { sha256 } from '../../inbox/identity';
import { formFields } from '../../inbox/payload';
import { queryOf, type Scheme, type WebhookRequest } from '../definition';
import type { Algorithm } from './header-scheme';
import { equalInConstantTime, hmac } from './hmac';

const SIGNATURE = 'x-twilio-signature';
const SETTINGS = 'x-twilio-webhooks-signature-settings';

function algorithmOf({ headers }: WebhookRequest): Algorithm {
  const algorithm = /algorithm=HMAC_SHA256/.test(headers[SETTINGS] ?? '') ? 'sha256' : 'sha1';
  return hmac({ algorithm, encoding: 'base64' });
}

/** Twilio signs its URL with or without the port, and with the query as it was typed or encoded again. */
function spellingsOf(url: string): Set<string> {
  const [, origin = '', port, path = '', query] = /^(\w+:\/\/[^/?]*?)(:\d+)?(\/[^?]*)?(?:\?(.*))?$/s.exec(url) ?? [];
  const ports = ['', port ?? (origin.startsWith('https') ? ':443' : ':80')];
  const queries =
    query === undefined ? [''] : [`?${query}`, new URL(url).search, `?${new URLSearchParams(query).toString()}`];
  return new Set(ports.flatMap((eitherPort) => queries.map((eitherQuery) => origin + eitherPort + path + eitherQuery)));
}

/** What follows the URL in the signed text. Undefined if the signature would not cover the body. */
function signedFields(request: WebhookRequest): string | undefined {
  const bodyHash = new URLSearchParams(queryOf(request)).get('bodySHA256');
  if (bodyHash !== null) return equalInConstantTime(bodyHash, sha256(request.body)) ? '' : undefined;
  if (request.body.length === 0) return '';
  try {
    const fields = formFields(new TextDecoder('utf-8', { fatal: true }).decode(request.body));
    const pairs = (name: string): string[] => [...new Set([fields[name]].flat())].sort().map((value) => name + value);
    return Object.keys(fields).sort().flatMap(pairs).join('');
  } catch {
    return undefined;
  }
}

export function twilioScheme(): Scheme {
  return {
    ...hmac(),
    credentialHeaders: [SIGNATURE],
    claimOf(request) {
      const signature = request.headers[SIGNATURE];
      if (!signature) return undefined;
      const fields = signedFields(request);
      const isProvenBy = (secret: string): boolean =>
        fields !== undefined &&
        [...spellingsOf(request.url)].some((url) => algorithmOf(request).verify([url, fields], [signature], secret));
      return { isProvenBy };
    },
    sign(request, keys) {
      const fields = signedFields(request);
      const hashed = `${request.url}${queryOf(request) ? '&' : '?'}bodySHA256=${sha256(request.body)}`;
      const url = fields === undefined ? hashed : request.url;
      const signature = algorithmOf(request).sign([url, fields ?? ''], keys);
      return { ...request, url, headers: { ...request.headers, [SIGNATURE]: signature } };
    },
  };
}
