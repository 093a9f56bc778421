import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { AwsBackend } from './aws-backend';
import { type Backend, OWN_BACKEND } from './backend';
import { Delivery, type RawHandler } from './delivery';
import { subscriptionOfQueue } from './settings';
import type { SubscriberOptions, WebhookHandler } from './webhook';

/** After the signal aborts, this much of the function's time is left to record the failure. */
const MAX_RESERVE_MS = 1_500;

export type QueueHandler = (
  event: SQSEvent,
  context: Pick<Context, 'getRemainingTimeInMillis'>,
) => Promise<SQSBatchResponse>;

export function rawSubscriber<Payload>(
  handler: RawHandler<Payload>,
  options: SubscriberOptions<Payload> = {},
): QueueHandler {
  const backends = new Map<string, Backend>();
  const backendOf = (queue: string): Backend => {
    const backend = backends.get(queue) ?? new AwsBackend(subscriptionOfQueue(queue));
    backends.set(queue, backend);
    return backend;
  };

  async function consume(record: SQSRecord, backend: Backend, timeLeft: number): Promise<boolean> {
    const { timeoutSeconds = Infinity, visibilitySeconds } = backend.settings;
    // A handler that ignores the signal is left for Lambda to stop. Returning early would only freeze it,
    // and it would carry on during a later invocation, beside its own retry.
    const controller = new AbortController();
    const abort = (): void => controller.abort(new DOMException('The handler is out of time', 'TimeoutError'));
    // An interval also keeps the event loop busy. Were it to run dry under a stuck handler, older Node runtimes
    // would answer null, which deletes the messages.
    const timer = setInterval(
      abort,
      Math.min(timeoutSeconds * 1000, timeLeft - Math.min(MAX_RESERVE_MS, timeLeft / 5)),
    );
    try {
      const { body, receiptHandle, attributes } = record;
      const message = { body, receiptHandle, receiveCount: Number(attributes.ApproximateReceiveCount) };
      const delivery = new Delivery(
        { backend, handler, options, signal: controller.signal },
        message,
        Date.now() + timeLeft,
      );
      // A handler that hangs or crashes cannot ask for its delay afterwards, and would use up its attempts early.
      const backoff = delivery.backoff();
      if (backoff > visibilitySeconds) await backend.hide(message, backoff);
      return await delivery.conclude(await delivery.run());
    } finally {
      clearInterval(timer);
    }
  }

  return async (event, context) => {
    const own = (event as { [OWN_BACKEND]?: Backend })[OWN_BACKEND];
    const failures = await Promise.all(
      event.Records.map(async (record) => {
        const finished = await consume(
          record,
          own ?? backendOf(record.eventSourceARN),
          context.getRemainingTimeInMillis(),
        );
        return finished ? [] : [{ itemIdentifier: record.messageId }];
      }),
    );
    return { batchItemFailures: failures.flat() };
  };
}

/** Makes a Lambda handler that runs `handler` for each event until it succeeds, and drops the repeats. */
export function subscriber<Payload = unknown>(
  handler: WebhookHandler<Payload>,
  options?: SubscriberOptions<Payload>,
): QueueHandler {
  return rawSubscriber((webhook) => handler(webhook), options);
}
