// The fixtures were captured from a run of the first release. Never capture them again: users hold data like them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { addRecorder, synthInbox } from '../support/apps';
import { folderOf, runCommand } from '../support/command-line';
import { ROOT } from '../support/folders';
import { useRun } from '../support/run';

const run = useRun(() =>
  synthInbox((inbox) => {
    addRecorder(inbox, 'books');
    // These two match nothing on the bus, so they get only what a test puts on their queues.
    addRecorder(inbox, 'queued', { types: ['none'] });
    addRecorder(inbox, 'finished', { types: ['none'] });
  }),
);

const bucket = () => run.resource('AWS::S3::Bucket', /Bucket/).name;
const bytesOf = (file) => readFileSync(join(ROOT, 'test/fixtures/format-1', file));
const textOf = (file) => String(bytesOf(file)).replace(/(?<=s3:\/\/)[^/]+/, bucket());
const command = (...args) => runCommand([...args, '--local'], { cwd: folderOf(run) });

/** Stores an item as it was captured, but not yet expired. */
function putItem(table, file) {
  const item = JSON.parse(textOf(file), (name, value) => (name === 'B' ? Buffer.from(value, 'base64') : value));
  const Item = { ...item, expiresAt: { N: String(Math.ceil(Date.now() / 1000) + 86_400) } };
  const TableName = run.resource('AWS::DynamoDB::Table', table).name;
  return run.inbox.clients.dynamodb.send(new PutItemCommand({ TableName, Item }));
}

async function enqueue(queue, MessageBody) {
  const QueueUrl = run.resource('AWS::SQS::Queue', queue).ref;
  await run.inbox.clients.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
  await run.idle();
}

const EVENTS = [
  { name: 'inline', id: 'evt_inline', receivedAt: '2026-12-31T05:35:17.417Z', order: '1152921506151679042' },
  {
    name: 'by-reference',
    id: 'evt_reference',
    receivedAt: '2026-12-31T05:35:17.969Z',
    order: '123456789012345678901234567890',
  },
];

beforeAll(async () => {
  const [, Key] = /s3:\/\/[^/]+\/([^"]+)/.exec(textOf('by-reference.row.json'));
  await run.inbox.clients.s3.send(new PutObjectCommand({ Bucket: bucket(), Key, Body: bytesOf('by-reference.body') }));
  for (const { name } of EVENTS) await putItem(/Inbox\/Table/, `${name}.row.json`);
  for (const { name } of EVENTS) await enqueue(/Ingest\/Queue$/, textOf(`${name}.ingest-message.json`));
});

describe.each(EVENTS)('the $name event', ({ name, id, receivedAt, order }) => {
  const key = `stripe/${id}`;
  const fields = { key, id, receivedAt, source: 'stripe', provider: 'stripe', type: 'invoice.paid' };
  const headers = { 'content-type': 'application/json' };
  const webhook = { ...fields, headers, payload: { id, payer: 'Zoë', order } };

  test('goes from its row and ingest message to a handler', async () => {
    expect(run.handled('books', key)).toMatchObject([webhook]);
    // The sweeper alone would have brought it there too, with the message left unread.
    expect(await run.queueDepth(/Ingest\/Queue$/)).toBe(0);
  });

  test('goes from its bus event to a handler', async () => {
    await enqueue(/queued\/Queue$/, textOf(`${name}.bus-event.json`));
    expect(run.handled('queued', key)).toMatchObject([webhook]);
  });

  test('is listed, shown and read back', async () => {
    const [show, body] = await Promise.all([command('events', 'show', key, '--json'), command('events', 'body', key)]);
    expect(show.rows).toMatchObject([{ ...fields, headers, state: 'published' }]);
    expect(body.bytes).toEqual(bytesOf(`${name}.body`));
    expect(await run.events()).toContainEqual(expect.objectContaining(fields));
  });

  test("is recognised in the provider's retry", async () => {
    expect((await run.send('stripe', String(bytesOf(`${name}.body`)))).body).toEqual({ status: 'duplicate', key });
  });
});

test('receipts are shown, and stop both the event and another that reports the same change', async () => {
  for (const file of ['event.receipt.json', 'change.receipt.json']) await putItem(/finished\/Receipts/, file);
  const message = textOf('inline.bus-event.json');
  await enqueue(/finished\/Queue$/, message);
  await enqueue(/finished\/Queue$/, message.replaceAll('evt_inline', 'evt_twin'));

  expect(run.handled('finished')).toEqual([]);
  expect(await run.queueDepth(/finished\/Queue$/)).toBe(0);
  const { rows } = await command('events', 'show', 'stripe/evt_inline', '--json');
  expect(rows[0].deliveries).toContainEqual({
    subscription: 'finished',
    state: 'done',
    attempts: 1,
    updatedAt: '2026-12-31T05:35:17.937Z',
  });
});
