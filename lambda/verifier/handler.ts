import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Logger } from '@aws-lambda-powertools/logger';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SQSClient } from '@aws-sdk/client-sqs';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2, Context } from 'aws-lambda';
import { InboxTable } from '../inbox/inbox-table';
import { IngestQueue } from '../inbox/ingest-queue';
import type { WebhookRequest } from '../providers/definition';
import { clientSettings, describeError, requiredEnv, within } from '../runtime/aws';
import { Env } from '../runtime/environment';
import { InboxMetrics } from '../runtime/metrics';
import { authenticate } from './authenticate';
import { type Outcome, replyTo } from './outcome';
import { SecretCache } from './secret-cache';
import { secretVariable, SETTINGS_FILE, type SourceSettings } from './settings';
import { defineSource, eventIn, type Source } from './source';
import { EventStore, SEND_TIMEOUT_MS } from './store';

/** Kept free at the end of the function's time, to queue the event and reply. */
const RESERVE_MS = SEND_TIMEOUT_MS + 800;

const logger = new Logger({ serviceName: 'verifier' });
const metrics = new InboxMetrics(requiredEnv(Env.inboxName));

const settingsText = readFileSync(join(requiredEnv('LAMBDA_TASK_ROOT'), SETTINGS_FILE), 'utf8');
const sourcesByPath = new Map(
  (JSON.parse(settingsText) as SourceSettings[]).map((settings) => [settings.path, defineSource(settings)]),
);

const secrets = new SecretCache(new SecretsManagerClient(clientSettings(900)), (error) =>
  logger.warn('using the last good secret', { cause: describeError(error) }),
);
const store = new EventStore({
  table: new InboxTable(new DynamoDBClient(clientSettings(1200, 5)), requiredEnv(Env.table)),
  queue: new IngestQueue(new SQSClient(clientSettings(SEND_TIMEOUT_MS, 2)), requiredEnv(Env.ingestQueue)),
  bucket: requiredEnv(Env.bucket),
  retentionSeconds: Number(requiredEnv(Env.retentionSeconds)),
});

function toRequest({ headers, body = '', isBase64Encoded }: APIGatewayProxyEventV2): WebhookRequest {
  return {
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    body: Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8'),
  };
}

async function verifyAndCommit(source: Source, http: APIGatewayProxyEventV2, signal: AbortSignal): Promise<Outcome> {
  const request = toRequest(http);
  if (request.body.length > source.maxBytes) {
    return { reason: 'too_large', cause: `${request.body.length} bytes; the limit is ${source.maxBytes}.` };
  }
  const secretId = source.secretId ?? http.stageVariables?.[secretVariable(source.name)];
  if (!secretId) throw new Error(`The API's stage has no variable ${secretVariable(source.name)}.`);

  const arrivedAt = http.requestContext.timeEpoch;
  const refusal = await authenticate(source, request, arrivedAt, (maxAgeMs) => secrets.get(secretId, maxAgeMs));
  if (refusal?.reason === 'bad_signature' && !http.isBase64Encoded && http.body?.includes('\uFFFD')) {
    return {
      cause: 'The body may not be UTF-8. Under a text content type, the gateway alters such bytes.',
      ...refusal,
    };
  }
  return refusal ?? store.commit(source, eventIn(source, request), arrivedAt, signal);
}

async function receive(source: Source, http: APIGatewayProxyEventV2, context: Context): Promise<Outcome> {
  try {
    const timeLeft = context.getRemainingTimeInMillis() - RESERVE_MS;
    const outcome = await within(timeLeft, (signal) => verifyAndCommit(source, http, signal));
    return outcome.reason === 'accepted' ? { ...outcome, cause: await store.enqueue(outcome.key) } : outcome;
  } catch (error) {
    return { reason: 'unavailable', cause: describeError(error) };
  }
}

export async function handler(
  http: APIGatewayProxyEventV2,
  context: Context,
): Promise<APIGatewayProxyStructuredResultV2> {
  const source = sourcesByPath.get(http.rawPath.replace(/\/$/, ''));
  const outcome: Outcome = source ? await receive(source, http, context) : { reason: 'unknown_source' };

  const { reason, ...details } = outcome;
  const level = reason === 'unavailable' ? 'error' : 'key' in outcome && !outcome.cause ? 'info' : 'warn';
  logger[level](reason, { source: source?.name, ...details, requestId: http.requestContext.requestId });
  const timing = 'key' in outcome && { timeToAcknowledge: Date.now() - http.requestContext.timeEpoch };
  metrics.emit({ [reason]: 1, ...timing }, source && { source: source.name });
  return replyTo(outcome);
}
