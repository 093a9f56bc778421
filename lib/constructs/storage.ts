import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import * as dynamodb from 'aws-cdk-lib/aws-dynamodb';
import * as s3 from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import { OPEN_INDEX, TIME_INDEX } from '../../lambda/inbox/stored-event';
import { acknowledge } from './validation';

const { NUMBER, STRING } = dynamodb.AttributeType;

/** An event replayed on its last day can wait 14 more in a queue, and still needs its body and its receipt. */
export function outlivingRows(retention: Duration): Duration {
  return retention.plus(Duration.days(16));
}

/** A table of expiring rows, each under the name `key`. */
export function keyedTable(scope: Construct, id: string, removalPolicy: RemovalPolicy): dynamodb.Table {
  return new dynamodb.Table(scope, id, {
    partitionKey: { name: 'key', type: STRING },
    timeToLiveAttribute: 'expiresAt',
    billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
    encryption: dynamodb.TableEncryption.AWS_MANAGED,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy,
  });
}

export function inboxTable(scope: Construct, removalPolicy: RemovalPolicy): dynamodb.Table {
  const table = keyedTable(scope, 'Table', removalPolicy);
  const indexes = [
    { ...TIME_INDEX, sortType: STRING, fields: ['source', 'type'] },
    { ...OPEN_INDEX, sortType: NUMBER, fields: ['state', 'receivedAt', 'expiresAt', 'sweptAt'] },
  ];
  for (const { name, partitionKey, sortKey, sortType, fields } of indexes) {
    table.addGlobalSecondaryIndex({
      indexName: name,
      partitionKey: { name: partitionKey, type: NUMBER },
      sortKey: { name: sortKey, type: sortType },
      projectionType: dynamodb.ProjectionType.INCLUDE,
      nonKeyAttributes: fields,
    });
  }
  return table;
}

export function payloadBucket(scope: Construct, retention: Duration, removalPolicy: RemovalPolicy): s3.Bucket {
  const days = Math.ceil(outlivingRows(retention).toDays({ integral: false }));
  const bucket = new s3.Bucket(scope, 'Bucket', {
    encryption: s3.BucketEncryption.S3_MANAGED,
    blockPublicAccess: s3.BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    lifecycleRules: [{ expiration: Duration.days(days) }],
    // CloudFormation cannot delete a bucket that holds anything.
    autoDeleteObjects: removalPolicy === RemovalPolicy.DESTROY,
    removalPolicy,
  });
  acknowledge(
    bucket,
    'AwsSolutions-S1',
    'Only named roles reach the bucket, and each object is named by its own hash.',
  );
  return bucket;
}
