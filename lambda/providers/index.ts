import type { ProviderDefinition, ProviderSettings } from './definition';
import { adyen } from './presets/adyen';
import { basicAuth, token } from './presets/credentials';
import { discord } from './presets/discord';
import { github } from './presets/github';
import { gitlab } from './presets/gitlab';
import { hmac } from './presets/hmac';
import { hubspot } from './presets/hubspot';
import { intercom } from './presets/intercom';
import { lemonSqueezy } from './presets/lemon-squeezy';
import { linear } from './presets/linear';
import { mailgun } from './presets/mailgun';
import { meta } from './presets/meta';
import { paddle } from './presets/paddle';
import { paypal } from './presets/paypal';
import { postmark } from './presets/postmark';
import { razorpay } from './presets/razorpay';
import { sendgrid } from './presets/sendgrid';
import { sentry } from './presets/sentry';
import { shopify } from './presets/shopify';
import { slack } from './presets/slack';
import { square } from './presets/square';
import { standardWebhooks } from './presets/standard-webhooks';
import { stripe } from './presets/stripe';
import { twilio } from './presets/twilio';
import { typeform } from './presets/typeform';
import { vercel } from './presets/vercel';
import { woocommerce } from './presets/woocommerce';
import { xero } from './presets/xero';
import { zoom } from './presets/zoom';

export const PRESETS: Readonly<Record<string, (options: never) => ProviderDefinition>> = {
  adyen,
  basicAuth,
  discord,
  github,
  gitlab,
  hmac,
  hubspot,
  intercom,
  lemonSqueezy,
  linear,
  mailgun,
  meta,
  paddle,
  paypal,
  postmark,
  razorpay,
  sendgrid,
  sentry,
  shopify,
  slack,
  square,
  standardWebhooks,
  stripe,
  token,
  twilio,
  typeform,
  vercel,
  woocommerce,
  xero,
  zoom,
};

export function defineProvider({ name, options = {} }: ProviderSettings): ProviderDefinition {
  const preset = PRESETS[name];
  if (!preset) throw new Error(`This version of cdk-webhook-inbox does not know the provider ${name}. Upgrade it.`);
  return preset(options as never);
}
