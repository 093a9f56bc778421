import { Logger } from '@aws-lambda-powertools/logger';
import { subscriber } from 'cdk-webhook-inbox/subscriber';
import { type InvoicePayload, readInvoiceEvent } from '../shared/invoice-event';
import { Books } from './books';
import { type InvoiceState, isBehind, ledgerEntryOf, stateInEvent, stateOf } from './invoice-state';
import { type Lookup, StripeApi } from './stripe-api';

const logger = new Logger({ serviceName: 'billing' });
const { STRIPE_API_KEY_SECRET, STRIPE_API_URL } = process.env;
const stripe = STRIPE_API_KEY_SECRET ? new StripeApi(STRIPE_API_KEY_SECRET, STRIPE_API_URL) : undefined;

interface Update {
  readonly state: InvoiceState;
  readonly stored: boolean;
  /** Why the event's copy was used although there is an API key. */
  readonly cause?: string;
}

async function fromEvent(books: Books, state: InvoiceState, cause?: string): Promise<Update> {
  return { state, stored: await books.advance(state), cause };
}

/** Reads, fetches, then writes only if nobody wrote in between. So a slow answer never replaces a newer one. */
async function fromStripe(books: Books, lookUp: () => Promise<Lookup>, inEvent: () => InvoiceState): Promise<Update> {
  for (;;) {
    const previous = await books.read();
    const found = await lookUp();
    if (!found.invoice) return fromEvent(books, inEvent(), found.cause);
    const state = stateOf(found.invoice);
    if (previous && isBehind(state, previous)) return { state, stored: false };
    if (await books.replace(previous, state)) return { state, stored: true };
  }
}

export const handler = subscriber<InvoicePayload>(async (webhook) => {
  const { key, type, signal } = webhook;
  if (type === 'invoice.upcoming') {
    logger.info('ignored', { key, cause: 'An upcoming invoice does not exist yet.' });
    return;
  }
  const { identity, invoice } = readInvoiceEvent(webhook);
  const books = new Books(identity, signal);
  const inEvent = (): InvoiceState => stateInEvent(type, invoice);

  const { state, stored, cause } =
    stripe && type !== 'invoice.deleted'
      ? await fromStripe(books, () => stripe.lookUp(identity, signal), inEvent)
      : await fromEvent(books, inEvent());
  // Tried even if the state was stored already: an earlier run may have died between the two writes.
  const booked = state.status === 'paid' && (await books.book(ledgerEntryOf(state)));

  const outcome = booked ? 'booked' : stored ? 'recorded' : 'unchanged';
  logger[cause ? 'warn' : 'info'](outcome, {
    key,
    invoice: identity.invoiceId,
    status: state.status,
    cause: cause && `${cause} The event's copy was used.`,
  });
});
