import type { ProviderSettings } from '../../lambda/providers/definition';
import { hmacOptions, type HmacProviderProps } from './hmac-provider';

/** How a sender signs, identifies and names its events. */
export class Provider {
  /** Stripe. The secret is the endpoint's signing secret, `whsec_…`. */
  static stripe(): Provider {
    return new Provider('stripe');
  }

  /** GitHub, with either content type. The secret is the one given to the webhook. */
  static github(): Provider {
    return new Provider('github');
  }

  /** Standard Webhooks, with `webhook-` or `svix-` headers. The secret is `whsec_…`. */
  static standardWebhooks(): Provider {
    return new Provider('standardWebhooks');
  }

  /** Any other sender that signs the body with an HMAC. */
  static hmac(props: HmacProviderProps): Provider {
    return new Provider('hmac', hmacOptions(props));
  }

  /** The `provider` of its events, and its name in a subscription's `providers`. */
  readonly name: string;

  /** @internal */
  readonly _settings: ProviderSettings;

  private constructor(name: string, options?: object) {
    this.name = name;
    this._settings = { name, options };
  }
}
