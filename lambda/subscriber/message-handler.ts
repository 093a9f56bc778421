import { setTimeout as sleep } from 'node:timers/promises';
import { AwsBackend } from './aws-backend';
import type { QueueMessage } from './backend';
import { Delivery } from './delivery';
import { subscriptionNamed } from './settings';
import type { SubscriberOptions, WebhookHandler } from './webhook';

/** The fields of SQS's `Message` that the kit reads. */
export interface ReceivedMessage {
  readonly Body?: string;
  readonly ReceiptHandle?: string;
  readonly Attributes?: { readonly ApproximateReceiveCount?: string };
}

export interface MessageHandlerOptions<Payload> extends SubscriberOptions<Payload> {
  /**
   * The subscription's name.
   * @default - the only one in the environment
   */
  readonly subscription?: string;
  /**
   * How long after this process dies another may take its event over.
   * @default 30
   */
  readonly leaseSeconds?: number;
}

export interface MessageHandler {
  /** Handles one message, then deletes it or times its retry. True if it was deleted. */
  (message: ReceivedMessage): Promise<boolean>;
  /** The queue to receive from. */
  readonly queueUrl: string;
}

const RENEWALS_PER_LEASE = 4;

function toQueueMessage({ Body: body, ReceiptHandle: receiptHandle, Attributes }: ReceivedMessage): QueueMessage {
  const receiveCount = Number(Attributes?.ApproximateReceiveCount);
  if (body !== undefined && receiptHandle && receiveCount > 0) return { body, receiptHandle, receiveCount };
  throw new Error(
    "Pass a message as ReceiveMessage gives it, with MessageSystemAttributeNames: ['ApproximateReceiveCount'].",
  );
}

/** For a poller of your own, as in a container. The lease is kept alive for as long as `handler` runs. */
export function messageHandler<Payload = unknown>(
  handler: WebhookHandler<Payload>,
  options: MessageHandlerOptions<Payload> = {},
): MessageHandler {
  const backend = new AwsBackend(subscriptionNamed(options.subscription));
  const { leaseSeconds = 30 } = options;
  if (!(leaseSeconds >= 1 && leaseSeconds <= 3600)) throw new Error(`leaseSeconds is ${leaseSeconds}. Use 1 to 3600.`);
  const leaseMs = leaseSeconds * 1000;

  /** Renews until `finished`. Calls `lose` once the lease can no longer be relied on. */
  async function keepAlive(
    delivery: Delivery<Payload>,
    message: QueueMessage,
    finished: AbortSignal,
    lose: () => void,
  ): Promise<void> {
    const expiry = setTimeout(lose, leaseMs);
    while (await sleep(leaseMs / RENEWALS_PER_LEASE, true, { signal: finished }).catch(() => false)) {
      const hidden = backend.hide(message, Math.max(2 * leaseSeconds, delivery.backoff()));
      const kept = await delivery.renew(Date.now() + leaseMs).catch(() => undefined);
      if (kept) expiry.refresh();
      else if (kept === false) lose();
      await hidden;
    }
    clearTimeout(expiry);
  }

  const handle = async (received: ReceivedMessage): Promise<boolean> => {
    const message = toQueueMessage(received);
    const [controller, finished] = [new AbortController(), new AbortController()];
    const abort = (why: string) => (): void => controller.abort(new DOMException(why, 'TimeoutError'));
    const { timeoutSeconds, visibilitySeconds } = backend.settings;
    const timer = timeoutSeconds && setTimeout(abort('The handler is out of time'), timeoutSeconds * 1000);

    const work = {
      backend,
      options,
      signal: controller.signal,
      handler: (webhook: Parameters<typeof handler>[0]) => handler(webhook),
    };
    const delivery = new Delivery(work, message, Date.now() + leaseMs);
    // Should the process die, the message must stay away until its lease has run out and its delay has passed.
    const away = Math.max(2 * leaseSeconds, delivery.backoff());
    if (away > visibilitySeconds) await backend.hide(message, away);

    const renewing = keepAlive(delivery, message, finished.signal, abort('The lease was lost'));
    const result = await delivery.run();
    clearTimeout(timer);
    finished.abort();
    // A late renewal would overwrite the delay that is set next.
    await renewing;
    const done = await delivery.conclude(result);
    if (done) await backend.remove(message);
    return done;
  };
  return Object.assign(handle, { queueUrl: backend.settings.queueUrl });
}
