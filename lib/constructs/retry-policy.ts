import { Duration } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import type { RetrySettings } from '../../lambda/subscriber/settings';
import { checkDuration, checkInteger } from './validation';

/** The delay doubles after each failure. The defaults keep trying for about five hours. */
export interface RetryPolicy {
  /**
   * How many times an event is tried before it goes to the dead-letter queue.
   * @default 30
   */
  readonly maxAttempts?: number;
  /**
   * The delay after the first failure.
   * @default - 5 seconds, or `maxDelay` if that is less
   */
  readonly minDelay?: Duration;
  /**
   * The longest delay.
   * @default - 15 minutes, or `minDelay` if that is more
   */
  readonly maxDelay?: Duration;
}

/** SQS hides a message for at most 12 hours from its receipt, and the handler has used some of that. */
const LONGEST_DELAY = Duration.hours(11);

/** @internal */
export function retrySettings(where: IConstruct, { maxAttempts = 30, minDelay, maxDelay }: RetryPolicy): RetrySettings {
  const min = minDelay && checkDuration(where, 'retry.minDelay', minDelay, Duration.seconds(1), LONGEST_DELAY);
  const max = maxDelay && checkDuration(where, 'retry.maxDelay', maxDelay, Duration.seconds(min ?? 1), LONGEST_DELAY);
  return {
    maxAttempts: checkInteger(where, 'retry.maxAttempts', maxAttempts, 1, 1000),
    minDelaySeconds: min ?? Math.min(5, max ?? 5),
    maxDelaySeconds: max ?? Math.max(900, min ?? 0),
  };
}
