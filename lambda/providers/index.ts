import type { ProviderDefinition, ProviderSettings } from './definition';
import { github } from './presets/github';
import { hmac } from './presets/hmac';
import { standardWebhooks } from './presets/standard-webhooks';
import { stripe } from './presets/stripe';

export const PRESETS: Readonly<Record<string, (options: never) => ProviderDefinition>> = {
  github,
  hmac,
  standardWebhooks,
  stripe,
};

export function defineProvider({ name, options = {} }: ProviderSettings): ProviderDefinition {
  const preset = PRESETS[name];
  if (!preset) throw new Error(`This version of cdk-webhook-inbox does not know the provider ${name}. Upgrade it.`);
  return preset(options as never);
}
