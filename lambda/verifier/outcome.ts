import type { APIGatewayProxyStructuredResultV2 } from 'aws-lambda';

const REFUSAL_STATUS = {
  stale_timestamp: 400,
  missing_signature: 401,
  bad_signature: 401,
  unknown_source: 404,
  too_large: 413,
  unavailable: 503,
} as const;

export interface Refusal {
  readonly reason: keyof typeof REFUSAL_STATUS;
  /** For the log only: a stranger learns nothing from the reply. */
  readonly cause?: string;
}

export interface Stored {
  readonly reason: 'accepted' | 'duplicate';
  readonly key: string;
  readonly type: string;
  /** What went wrong after the event was safe. */
  readonly cause?: string;
}

export type Outcome = Stored | Refusal;

export function replyTo(outcome: Outcome): APIGatewayProxyStructuredResultV2 {
  const [statusCode, body] =
    'key' in outcome
      ? [200, { status: outcome.reason, key: outcome.key }]
      : [REFUSAL_STATUS[outcome.reason], { error: outcome.reason }];
  return { statusCode, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}
