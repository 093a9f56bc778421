/** A subscription sets one variable with this prefix on its handler. */
export const SETTINGS_PREFIX = 'WEBHOOK_SUBSCRIPTION_';

export interface RetrySettings {
  readonly maxAttempts: number;
  readonly minDelaySeconds: number;
  readonly maxDelaySeconds: number;
}

export interface SubscriptionSettings {
  readonly name: string;
  readonly inbox: string;
  readonly queueUrl: string;
  readonly receipts: string;
  readonly receiptSeconds: number;
  readonly visibilitySeconds: number;
  readonly retry: RetrySettings;
}

export function subscriptionsInEnvironment(): SubscriptionSettings[] {
  return Object.entries(process.env)
    .filter(([name]) => name.startsWith(SETTINGS_PREFIX))
    .map(([, value = '']) => JSON.parse(value) as SubscriptionSettings);
}

/** One function may serve several subscriptions. The queue that a record came from tells them apart. */
export function subscriptionOfQueue(queueArn: string): SubscriptionSettings {
  const accountAndName = queueArn.split(':').slice(-2).join('/');
  const found = subscriptionsInEnvironment().find(({ queueUrl }) => queueUrl.endsWith(`/${accountAndName}`));
  if (!found) {
    throw new Error(`No subscription uses the queue ${queueArn}. Pass this function as a subscription's handler.`);
  }
  return found;
}

/** The longest wait after the given attempt. */
export function backoffSeconds({ minDelaySeconds, maxDelaySeconds }: RetrySettings, attempt: number): number {
  return Math.min(maxDelaySeconds, minDelaySeconds * 2 ** (attempt - 1));
}
