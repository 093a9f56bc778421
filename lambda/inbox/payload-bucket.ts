import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { clientSettings } from '../runtime/aws';
import { sha256 } from './identity';

export function s3Client(): S3Client {
  return new S3Client(clientSettings(2500));
}

/** Stores a body and returns its `payloadRef`. The name is the content's hash, so no write can change an object. */
export async function writeBody(
  client: S3Client,
  bucket: string,
  source: string,
  body: Uint8Array,
  abortSignal?: AbortSignal,
): Promise<string> {
  const Key = `${source}/${sha256(body)}`;
  await client.send(new PutObjectCommand({ Bucket: bucket, Key, Body: body }), { abortSignal });
  return `s3://${bucket}/${Key}`;
}

export async function readBody(client: S3Client, payloadRef: string, abortSignal?: AbortSignal): Promise<Uint8Array> {
  const [, Bucket, Key] = /^s3:\/\/([^/]+)\/(.+)$/.exec(payloadRef) ?? [];
  if (!Key) throw new Error(`${payloadRef} is not an s3:// address.`);
  const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }), { abortSignal });
  const body = (await Body?.transformToByteArray()) ?? new Uint8Array();
  if (!Key.endsWith(sha256(body))) throw new Error(`${payloadRef} does not hold the bytes that were received.`);
  return body;
}
