import { randomBytes, randomUUID } from 'node:crypto';
import { children, type Span, spanAt } from '../../lambda/inbox/json-text';
import { FORM_TYPE, formFields, type Payload, readPayload } from '../../lambda/inbox/payload';
import type { WebhookRequest } from '../../lambda/providers/definition';
import { type Field, readField } from '../../lambda/providers/fields';
import type { Source } from '../../lambda/verifier/source';
import { UserError } from './user-error';

export interface TestEvent {
  /** A sample of the provider's by default. */
  readonly body?: Buffer;
  readonly type?: string;
  readonly id?: string;
  /** Send a body that is neither JSON nor a form. */
  readonly raw?: boolean;
}

/** Sets a string in JSON text and leaves every other byte, big numbers included, as it was. */
function withString(text: string, path: readonly string[], value: string): string {
  let depth = path.length;
  let span: Span | undefined;
  while (!(span = spanAt(text, path.slice(0, depth)))) depth--;
  const missing = JSON.stringify(path.slice(depth).reduceRight<unknown>((inner, name) => ({ [name]: inner }), value));
  if (depth === path.length) return text.slice(0, span.start) + missing + text.slice(span.end);
  if (text[span.start] !== '{') throw new UserError(`${path.join('.')} cannot be set: the body has no object there.`);
  const comma = children(text, span).next().done ? '' : ',';
  return text.slice(0, span.start) + missing.slice(0, -1) + comma + text.slice(span.start + 1);
}

function withFormField(body: Buffer, name: string, value: string): Buffer {
  const fields = Object.entries({ ...formFields(new TextDecoder().decode(body)), [name]: value });
  const pairs = fields.flatMap(([field, values]) => [values].flat().map((item): [string, string] => [field, item]));
  return Buffer.from(new URLSearchParams(pairs).toString());
}

const payloadOf = (source: Source, { body, headers }: WebhookRequest): Payload =>
  readPayload(body, headers['content-type'], source.jsonInForm);

function withField(source: Source, request: WebhookRequest, field: Field, value: string): WebhookRequest {
  if ('fixed' in field) throw new UserError(`This source's events always have the type ${field.fixed}.`);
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
  const json = withString(text, name.split('.'), value);
  return { ...request, body: format === 'json' ? Buffer.from(json) : withFormField(request.body, 'payload', json) };
}

/** Spreads a dotted type over the fields that hold it. The last field takes what is left. */
function withType(source: Source, request: WebhookRequest, type: string): WebhookRequest {
  const fields = source.type;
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
export function draftRequest(source: Source, { body: given, type, id, raw }: TestEvent): WebhookRequest {
  const sample = source.sample(`test_${randomBytes(8).toString('hex')}`);
  const body = given ?? Buffer.from(JSON.stringify(sample.body));
  let request: WebhookRequest = { body, headers: { ...sample.headers, 'content-type': contentTypeOf(body, raw) } };
  if (type !== undefined) request = withType(source, request, type);

  const idFields = typeof source.id === 'string' ? [] : source.id;
  if (id !== undefined) {
    if (!idFields[0]) throw new UserError(`The events of ${source.name} carry no ID, so --id cannot be used.`);
    request = withField(source, request, idFields[0], id);
  }
  // A file is sent as it is, so only headers are made up for it.
  for (const field of idFields.filter((candidate) => 'header' in candidate || !given)) {
    const present = readField(field, request.headers, payloadOf(source, request));
    if (present === undefined) request = withField(source, request, field, randomUUID());
  }
  return request;
}
