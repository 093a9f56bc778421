import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';

/** The SDK sets no timeout, and only warns about one unless told to throw. */
export const timeoutAfter = (ms: number): { requestTimeout: number; throwOnRequestTimeout: true } => ({
  requestTimeout: ms,
  throwOnRequestTimeout: true,
});

export const documents = DynamoDBDocumentClient.from(new DynamoDBClient({ requestHandler: timeoutAfter(3000) }), {
  marshallOptions: { removeUndefinedValues: true },
});

/** The service's own table. */
export function tableName(): string {
  const name = process.env.TABLE_NAME;
  if (!name) throw new Error('The environment variable TABLE_NAME is not set.');
  return name;
}
