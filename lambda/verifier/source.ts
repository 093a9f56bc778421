import { withoutForbiddenCharacters } from '../inbox/bus-limits';
import { eventType, identifyAsNew, identifyByContent, identifyById, type Identity, joinId } from '../inbox/identity';
import { FORM_TYPE, type Payload, readPayload } from '../inbox/payload';
import { defineProvider } from '../providers';
import type { Headers, ProviderDefinition, WebhookRequest } from '../providers/definition';
import { headerValue, readField } from '../providers/fields';
import type { SourceSettings } from './settings';

/** A source's settings together with its provider's definition, after the source's overrides. */
export type Source = Omit<SourceSettings, keyof ProviderDefinition> & ProviderDefinition;

export interface ReceivedEvent extends Identity {
  readonly type: string;
  readonly headers: Record<string, string>;
  readonly body: Buffer;
  readonly payload: Payload;
}

export function defineSource(settings: SourceSettings): Source {
  const definition = defineProvider(settings.provider);
  return {
    ...settings,
    ...definition,
    id: settings.id ?? definition.id,
    toleranceSeconds: settings.toleranceSeconds ?? definition.toleranceSeconds,
    headers: ['content-type', ...definition.headers, ...(settings.headers ?? [])],
  };
}

function listedHeaders(source: Source, headers: Headers): Record<string, string> {
  return Object.fromEntries(
    source.headers.flatMap((name) => {
      const value = headerValue(headers, name);
      return value === undefined ? [] : [[name, withoutForbiddenCharacters(value)]];
    }),
  );
}

function identify(source: Source, type: string, { headers, body }: WebhookRequest, payload: Payload): Identity {
  if (source.id === 'content') return identifyByContent(source.name, type, body);
  // The content type is unsigned. A form that is sent again under another one is still a repeat.
  const fields = payload.format === 'bytes' ? readPayload(body, FORM_TYPE) : payload;
  const parts = source.id === 'none' ? [] : source.id.map((field) => readField(field, headers, fields) ?? '');
  // With any part missing, what is left may be shared with another event.
  const complete = parts.length > 0 && parts.every((part) => part.trim() !== '');
  return complete ? identifyById(source.name, joinId(parts)) : identifyAsNew(source.name);
}

/** The event in an authentic request. */
export function eventIn(source: Source, request: WebhookRequest): ReceivedEvent {
  const { headers, body } = request;
  const payload = readPayload(body, headers['content-type'], source.jsonInForm);
  const typeParts = source.type.map((field) => readField(field, headers, payload));
  const type = eventType(typeParts.filter(Boolean).join('.'));
  return { ...identify(source, type, request, payload), type, headers: listedHeaders(source, headers), body, payload };
}
