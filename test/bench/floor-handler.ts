// The least that any verifier could do: the same check and two calls, unsigned, with node:http alone.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { request } from 'node:http';

function call(target, input) {
  return new Promise((resolve, reject) => {
    const headers = { 'x-amz-target': target, 'content-type': 'application/x-amz-json-1.0' };
    request(process.env.AWS_ENDPOINT_URL, { method: 'POST', headers }, (response) =>
      response.resume().on('end', resolve),
    )
      .on('error', reject)
      .end(JSON.stringify(input));
  });
}

export async function handler({ body, headers }) {
  const [, time, signature] = /^t=(\d+),v1=([0-9a-f]{64})$/.exec(headers['stripe-signature']) ?? [];
  const expected = createHmac('sha256', process.env.FLOOR_SECRET).update(`${time}.${body}`).digest();
  if (!signature || !timingSafeEqual(expected, Buffer.from(signature, 'hex'))) return { statusCode: 401 };
  const { id } = JSON.parse(body);
  await call('DynamoDB_20120810.PutItem', { Item: { key: { S: id }, body: { S: body } } });
  await call('AmazonSQS.SendMessage', { MessageBody: id });
  return { statusCode: 200 };
}
