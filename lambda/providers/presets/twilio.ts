import { fieldOf, type Payload } from '../../inbox/payload';
import { type ProviderDefinition, textReply } from '../definition';
import type { Field } from '../fields';
import { twilioScheme } from '../schemes/twilio';

const TOKEN = 'i-twilio-idempotency-token';
const MESSAGE_STATUS = ['MessageStatus', 'SmsStatus'];
const FINAL_CALL_STATUSES = ['completed', 'busy', 'failed', 'no-answer', 'canceled'];

const has = (payload: Payload, ...names: string[]): boolean => names.some((name) => fieldOf(payload, name));

function typeOf(payload: Payload): Field[] {
  if (has(payload, ...MESSAGE_STATUS)) return [{ fixed: 'message' }, { body: MESSAGE_STATUS }];
  if (has(payload, 'RecordingStatus')) return [{ fixed: 'recording' }, { body: 'RecordingStatus' }];
  return has(payload, 'CallStatus')
    ? [{ fixed: 'call' }, { body: 'CallStatus' }]
    : [{ body: ['EventType', 'StatusCallbackEvent'] }];
}

export const twilio = (): ProviderDefinition => ({
  scheme: twilioScheme(),
  signsUrl: true,
  secretForm: /^[0-9a-z]{32}$/i,
  id(payload, { headers }) {
    // A SID alone repeats for every status.
    if (has(payload, 'MessageSid') && has(payload, ...MESSAGE_STATUS))
      return [{ body: 'MessageSid' }, { body: MESSAGE_STATUS }];
    if (headers[TOKEN]) return [{ header: TOKEN }];
    // During a call, two presses of one key look alike. Only a time or the call's end tells an event apart.
    const ended = FINAL_CALL_STATUSES.includes(fieldOf(payload, 'CallStatus') ?? '');
    return ended || has(payload, 'Timestamp') ? 'content' : 'none';
  },
  type: typeOf,
  headers: [TOKEN],
  methods: ['GET'],
  reply: textReply('<?xml version="1.0" encoding="UTF-8"?><Response></Response>', 'text/xml'),
  sample: (unique) => ({
    form: { MessageSid: `SM${unique}`, MessageStatus: 'delivered', AccountSid: 'ACsample', To: '+15005550006' },
  }),
});
