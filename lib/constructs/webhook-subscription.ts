import { Duration, Lazy, type RemovalPolicy, Stack } from 'aws-cdk-lib';
import type * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import type * as dynamodb from 'aws-cdk-lib/aws-dynamodb';
import type * as events from 'aws-cdk-lib/aws-events';
import * as iam from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type * as sns from 'aws-cdk-lib/aws-sns';
import type * as sqs from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { SETTINGS_PREFIX, type SubscriptionSettings } from '../../lambda/subscriber/settings';
import { INGEST_QUEUE_NAME } from '../manifest';
import { allow } from './bundled-function';
import type { IWebhookInbox } from './inbox-base';
import { inboxMetric, queueDepth } from './monitoring/metrics';
import { addSubscriptionAlarms, backlogLimit } from './monitoring/subscription-alarms';
import { alarmTopic } from './monitoring/topic';
import { tagForOperators } from './operator-grants';
import { feed, queueWithDeadLetters } from './queues';
import { checkHandlerQuotas } from './quotas';
import { type RetryPolicy, retrySettings } from './retry-policy';
import { keyedTable, outlivingRows } from './storage';
import type { WebhookFilter } from './subscription-pattern';
import { routeToQueue, ruleNameOf } from './subscription-rule';
import { acknowledge, checkDuration, checkInteger, checkName, refuse } from './validation';

export interface WebhookSubscriptionOptions extends WebhookFilter {
  /**
   * The name in commands, logs and metrics. It must be unique in the inbox, and not `ingest`.
   * @default - the construct's ID
   */
  readonly subscriptionName?: string;
  /**
   * The function to run for each event, usually made with `subscriber()`.
   * @default - none: consume `queue` yourself
   */
  readonly handler?: lambda.Function;
  /**
   * Whether the consumer is built on the subscriber kit. If not, commands report its events as `untracked`.
   * @default - true with a `handler`, false without
   */
  readonly usesKit?: boolean;
  /**
   * How many events one invocation gets. A hang or crash fails them all.
   * @default 1
   */
  readonly batchSize?: number;
  /**
   * How many invocations may run at once, from 2 to 1,000.
   * @default 5
   */
  readonly maxConcurrency?: number;
  /**
   * How a failed event is tried again.
   * @default - 30 attempts over about five hours
   */
  readonly retry?: RetryPolicy;
  /**
   * What becomes of the queues and the receipts when they leave the stack.
   * @default - the inbox's
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Where this subscription's alarms are sent. If it is imported or has a key, let CloudWatch publish to it and use the key.
   * @default - the inbox's
   */
  readonly alarmTopic?: sns.ITopic;
  /**
   * How long an event may wait before an alarm, from 10 minutes to 7 days.
   * @default - one hour, or four times the longest wait between attempts if that is more
   */
  readonly maxBacklogAge?: Duration;
}

export interface WebhookSubscriptionProps extends WebhookSubscriptionOptions {
  /** The inbox to subscribe to. */
  readonly inbox: IWebhookInbox;
}

const LAMBDA_DEFAULT_TIMEOUT = Duration.seconds(3);
const MIN_VISIBILITY_SECONDS = 30;

/** A rule, a queue, a dead-letter queue and a receipts table that bring an inbox's events to one consumer. */
export class WebhookSubscription extends Construct {
  readonly subscriptionName: string;
  readonly inbox: IWebhookInbox;
  readonly rule: events.Rule;
  readonly queue: sqs.IQueue;
  /** Takes what the rule could not deliver and what the consumer could not handle. */
  readonly deadLetterQueue: sqs.IQueue;
  readonly receipts: dynamodb.ITable;
  readonly alarmTopic: sns.ITopic;

  private readonly filter: WebhookFilter;

  constructor(scope: Construct, id: string, props: WebhookSubscriptionProps) {
    super(scope, id);
    const { inbox, handler } = props;
    if (!inbox?.bus) refuse(this, 'inbox', inbox, 'Pass a WebhookInbox.');
    this.subscriptionName = checkName(this, 'subscriptionName', props.subscriptionName ?? id);
    if (this.subscriptionName === INGEST_QUEUE_NAME) {
      refuse(this, 'subscriptionName', INGEST_QUEUE_NAME, "Choose another: commands use it for the inbox's own queue.");
    }
    this.inbox = inbox;
    this.filter = props;

    const removalPolicy = props.removalPolicy ?? inbox.removalPolicy;
    const timeout = handler?.timeout ?? LAMBDA_DEFAULT_TIMEOUT;
    const timeoutSeconds = checkDuration(
      this,
      "the handler's timeout",
      timeout,
      Duration.seconds(1),
      Duration.minutes(15),
    );
    const visibilitySeconds = Math.max(6 * timeoutSeconds, MIN_VISIBILITY_SECONDS);
    const retry = retrySettings(this, props.retry ?? {}, visibilitySeconds);
    const queues = queueWithDeadLetters(this, { visibilitySeconds, maxReceiveCount: retry.maxAttempts, removalPolicy });
    this.queue = queues.queue;
    this.deadLetterQueue = queues.deadLetterQueue;
    this.receipts = keyedTable(this, 'Receipts', removalPolicy);
    tagForOperators(inbox.inboxName, {
      queue: this.queue,
      'dead-letters': this.deadLetterQueue,
      receipts: this.receipts,
    });
    this.rule = routeToQueue(this, props, props.usesKit ?? handler !== undefined);

    if (handler) {
      this.connect(handler, props, {
        name: this.subscriptionName,
        inbox: inbox.inboxName,
        queueUrl: this.queue.queueUrl,
        receipts: this.receipts.tableName,
        receiptSeconds: outlivingRows(inbox.retention).toSeconds(),
        visibilitySeconds,
        retry,
      });
    }
    this.alarmTopic = props.alarmTopic ? alarmTopic(this, props.alarmTopic) : inbox.alarmTopic;
    const backlogSeconds = backlogLimit(this, props.maxBacklogAge, retry, visibilitySeconds);
    addSubscriptionAlarms(this, { ruleName: ruleNameOf(this), backlogSeconds });
    this.node.addValidation({ validate: () => [...this.unknownSources(), ...this.namesakes()] });
  }

