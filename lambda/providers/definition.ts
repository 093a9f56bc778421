import type { Field, IdRule } from './fields';

export type Headers = Readonly<Record<string, string | undefined>>;

export interface WebhookRequest {
  /** Names are in lower case. */
  readonly headers: Headers;
  readonly body: Buffer;
}

/** What a request says about itself, not yet believed. */
export interface Claim {
  /** The signed time in epoch milliseconds, where the scheme has one. NaN if it is unreadable. */
  readonly signedAt?: number;
  isProvenBy(secret: string): boolean;
}

export interface Scheme {
  /** The headers that carry the proof. They are never stored. */
  readonly credentialHeaders: readonly string[];
  /** Undefined if the request has no signature. */
  claimOf(request: WebhookRequest): Claim | undefined;
  /** Why this scheme cannot use the secret, if it cannot. Must not quote it. */
  faultIn(secret: string): string | undefined;
  sign(request: WebhookRequest, secret: string): WebhookRequest;
}

export interface ProviderDefinition {
  readonly scheme: Scheme;
  /** How far the signed time may lie in the past. Absent where the provider signs no time. */
  readonly toleranceSeconds?: number;
  readonly id: IdRule;
  /** The values found are joined with dots. */
  readonly type: readonly Field[];
  /** The headers that subscribers get. */
  readonly headers: readonly string[];
  /** The provider can send its JSON as the `payload` field of a form. */
  readonly jsonInForm?: boolean;
  /** A made-up event for `webhook-inbox send`. `unique` differs on each call. */
  sample(unique: string): { readonly headers?: Headers; readonly body: unknown };
}

/** A provider as JSON, the form in which it reaches the verifier and the command line. */
export interface ProviderSettings {
  readonly name: string;
  readonly options?: object;
}

export const DEFAULT_TOLERANCE_SECONDS = 300;
