import { SendEmailCommand, SESv2Client } from '@aws-sdk/client-sesv2';
import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { documents, tableName, timeoutAfter } from '../shared/aws';
import type { Message } from './message';

const KEEP_SECONDS = 35 * 24 * 60 * 60;

// SES has no idempotency key. The SDK's own retry after a lost reply would send a second mail, and leave no trace.
const ses = new SESv2Client({ maxAttempts: 1, requestHandler: timeoutAfter(8000) });

const utf8 = (Data: string): { Data: string; Charset: string } => ({ Data, Charset: 'UTF-8' });

/** Returns SES's ID for the message. */
export async function send(
  from: string,
  to: string,
  { subject, text, html }: Message,
  abortSignal: AbortSignal,
): Promise<string | undefined> {
  const request = new SendEmailCommand({
    FromEmailAddress: from,
    Destination: { ToAddresses: [to] },
    Content: { Simple: { Subject: utf8(subject), Body: { Text: utf8(text), Html: utf8(html) } } },
  });
  try {
    return (await ses.send(request, { abortSignal })).MessageId;
  } catch (cause) {
    // SES quotes addresses in its errors, and the kit logs what is thrown.
    const { name, message } = cause as Error;
    throw new Error(`SES failed with ${name}: ${message.replace(/\S*@\S*/g, '(an address)')}`, { cause });
  }
}

export async function store(key: string, to: string, message: Message, abortSignal: AbortSignal): Promise<void> {
  const Item = { key, to, ...message, expiresAt: Math.ceil(Date.now() / 1000) + KEEP_SECONDS };
  await documents.send(new PutCommand({ TableName: tableName(), Item }), { abortSignal });
}