  /** Events that the handler finished, as the kit counts them. Sum over 5 minutes. */
  metricHandled(options?: cloudwatch.MetricOptions): cloudwatch.Metric {
    return inboxMetric(this.inbox.inboxName, 'handled', options, { subscription: this.subscriptionName });
  }

  /** Attempts that failed, as the kit counts them. Sum over 5 minutes. */
  metricFailed(options?: cloudwatch.MetricOptions): cloudwatch.Metric {
    return inboxMetric(this.inbox.inboxName, 'handlerFailed', options, { subscription: this.subscriptionName });
  }

  /** Seconds that the oldest event has waited, of those tried fewer than three times. Maximum over 5 minutes. */
  metricBacklogAge(options?: cloudwatch.MetricOptions): cloudwatch.Metric {
    return this.queue.metricApproximateAgeOfOldestMessage(options);
  }

  /** Messages in the dead-letter queue. Maximum over 5 minutes. */
  metricDeadLetters(options?: cloudwatch.MathExpressionOptions): cloudwatch.MathExpression {
    return queueDepth(this.deadLetterQueue, options);
  }

  private connect(handler: lambda.Function, props: WebhookSubscriptionProps, settings: SubscriptionSettings): void {
    if (typeof handler.addEnvironment !== 'function') {
      refuse(this, 'handler', handler.node?.path, 'Pass a function that this app defines: it needs a variable set.');
    }
    const variable = SETTINGS_PREFIX + this.node.addr.slice(-8).toUpperCase();
    handler.addEnvironment(variable, Stack.of(this).toJsonString(settings));
    allow(handler, ['dynamodb:GetItem', 'dynamodb:UpdateItem'], this.receipts.tableArn);
    allow(handler, ['sqs:ChangeMessageVisibility'], this.queue.queueArn);
    const mapping = feed(this, this.queue, handler, {
      batchSize: checkInteger(this, 'batchSize', props.batchSize ?? 1, 1, 10),
      maxConcurrency: checkInteger(this, 'maxConcurrency', props.maxConcurrency ?? 5, 2, 1000),
    });
    tagForOperators(this.inbox.inboxName, { mapping });
    const payloadPolicy = this.grantOwnPayloads(handler);
    mapping.node.addDependency(payloadPolicy);
    checkHandlerQuotas(handler, payloadPolicy);
  }

  /** A policy of its own, so that acknowledging its wildcard hides none of the user's. */
  private grantOwnPayloads(handler: lambda.Function): iam.Policy {
    const { sources, providers } = this.filter;
    // Sources may still be added, so the list is made at synth.
    const folders = (): string[] =>
      (providers ? this.matchingSources() : (sources ?? ['*'])).map((name) =>
        this.inbox.bucket.arnForObjects(`${name}/*`),
      );
    const policy = new iam.Policy(this, 'ReadPayloads', {
      roles: handler.role && [handler.role],
      statements: [new iam.PolicyStatement({ actions: ['s3:GetObject'], resources: Lazy.list({ produce: folders }) })],
    });
    acknowledge(policy, 'AwsSolutions-IAM5', 'Bodies are named by their hash, so access is granted by folder.');
    return policy;
  }

  private matchingSources(): string[] {
    const { sources, providers } = this.filter;
    return this.inbox.sources
      .filter(
        ({ sourceName, provider }) =>
          (sources?.includes(sourceName) ?? true) && (providers?.includes(provider.name) ?? true),
      )
      .map(({ sourceName }) => sourceName);
  }

  private unknownSources(): string[] {
    const { sources = [], providers = [] } = this.filter;
    const unknown = (prop: string, wanted: string[], known: string[]): string[] =>
      wanted
        .filter((name) => !known.includes(name))
        .map(
          (name) => `${prop} has "${name}", which the inbox lacks. Use ${[...new Set(known)].join(', ')}, or add it.`,
        );
    const errors = [
      ...unknown(
        'sources',
        sources,
        this.inbox.sources.map(({ sourceName }) => sourceName),
      ),
      ...unknown(
        'providers',
        providers,
        this.inbox.sources.map(({ provider }) => provider.name),
      ),
    ];
    if (errors.length === 0 && providers.length > 0 && this.matchingSources().length === 0) {
      return [
        `sources is ${JSON.stringify(sources)}, but none of them has one of the providers. Remove either filter.`,
      ];
    }
    return errors;
  }

  private namesakes(): string[] {
    return this.node.root.node
      .findAll()
      .filter((other) => other instanceof WebhookSubscription && other !== this && other.inbox === this.inbox)
      .filter((other) => (other as WebhookSubscription).subscriptionName === this.subscriptionName)
      .map((other) => `subscriptionName is "${this.subscriptionName}", as in ${other.node.path}. Rename one of them.`);
  }
}
