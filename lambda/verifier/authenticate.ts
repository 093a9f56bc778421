import { DEFAULT_TOLERANCE_SECONDS, type WebhookRequest } from '../providers/definition';
import type { Refusal } from './outcome';
import { SECRET_MAX_AGE_MS, SECRET_MAX_AGE_ON_MISMATCH_MS } from './secret-cache';
import { parseSecret, unexpired, UnusableSecretError } from './secret-value';
import type { Source } from './source';

export type ReadSecret = (maxAgeMs: number) => Promise<string>;

function checkTime(source: Source, signedAt: number, arrivedAt: number): Refusal | undefined {
  if (Number.isNaN(signedAt)) return { reason: 'bad_signature', cause: 'The timestamp is missing or unreadable.' };
  const tolerance = source.toleranceSeconds ?? DEFAULT_TOLERANCE_SECONDS;
  const age = Math.floor(arrivedAt / 1000) - Math.floor(signedAt / 1000);
  if (Math.abs(age) <= tolerance) return undefined;
  const when = age > 0 ? `${age} s ago` : `${-age} s in the future`;
  return { reason: 'stale_timestamp', cause: `Signed ${when}; the tolerance is ${tolerance} s.` };
}

function usableSecrets(source: Source, stored: string): string[] {
  const secrets = unexpired(parseSecret(stored, source.secretField)).map(({ value }) => value);
  const usable = secrets.filter((secret) => source.scheme.faultIn(secret) === undefined);
  if (usable.length > 0) return usable;
  const fault = secrets[0] === undefined ? 'it has no unexpired value' : source.scheme.faultIn(secrets[0]);
  throw new UnusableSecretError(`The secret cannot be used: ${fault}.`);
}

/** Undefined if the request is authentic. Throws if that cannot be told. */
export async function authenticate(
  source: Source,
  request: WebhookRequest,
  arrivedAt: number,
  readSecret: ReadSecret,
): Promise<Refusal | undefined> {
  const claim = source.scheme.claimOf(request);
  if (!claim) return { reason: 'missing_signature' };
  const untimely = claim.signedAt === undefined ? undefined : checkTime(source, claim.signedAt, arrivedAt);
  if (untimely) return untimely;

  const proves = (stored: string): boolean => usableSecrets(source, stored).some((secret) => claim.isProvenBy(secret));
  const cached = await readSecret(SECRET_MAX_AGE_MS);
  try {
    if (proves(cached)) return undefined;
  } catch {
    // The secret may have been mended since. If not, the second look throws the same.
  }
  return proves(await readSecret(SECRET_MAX_AGE_ON_MISMATCH_MS)) ? undefined : { reason: 'bad_signature' };
}
