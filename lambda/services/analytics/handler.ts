import { Logger } from '@aws-lambda-powertools/logger';
import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { subscriber } from 'cdk-webhook-inbox/subscriber';
import { documents, tableName } from '../shared/aws';
import { partitionOf } from './partitions';

const logger = new Logger({ serviceName: 'analytics' });

// A counter would count twice if the function died after adding to it. Writing the same item twice changes nothing.
export const handler = subscriber(async ({ key, source, type, receivedAt, signal }) => {
  const day = receivedAt.slice(0, 10);
  const Item = { dayShard: partitionOf(day, key), key, day, source, type };
  await documents.send(new PutCommand({ TableName: tableName(), Item }), { abortSignal: signal });
  logger.info('counted', { key, type, day });
});
