import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Headers, Scheme, WebhookRequest } from './definition';
import { headerValue, type Names } from './fields';

/** Where values stand in a header. `t=1,v1=ab,v1=cd` has two with the prefix `v1=` and the separator `,`. */
export interface HeaderItems {
  readonly header: Names;
  readonly prefix?: string;
  readonly separator?: string;
}

export type TimeUnit = 'seconds' | 'milliseconds' | 'iso8601';
export type KeyEncoding = 'text' | 'base64' | 'hex';

export interface HmacSettings {
  readonly signature: HeaderItems;
  readonly timestamp?: HeaderItems & { readonly unit?: TimeUnit };
  readonly algorithm?: 'sha1' | 'sha256' | 'sha384' | 'sha512';
  readonly encoding?: 'hex' | 'base64' | 'base64url';
  readonly key?: KeyEncoding;
  /** The headers, besides the timestamp's, whose values `content` joins to the body. */
  readonly signedHeaders?: readonly Names[];
  /** The parts that are signed, in order. The body alone by default. */
  readonly content?: (request: WebhookRequest, timestamp: string) => (string | Buffer)[];
}

function readItems(headers: Headers, { header, prefix = '', separator }: HeaderItems): string[] {
  const value = headerValue(headers, header) ?? '';
  return (separator ? value.split(separator) : [value])
    .map((item) => item.trim())
    .filter((item) => item !== '' && item.startsWith(prefix))
    .map((item) => item.slice(prefix.length));
}

function withItem(headers: Headers, { header, prefix = '', separator }: HeaderItems, value: string): Headers {
  const [name = ''] = [header].flat();
  const before = separator && headers[name] ? headers[name] + separator : '';
  return { ...headers, [name]: before + prefix + value };
}

function parseTime(text: string, unit: TimeUnit = 'seconds'): number {
  if (unit === 'iso8601') return /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)$/.test(text) ? Date.parse(text) : NaN;
  return /^\d{1,16}$/.test(text) ? Number(text) * (unit === 'seconds' ? 1000 : 1) : NaN;
}

function formatTime(time: number, unit: TimeUnit = 'seconds'): string {
  if (unit === 'iso8601') return new Date(time).toISOString();
  return String(unit === 'seconds' ? Math.floor(time / 1000) : time);
}

const KEY_FORMS = { text: /./, base64: /^(whsec_|(?!whsec_))[A-Za-z0-9+/_-]{11,}={0,2}$/, hex: /^([0-9a-f]{2})+$/i };

function keyBytes(secret: string, encoding: KeyEncoding): Buffer {
  return encoding === 'text' ? Buffer.from(secret) : Buffer.from(secret.replace(/^whsec_/, ''), encoding);
}

/** `timingSafeEqual` throws on unequal lengths. A signature's length is no secret. */
export function equalInConstantTime(offered: string, expected: string): boolean {
  const [left, right] = [Buffer.from(offered), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/**
 * Signed parts are joined with no lengths, so a signature still fits after the start of its body has been moved into
 * a signed header. What is left of the body could then pass as another event.
 */
const holdsStartOfBody = (header = ''): boolean => /\{\s*"/.test(header);

export function hmacScheme(settings: HmacSettings): Scheme {
  const { signature, timestamp, algorithm = 'sha256', encoding = 'hex', key = 'text' } = settings;
  const content = settings.content ?? (({ body }) => [body]);
  const digest = (request: WebhookRequest, time: string, secret: string): string =>
    content(request, time)
      .reduce((hmac, part) => hmac.update(part), createHmac(algorithm, keyBytes(secret, key)))
      .digest(encoding);

  return {
    credentialHeaders: [signature.header].flat(),

    // Buffer.from skips what it cannot decode, which would leave an empty key that anyone can sign with.
    faultIn: (secret) =>
      KEY_FORMS[key].test(secret) ? undefined : `this provider's secrets are ${key}, and it is not`,

    claimOf(request) {
      if (!headerValue(request.headers, signature.header)) return undefined;
      const offered = readItems(request.headers, signature).map((item) =>
        encoding === 'hex' ? item.toLowerCase() : item,
      );
      const [time = ''] = timestamp ? readItems(request.headers, timestamp) : [];
      const recut = settings.signedHeaders?.some((name) => holdsStartOfBody(headerValue(request.headers, name)));
      return {
        signedAt: timestamp && parseTime(time, timestamp.unit),
        isProvenBy(secret) {
          const expected = digest(request, time, secret);
          return !recut && offered.some((candidate) => equalInConstantTime(candidate, expected));
        },
      };
    },

    sign(request, secret) {
      const time = formatTime(Date.now(), timestamp?.unit);
      const headers = timestamp ? withItem(request.headers, timestamp, time) : request.headers;
      return { ...request, headers: withItem(headers, signature, digest({ ...request, headers }, time, secret)) };
    },
  };
}
