import { spanAt } from './json-text';

/** How a body's bytes become a payload. `form-json` is a form whose `payload` field holds JSON. */
export type PayloadFormat = 'json' | 'form' | 'form-json' | 'bytes';

export interface Payload {
  readonly format: PayloadFormat;
  /** The payload as JSON text; undefined for `bytes`. */
  readonly text?: string;
  /** The parsed text. Its numbers may be rounded: read them with `fieldOf`. */
  readonly value?: unknown;
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

function formFields(text: string): Map<string, string[]> {
  if (!/^[^=&]+=/.test(text)) throw new SyntaxError('Not a form');
  // URLSearchParams would replace escapes that are not UTF-8; this throws instead.
  decodeURIComponent(text.replace(/%(?![0-9a-f]{2})/gi, '%25'));
  const fields = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(`?${text}`)) {
    if (fields.has(name)) fields.get(name)?.push(value);
    else fields.set(name, [value]);
  }
  return fields;
}

/** The JSON text of a body whose format is known. Throws if the body is not in that format. */
export function payloadText(body: Uint8Array, format: PayloadFormat): string | undefined {
  if (format === 'bytes') return undefined;
  const text = utf8.decode(body);
  if (format === 'json') return text;
  const fields = formFields(text);
  if (format === 'form-json') return fields.get('payload')?.[0] ?? '';
  return JSON.stringify(
    Object.fromEntries([...fields].map(([name, values]) => [name, values.length === 1 ? values[0] : values])),
  );
}

/** JSON is tried whatever the content type says, since that header is unsigned and often wrong. */
export function readPayload(body: Uint8Array, contentType = '', jsonInForm = false): Payload {
  const formats: PayloadFormat[] = ['json'];
  if (jsonInForm) formats.push('form-json');
  if (/^\s*application\/x-www-form-urlencoded/i.test(contentType)) formats.push('form');
  for (const format of formats) {
    try {
      const text = payloadText(body, format) ?? '';
      return { format, text, value: JSON.parse(text) };
    } catch {
      // Not this format. The parser's error is dropped because it quotes the body.
    }
  }
  return { format: 'bytes' };
}

/** The string, number or boolean at a dotted path, as text. A number keeps its digits as they were sent. */
export function fieldOf({ text = '', value }: Payload, path: string): string | undefined {
  const steps = path.split('.');
  const found = steps.reduce<unknown>(
    (parent, step) =>
      typeof parent === 'object' && parent !== null && Object.hasOwn(parent, step)
        ? (parent as Record<string, unknown>)[step]
        : undefined,
    value,
  );
  if (typeof found === 'string' || typeof found === 'boolean') return String(found);
  const span = typeof found === 'number' ? spanAt(text, steps) : undefined;
  return span && text.slice(span.start, span.end);
}
