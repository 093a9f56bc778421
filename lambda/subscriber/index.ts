export { type QueueHandler, subscriber } from './lambda-handler';
export type { SubscriberOptions, Webhook, WebhookEvent, WebhookHandler } from './webhook';
