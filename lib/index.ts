export { type HttpDestination } from './constructs/destination';
export { EventId, EventType } from './constructs/event-fields';
export {
  HmacAlgorithm,
  type HmacProviderProps,
  SecretEncoding,
  SignatureEncoding,
  type SignedTimestamp,
  TimestampFormat,
} from './constructs/hmac-provider';
export { type CustomDomain } from './constructs/front-door';
export { type WebhookInboxAttributes } from './constructs/imported-inbox';
export { type IWebhookInbox } from './constructs/inbox-base';
export { type Throttle, type WebhookInboxProps } from './constructs/inbox-props';
export { Provider } from './constructs/provider';
export {
  type GenericProviderProps,
  type StandardWebhooksProps,
  type TokenProviderProps,
} from './constructs/provider-props';
export { type RetryPolicy } from './constructs/retry-policy';
export { type WebhookFilter } from './constructs/subscription-pattern';
export { type WebhookSubscriptionOptions, type WebhookSubscriptionProps } from './constructs/subscription-props';
export { WebhookInbox } from './constructs/webhook-inbox';
export { WebhookSource, type WebhookSourceOptions } from './constructs/webhook-source';
export { WebhookSubscription } from './constructs/webhook-subscription';
