import { createPublicKey, generateKeyPairSync, randomUUID, sign, verify } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Scheme, WebhookRequest } from '../definition';
import { currentTime, parseTime } from './header-scheme';
import type { PayPalCertificates } from './paypal-certificates';
import { signingKeyOf, toPem } from './public-key';

const SIGNATURE = 'paypal-transmission-sig';

/** The secret is the webhook's ID. A certificate or public key in PEM may follow it, and then none is fetched. */
function partsOf(secret: string): { webhookId?: string; pinned?: string } {
  const [, webhookId, pinned] = /^(\w+)(?:\s+(-----BEGIN .*))?$/s.exec(secret) ?? [];
  return { webhookId, pinned };
}

function signedText({ headers, body }: WebhookRequest, webhookId = ''): string {
  return [headers['paypal-transmission-id'], headers['paypal-transmission-time'], webhookId, crc32(body)].join('|');
}

export function paypalScheme(certificates: PayPalCertificates): Scheme {
  return {
    credentialHeaders: [SIGNATURE],

    faultIn(secret) {
      const { webhookId, pinned } = partsOf(secret);
      try {
        if (pinned) createPublicKey(pinned);
      } catch {
        return 'what follows the webhook ID is not a certificate or public key in PEM';
      }
      return webhookId ? undefined : "it is not a PayPal webhook's ID";
    },

    claimOf(request) {
      const { [SIGNATURE]: signature, 'paypal-cert-url': url = '', 'paypal-transmission-time': time } = request.headers;
      if (!signature) return undefined;
      const signedAt = parseTime(time, 'iso8601');
      return {
        signedAt,
        // Anyone can make another body with the same CRC32.
        singleUse: signedText(request),
        async isProvenBy(secret) {
          const { webhookId, pinned } = partsOf(secret);
          const key = pinned ?? (await certificates.keyAt(url, signedAt));
          // The algorithm is fixed. The request's own word on it is not signed.
          const data = Buffer.from(signedText(request, webhookId));
          return key !== undefined && verify('sha256', data, key, Buffer.from(signature, 'base64'));
        },
      };
    },

    sign(request, keys) {
      const headers = {
        ...request.headers,
        'paypal-transmission-id': randomUUID(),
        'paypal-transmission-time': currentTime('iso8601'),
        'paypal-auth-algo': 'SHA256withRSA',
      };
      const data = Buffer.from(signedText({ ...request, headers }, partsOf(keys.secret).webhookId));
      return {
        ...request,
        headers: { ...headers, [SIGNATURE]: sign('sha256', data, signingKeyOf(keys)).toString('base64') },
      };
    },

    newKeys() {
      const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
      const pem = publicKey.export({ format: 'pem', type: 'spki' }).toString().trim();
      return { secret: `LOCALWEBHOOKID\n${pem}`, signingKey: toPem(privateKey) };
    },
  };
}
