import { GetSecretValueCommand } from '@aws-sdk/client-secrets-manager';
import { parseSecret, unexpired } from '../../lambda/verifier/secret-value';
import { defineSource } from '../../lambda/verifier/source';
import type { SourceManifest } from '../manifest';
import { type Inbox, sourceNamed } from './inbox';
import { draftRequest, type TestEvent } from './test-event';
import { UserError } from './user-error';

export interface SendResult {
  readonly httpStatus: number;
  /** These three are the verifier's reply. */
  readonly status?: string;
  readonly key?: string;
  readonly error?: string;
}

async function signingSecret({ clients }: Inbox, { name, secretId, secretField }: SourceManifest): Promise<string> {
  const { SecretString = '' } = await clients.secrets.send(new GetSecretValueCommand({ SecretId: secretId }));
  const [entry] = unexpired(parseSecret(SecretString, secretField));
  if (!entry) throw new UserError(`The secret of ${name} has no unexpired value.`);
  return entry.value;
}

/** Signs a test event with the source's own secret and posts it to the source's URL. */
export async function sendTestEvent(inbox: Inbox, sourceName: string, event: TestEvent): Promise<SendResult> {
  const manifest = sourceNamed(inbox, sourceName);
  const source = defineSource(manifest);
  const { headers, body } = source.scheme.sign(draftRequest(source, event), await signingSecret(inbox, manifest));
  const response = await fetch(manifest.url, {
    method: 'POST',
    headers: headers as Record<string, string>,
    body,
    redirect: 'error',
    signal: AbortSignal.timeout(30_000),
  }).catch((error: Error) => {
    throw new UserError(
      `${manifest.url} could not be reached: ${(error.cause as Error | undefined)?.message ?? error.message}.`,
    );
  });
  const { status, key, error, message } = Object(await response.json().catch(() => ({}))) as Record<string, string>;
  return { httpStatus: response.status, status, key, error: error ?? message };
}
