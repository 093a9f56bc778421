import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { timeoutAfter } from '../shared/aws';
import type { Invoice, InvoiceIdentity } from '../shared/invoice-event';

const KEY_CACHE_MS = 60_000;
const REQUEST_TIMEOUT_MS = 5_000;

/** The invoice, or why this key will never get it. */
export type Lookup = { readonly invoice: Invoice } | { readonly invoice?: undefined; readonly cause: string };

/** Reads invoices from Stripe. Its errors quote neither the key nor a reply, which can hold part of the key. */
export class StripeApi {
  private readonly secrets = new SecretsManagerClient({ requestHandler: timeoutAfter(2000) });
  private cached?: { readonly key: string; readonly until: number };

  constructor(
    private readonly secretName: string,
    private readonly url = 'https://api.stripe.com',
  ) {}

  /** Throws where another try may help. */
  async lookUp({ invoiceId, mode, account }: InvoiceIdentity, signal: AbortSignal): Promise<Lookup> {
    const key = await this.key(signal);
    if (key.split('_')[1] !== mode) return { cause: `The API key is not for ${mode} mode.` };

    const headers = { authorization: `Bearer ${key}`, ...(account && { 'stripe-account': account }) };
    const { status, body } = await this.get(`/v1/invoices/${invoiceId}`, headers, signal);
    if (status === 404) return { cause: "Stripe has no such invoice: it was deleted, or is another account's." };
    if (status === 401 || status === 403) {
      this.cached = undefined;
      throw new Error(`Stripe answered ${status}. Check that the key in ${this.secretName} may read this invoice.`);
    }
    if (status !== 200) throw new Error(`Stripe answered ${status} for the invoice ${invoiceId}.`);
    const invoice = body as Invoice | undefined;
    if (invoice?.id !== invoiceId) throw new Error(`Stripe's answer is not the invoice ${invoiceId}.`);
    return { invoice };
  }

  private async get(
    path: string,
    headers: Record<string, string>,
    deadline: AbortSignal,
  ): Promise<{ status: number; body: unknown }> {
    const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const signal = AbortSignal.any([deadline, timeout]);
    try {
      const response = await fetch(new URL(path, this.url), { headers, signal, redirect: 'manual' });
      const body: unknown = await response.json().catch(() => signal.throwIfAborted());
      return { status: response.status, body };
    } catch (cause) {
      const late = timeout.aborted || deadline.aborted;
      throw new Error(late ? 'Stripe did not answer in time.' : `Stripe could not be reached at ${this.url}.`, {
        cause,
      });
    }
  }

  private async key(abortSignal: AbortSignal): Promise<string> {
    if (this.cached && Date.now() < this.cached.until) return this.cached.key;
    const secret = await this.secrets.send(new GetSecretValueCommand({ SecretId: this.secretName }), { abortSignal });
    const key = secret.SecretString?.trim() ?? '';
    if (!/^[rs]k_(live|test)_\w+$/.test(key)) {
      throw new Error(`The secret ${this.secretName} must hold only a Stripe API key, starting with rk_ or sk_.`);
    }
    this.cached = { key, until: Date.now() + KEY_CACHE_MS };
    return key;
  }
}
