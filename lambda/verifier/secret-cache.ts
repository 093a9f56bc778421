import { errorName, within } from '../runtime/aws';
import { DirectClient } from '../runtime/direct-client';

/** How long a secret's old value can stay in use after a change. */
export const SECRET_MAX_AGE_MS = 30_000;

/** A signature that fails may be newer than the cache, so it is checked against a value no older than this. */
export const SECRET_MAX_AGE_ON_MISMATCH_MS = 5_000;

// With nothing cached every request is refused, so the pause after a failed read is short.
const PAUSE_AFTER_FAILURE_MS = 1_000;
const FIRST_READ_TIMEOUT_MS = 3_000;
const REFRESH_TIMEOUT_MS = 500;

/** Deleted, or scheduled for deletion. That is no outage, so the last value must stop working. */
const WITHDRAWN = new Set<string | undefined>(['ResourceNotFoundException', 'InvalidRequestException']);

interface Entry {
  readonly checkedAt: number;
  readonly value?: string;
  readonly error?: unknown;
}

/** Failures are cached too, so that a stranger's requests cannot cost a call each. */
export class SecretCache {
  private readonly entries = new Map<string, Entry>();
  private readonly client = new DirectClient('secretsmanager', { timeoutMs: 900, maxAttempts: 3 });

  constructor(private readonly onStale: (error: unknown) => void) {}

  async get(secretId: string, maxAgeMs: number): Promise<string> {
    let entry = this.entries.get(secretId);
    if (!entry || Date.now() - entry.checkedAt >= (entry.value === undefined ? PAUSE_AFTER_FAILURE_MS : maxAgeMs)) {
      entry = await this.read(secretId, entry?.value);
      this.entries.set(secretId, entry);
    }
    if (entry.value === undefined) throw entry.error;
    return entry.value;
  }

  private async read(secretId: string, lastGood: string | undefined): Promise<Entry> {
    try {
      const { SecretString = '' } = await within(
        lastGood === undefined ? FIRST_READ_TIMEOUT_MS : REFRESH_TIMEOUT_MS,
        (signal) => this.client.call<{ SecretString?: string }>('GetSecretValue', { SecretId: secretId }, signal),
      );
      return { checkedAt: Date.now(), value: SecretString };
    } catch (error) {
      if (lastGood === undefined || WITHDRAWN.has(errorName(error))) return { checkedAt: Date.now(), error };
      this.onStale(error);
      return { checkedAt: Date.now(), value: lastGood };
    }
  }
}
