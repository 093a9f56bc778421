import { Duration, Stack } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as sns from 'aws-cdk-lib/aws-sns';
import type * as sqs from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { METRIC_NAMESPACE } from '../../lambda/runtime/metric-names';

export function alarmTopic(scope: Construct): sns.Topic {
  // Not under the `aws/sns` key, through which CloudWatch cannot publish.
  const topic = new sns.Topic(scope, 'Alarms', { enforceSSL: true });
  // `enforceSSL` replaces the default policy, which is what would have let CloudWatch in.
  topic.addToResourcePolicy(
    new iam.PolicyStatement({
      sid: 'AllowAlarms',
      principals: [new iam.ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}

export function inboxMetric(
  inboxName: string,
  metricName: string,
  dimensions: Record<string, string>,
  options?: cloudwatch.MetricOptions,
): cloudwatch.Metric {
  const dimensionsMap = { service: inboxName, ...dimensions };
  return new cloudwatch.Metric({
    namespace: METRIC_NAMESPACE,
    metricName,
    dimensionsMap,
    statistic: 'Sum',
    ...options,
  });
}

export interface AlarmProps extends Partial<cloudwatch.CreateAlarmOptions> {
  readonly metric: cloudwatch.IMetric;
  readonly topic: sns.ITopic;
  readonly meaning: string;
}

/** Alarms as soon as the metric reaches 1, unless `props` says otherwise. */
export function addAlarm(scope: Construct, id: string, { topic, meaning, ...props }: AlarmProps): cloudwatch.Alarm {
  const alarm = new cloudwatch.Alarm(scope, id, {
    alarmDescription: meaning,
    threshold: 1,
    evaluationPeriods: 1,
    treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
    ...props,
  });
  alarm.addAlarmAction(new SnsAction(topic));
  return alarm;
}

export function addDeadLetterAlarm(scope: Construct, queue: sqs.IQueue, topic: sns.ITopic, of: string): void {
  addAlarm(scope, 'DeadLettersAlarm', {
    metric: queue.metricApproximateNumberOfMessagesVisible({ period: Duration.minutes(1) }),
    // SQS stops reporting on a queue that nobody has touched for six hours.
    treatMissingData: cloudwatch.TreatMissingData.IGNORE,
    meaning: `The dead-letter queue of ${of} holds events.`,
    topic,
  });
}
