import { Aspects, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import type * as kms from 'aws-cdk-lib/aws-kms';
import * as sns from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { admitServices } from '../encryption';
import { refuse } from '../validation';

const AWS_KEY = 'alias/aws/sns';
const admitting = new WeakSet<sns.ITopic>();

/** The given topic or a new one, made such that CloudWatch can publish to it. */
export function alarmTopic(scope: Construct, given?: sns.ITopic, masterKey?: kms.IKey): sns.ITopic {
  const topic = given ?? new sns.Topic(scope, 'Alarms', { enforceSSL: true, masterKey });
  if (typeof topic.addToResourcePolicy !== 'function') refuse(scope, 'alarmTopic', topic, 'Pass an sns.ITopic.');

  const key: unknown = Stack.of(topic).resolve((topic.node.defaultChild as sns.CfnTopic | undefined)?.kmsMasterKeyId);
  if (JSON.stringify(key)?.includes(`${AWS_KEY}"`)) {
    refuse(scope, "alarmTopic's key", AWS_KEY, 'CloudWatch cannot publish through it. Use your own key, or none.');
  }
  if (given?.masterKey) admitServices(scope, given.masterKey, ['cloudwatch.amazonaws.com']);

  // The default policy lets CloudWatch in. Any other, such as that of `enforceSSL`, replaces it.
  const admitCloudWatch = (): void => {
    if (!topic.node.tryFindChild('Policy') || admitting.has(topic)) return;
    admitting.add(topic);
    topic.addToResourcePolicy(
      new iam.PolicyStatement({
        sid: 'AllowWebhookInboxAlarms',
        principals: [new iam.ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
      }),
    );
  };
  admitCloudWatch();
  // The topic may yet be given a policy.
  Aspects.of(topic).add({ visit: admitCloudWatch });
  return topic;
}
