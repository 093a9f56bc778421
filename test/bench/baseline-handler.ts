// What a good engineer would write instead of our verifier, for one Stripe endpoint.
import { IdempotencyConfig, makeIdempotent } from '@aws-lambda-powertools/idempotency';
import { DynamoDBPersistenceLayer } from '@aws-lambda-powertools/idempotency/dynamodb';
import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { getSecret } from '@aws-lambda-powertools/parameters/secrets';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import Stripe from 'stripe';

const logger = new Logger({ serviceName: 'webhooks' });
const metrics = new Metrics({ namespace: 'Webhooks', serviceName: 'webhooks' });
const sqs = new SQSClient();
const config = new IdempotencyConfig({ eventKeyJmesPath: 'id', expiresAfterSeconds: 35 * 86_400 });

const enqueue = makeIdempotent(
  async (_event, body) => {
    await sqs.send(new SendMessageCommand({ QueueUrl: process.env.INGEST_QUEUE_URL, MessageBody: body }));
  },
  { persistenceStore: new DynamoDBPersistenceLayer({ tableName: process.env.INBOX_TABLE }), config },
);

export async function handler({ body, headers }, context) {
  config.registerLambdaContext(context);
  const secret = await getSecret('stripe', { maxAge: 30 });
  let event;
  try {
    event = Stripe.webhooks.constructEvent(body, headers['stripe-signature'], secret);
  } catch {
    return { statusCode: 401 };
  }
  await enqueue(event, body);
  logger.info('accepted', { id: event.id, type: event.type });
  metrics.addMetric('Accepted', 'Count', 1).publishStoredMetrics();
  return { statusCode: 200, body: '{"status":"accepted"}' };
}
