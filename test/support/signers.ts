// Requests signed by the providers' own packages, so that our signer never vouches for our verifier.
import { randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';

const asText = (body) => (typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
const JSON_TYPE = { 'content-type': 'application/json' };

export const signers = {
  stripe(secret, payload, { age = 0 } = {}) {
    const body = asText(payload);
    const timestamp = Math.floor(Date.now() / 1000) - age;
    const signature = Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp });
    return { body, headers: { ...JSON_TYPE, 'stripe-signature': signature } };
  },

  async github(secret, payload, { id = randomUUID(), type = 'push' } = {}) {
    const { sign } = await import('@octokit/webhooks-methods');
    const body = asText(payload);
    const headers = {
      'x-github-delivery': id,
      'x-github-event': type,
      'x-hub-signature-256': await sign(secret, body),
    };
    return { body, headers: { ...JSON_TYPE, ...headers } };
  },

  standard(secret, payload, { id = `msg_${randomUUID()}`, age = 0, family = 'webhook' } = {}) {
    const body = asText(payload);
    const seconds = Math.floor(Date.now() / 1000) - age;
    const headers = {
      [`${family}-id`]: id,
      [`${family}-timestamp`]: String(seconds),
      [`${family}-signature`]: new Webhook(secret).sign(id, new Date(seconds * 1000), body),
    };
    return { body, headers: { ...JSON_TYPE, ...headers } };
  },
};
