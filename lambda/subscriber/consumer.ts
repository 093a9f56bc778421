import { Logger } from '@aws-lambda-powertools/logger';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { S3Client } from '@aws-sdk/client-s3';
import { ChangeMessageVisibilityCommand, SQSClient } from '@aws-sdk/client-sqs';
import { type Detail, parseMessage } from '../inbox/envelope';
import { parseExactly } from '../inbox/json-text';
import { payloadText } from '../inbox/payload';
import { readBody, s3Client } from '../inbox/payload-bucket';
import { clientSettings, describeError } from '../runtime/aws';
import { InboxMetrics } from '../runtime/metrics';
import { Delivery, type Result } from './delivery';
import { Receipts } from './receipts';
import { backoffSeconds, type SubscriptionSettings } from './settings';
import type { SubscriberOptions, WebhookEvent, WebhookHandler } from './webhook';

/** Leaves room for a TLS handshake on the sliver of a CPU that a 128 MB function has. */
const ATTEMPT_TIMEOUT_MS = 2000;

export interface QueueMessage {
  readonly body: string;
  readonly receiptHandle: string;
  readonly receiveCount: number;
}

/** Handles the messages of one subscription's queue, and times their retries. */
export class Consumer<Payload> {
  private readonly logger: Logger;
  private readonly metrics: InboxMetrics;
  private readonly receipts: Receipts;
  private readonly sqs = new SQSClient(clientSettings(ATTEMPT_TIMEOUT_MS, 2));
  private s3?: S3Client;

  constructor(
    private readonly subscription: SubscriptionSettings,
    private readonly handler: WebhookHandler<Payload>,
    private readonly options: SubscriberOptions<Payload>,
  ) {
    this.logger = new Logger({ serviceName: subscription.name });
    this.metrics = new InboxMetrics(subscription.inbox);
    this.receipts = new Receipts(new DynamoDBClient(clientSettings(ATTEMPT_TIMEOUT_MS)), subscription.receipts);
  }

  /** True if the message can be deleted. Never throws. */
  async consume(message: QueueMessage, deadline: number, signal: AbortSignal): Promise<boolean> {
    const { subscription, receipts, handler, options } = this;
    const lastChance = message.receiveCount >= subscription.retry.maxAttempts;
    // Jitter spreads the retries of events that failed together.
    const backoff = backoffSeconds(subscription.retry, message.receiveCount) * (1 - Math.random() / 5);

    // A handler that hangs or crashes cannot ask for its delay afterwards, and would use up its attempts early.
    if (!lastChance && backoff > subscription.visibilitySeconds) await this.hide(message, backoff);

    let detail: Detail | undefined;
    let result: Result;
    try {
      detail = parseMessage(message.body).detail;
      const resolve = (event: Detail): Promise<WebhookEvent<Payload>> => this.resolve(event, signal);
      const context = { subscription, receipts, handler, options, deadline, signal, lastChance, resolve };
      result = await new Delivery(detail, context).run();
    } catch (error) {
      result = { outcome: 'failed', cause: describeError(error) };
    }

    this.report(detail, result, lastChance);
    if (result.outcome === 'failed') await this.hide(message, lastChance ? 0 : backoff);
    else if (result.outcome === 'busy')
      await this.hide(message, Math.max(result.leaseUntil - Date.now(), 0) / 1000 + 1);
    else return true;
    return false;
  }

  private async resolve(detail: Detail, signal: AbortSignal): Promise<WebhookEvent<Payload>> {
    const { version, key, source, provider, id, type, receivedAt, headers, payloadRef } = detail;
    const fields = { version, key, source, provider, id, type, receivedAt, headers };
    if (payloadRef === undefined) return { ...fields, payload: detail.payload as Payload };

    this.s3 ??= s3Client();
    const bytes = await readBody(this.s3, payloadRef, signal);
    const text = payloadText(bytes, detail.payloadFormat ?? 'bytes');
    if (text === undefined) return { ...fields, payload: undefined as Payload, bytes };
    return { ...fields, payload: parseExactly(text) as Payload };
  }

  private report(detail: Detail | undefined, { outcome, cause }: Result, lastChance: boolean): void {
    const dimensions = { subscription: this.subscription.name };
    if (outcome === 'failed') {
      this.logger.error(lastChance ? 'dead-lettered' : 'failed, will retry', { key: detail?.key, cause });
      this.metrics.emit({ handlerFailed: 1 }, dimensions);
    } else {
      this.logger.info(outcome, { key: detail?.key, cause });
      if (outcome === 'handled') this.metrics.emit({ handled: 1 }, dimensions);
    }
  }

  /** If this fails, the message comes back after the queue's own visibility timeout. */
  private async hide({ receiptHandle }: QueueMessage, seconds: number): Promise<void> {
    const request = { QueueUrl: this.subscription.queueUrl, ReceiptHandle: receiptHandle };
    try {
      await this.sqs.send(new ChangeMessageVisibilityCommand({ ...request, VisibilityTimeout: Math.ceil(seconds) }));
    } catch (error) {
      this.logger.warn('retry delay not set', { cause: describeError(error) });
    }
  }
}
