import { randomBytes, randomUUID } from 'node:crypto';
import { withJson } from '../../lambda/inbox/json-text';
import { FORM_TYPE, formFields, type Payload, readPayload } from '../../lambda/inbox/payload';
import { itemsAt } from '../../lambda/providers/batch';
import { forEvent, type WebhookRequest } from '../../lambda/providers/definition';
import { type Field, readField } from '../../lambda/providers/fields';
import type { Source } from '../../lambda/verifier/source';
import { UserError } from '../../lambda/runtime/user-error';

export interface TestEvent {
  /** A sample of the provider's by default. */
  readonly body?: Buffer;
  readonly type?: string;
  readonly id?: string;
  /** Send a body that is neither JSON nor a form. */
  readonly raw?: boolean;
}

function withFormField(body: Buffer, name: string, value: string): Buffer {
  const fields = Object.entries({ ...formFields(new TextDecoder().decode(body)), [name]: value });
  const pairs = fields.flatMap(([field, values]) => [values].flat().map((item): [string, string] => [field, item]));
  return Buffer.from(new URLSearchParams(pairs).toString());
}

const payloadOf = (source: Source, { body, headers }: WebhookRequest): Payload =>
  readPayload(body, headers['content-type'], source.jsonInForm);

const firstItemPath = ({ batchAt }: Source, text: string): string[] =>
  batchAt && itemsAt(text, batchAt)?.length ? [...batchAt, '0'] : [];

/** The payload of the first event, which is the one that `--id` and `--type` change. */
function firstEvent(source: Source, request: WebhookRequest): Payload {
  const payload = payloadOf(source, request);
  const [item] = (payload.text && source.batchAt && itemsAt(payload.text, source.batchAt)) || [];
  return item === undefined ? payload : readPayload(Buffer.from(item));
}

function withField(source: Source, request: WebhookRequest, field: Field, value: string): WebhookRequest {
  if ('fixed' in field) {
    if (field.fixed === value) return request;
    throw new UserError(`The type of such an event has ${field.fixed} where you put ${value}.`);
  }
  const [name = ''] = ['header' in field ? field.header : field.body].flat();
  if ('header' in field) {
    // HTTP drops the space around a header's value, after it has been signed.
    if (!/^[ -~]*$/.test(value) || value !== value.trim()) {
      throw new UserError(`${value} goes into the header ${name}, so it must be plain ASCII with no space around it.`);
    }
    return { ...request, headers: { ...request.headers, [name]: value } };
  }
  const { format, text = '' } = payloadOf(source, request);
  if (format === 'bytes') throw new UserError(`${name} cannot be set: the body is neither JSON nor a form.`);
  if (format === 'form') return { ...request, body: withFormField(request.body, name, value) };
  const json = withJson(text, [...firstItemPath(source, text), ...name.split('.')], JSON.stringify(value));
  return { ...request, body: format === 'json' ? Buffer.from(json) : withFormField(request.body, 'payload', json) };
}

/** Spreads a dotted type over the fields that hold it. The last field takes what is left. */
function withType(source: Source, request: WebhookRequest, type: string): WebhookRequest {
  const fields = forEvent(source.type, firstEvent(source, request), request);
  const parts = type.split('.');
  const values = [...parts.splice(0, fields.length - 1), parts.join('.')];
  return fields.reduce((draft, field, n) => (values[n] ? withField(source, draft, field, values[n]) : draft), request);
}

function contentTypeOf(body: Buffer, raw = false): string {
  const { format } = readPayload(body, /^[\w.%+[\]-]+=\S*$/.test(body.toString().trim()) ? FORM_TYPE : undefined);
  if (format !== 'bytes') return format === 'json' ? 'application/json' : FORM_TYPE;
  if (raw) return 'application/octet-stream';
  let cause: string;
  try {
    cause = String(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body)));
  } catch (error) {
    cause = (error as Error).message;
  }
  throw new UserError(`The file is not JSON in UTF-8 (${cause}). To send it as it is, add --raw.`);
}

/** An unsigned request, as the source's provider would make it. */
export function draftRequest(source: Source, url: string, { body: given, type, id, raw }: TestEvent): WebhookRequest {
  // Made from the ID, so that even a provider with no IDs sees two such samples as one event.
  const sample = source.sample(id ?? `test_${randomBytes(8).toString('hex')}`);
  const body =
    given ?? Buffer.from(sample.form ? new URLSearchParams(sample.form).toString() : JSON.stringify(sample.body));
  const headers = { ...sample.headers, 'content-type': contentTypeOf(body, raw) };
  let request: WebhookRequest = { method: 'POST', url, headers, body };
  if (type !== undefined) request = withType(source, request, type);

  const rule = forEvent(source.id, firstEvent(source, request), request);
  const idFields = typeof rule === 'string' || 'content' in rule ? [] : rule;
  if (id !== undefined && idFields[0]) request = withField(source, request, idFields[0], id);
  else if (id !== undefined && given)
    throw new UserError(`Such an event of ${source.name} has no ID, so --id cannot be used.`);
  // A file is sent as it is, so only headers are made up for it.
  for (const field of idFields.filter((candidate) => 'header' in candidate || !given)) {
    const present = readField(field, request.headers, firstEvent(source, request));
    if (present === undefined) request = withField(source, request, field, randomUUID());
  }
  return request;
}
