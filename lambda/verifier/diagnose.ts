// Guesses why a request was refused, for the log. Nothing here quotes a secret or a request.
import { PRESETS } from '../providers';
import type { WebhookRequest } from '../providers/definition';
import { isGenerated } from './secret-value';
import type { Source } from './source';

/** These have no headers of their own. */
const GENERIC = ['hmac', 'token', 'basicAuth'];

let headerOwners: (readonly [provider: string, headers: readonly string[]])[] | undefined;

export function whyUnsigned(source: Source, { headers }: WebhookRequest): string | undefined {
  headerOwners ??= Object.entries(PRESETS)
    .filter(([name]) => !GENERIC.includes(name))
    .map(([name, define]) => [name, define({} as never).scheme.credentialHeaders]);
  const owners = headerOwners
    .filter(([, names]) => names.some((name) => name !== 'authorization' && headers[name]))
    .map(([provider]) => provider);
  if (owners.length > 0) {
    return `It has the signature header of ${owners.join(' or ')}, but this source expects ${source.provider.name}.`;
  }
  const [expected] = source.scheme.credentialHeaders;
  return expected && `It has no ${expected} header. A provider with no secret set may send none.`;
}

export function whyMismatched(
  source: Source,
  { body }: WebhookRequest,
  secrets: readonly string[],
): string | undefined {
  if (secrets.every(isGenerated)) {
    return "The secret is still the one generated at deploy. Store the provider's, or give the provider this one.";
  }
  const { secretForm, signsUrl, provider } = source;
  if (secretForm && !secrets.some((secret) => secretForm.test(secret))) {
    return `The secret does not have the form of ${provider.name}'s, ${String(secretForm)}.`;
  }
  if (body.includes('\uFFFD'))
    return 'The body may not be UTF-8. Under a text content type, the gateway alters such bytes.';
  return signsUrl ? `The signature covers the URL. If ${provider.name} was given another, set publicUrl.` : undefined;
}
