import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { Consumer } from './consumer';
import { subscriptionOfQueue } from './settings';
import type { SubscriberOptions, WebhookHandler } from './webhook';

/** After the signal aborts, this much time is left to record the failure. */
const MAX_RESERVE_MS = 1_500;

export type QueueHandler = (event: SQSEvent, context: Context) => Promise<SQSBatchResponse>;

/** Makes a Lambda handler that runs `handler` for each event until it succeeds, and drops the repeats. */
export function subscriber<Payload = unknown>(
  handler: WebhookHandler<Payload>,
  options: SubscriberOptions<Payload> = {},
): QueueHandler {
  const consumers = new Map<string, Consumer<Payload>>();
  const consumerFor = ({ eventSourceARN: queue }: SQSRecord): Consumer<Payload> => {
    const consumer = consumers.get(queue) ?? new Consumer(subscriptionOfQueue(queue), handler, options);
    consumers.set(queue, consumer);
    return consumer;
  };

  return async ({ Records }, context) => {
    const timeLeft = context.getRemainingTimeInMillis();
    const deadline = Date.now() + timeLeft;
    // A handler that ignores the signal is left for Lambda to stop. Returning early would only freeze it,
    // and it would carry on during a later invocation, beside its own retry.
    const controller = new AbortController();
    const abort = (): void => controller.abort(new DOMException('The function is out of time', 'TimeoutError'));
    // An interval also keeps the event loop busy. Were it to run dry under a stuck handler, older Node runtimes
    // would answer null, which deletes the messages.
    const timer = setInterval(abort, timeLeft - Math.min(MAX_RESERVE_MS, timeLeft / 5));

    const failures = await Promise.all(
      Records.map(async (record) => {
        const { body, receiptHandle, messageId, attributes } = record;
        const message = { body, receiptHandle, receiveCount: Number(attributes.ApproximateReceiveCount) };
        const finished = await consumerFor(record).consume(message, deadline, controller.signal);
        return finished ? [] : [{ itemIdentifier: messageId }];
      }),
    ).finally(() => clearInterval(timer));
    return { batchItemFailures: failures.flat() };
  };
}
