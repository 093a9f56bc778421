import type { ProviderDefinition } from '../definition';
import type { EventRules } from '../fields';
import { basicAuthScheme, tokenScheme } from '../schemes/credential';

export interface TokenOptions extends EventRules {
  readonly header: string;
  readonly prefix?: string;
}

export const BASIC_CHALLENGE = 'Basic realm="webhooks"';

const sample: ProviderDefinition['sample'] = (unique) => ({ body: { sample: unique } });

export const basicAuth = ({ id, type }: EventRules): ProviderDefinition => ({
  scheme: basicAuthScheme(),
  challenge: BASIC_CHALLENGE,
  id,
  type,
  sample,
});

export const token = ({ id, type, header, prefix }: TokenOptions): ProviderDefinition => ({
  scheme: tokenScheme(header, prefix),
  id,
  type,
  sample,
});
