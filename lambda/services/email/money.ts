// Stripe's units, from https://docs.stripe.com/currencies. They differ from ISO 4217's and from Intl's.
const NO_DECIMALS = 'bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf'.split(' ');
const THREE_DECIMALS = 'bhd jod kwd omr tnd'.split(' ');
/** These have no fractions, but Stripe counts them in hundredths. HUF and TWD are special only in payouts. */
const WHOLE_IN_HUNDREDTHS = ['isk', 'ugx'];

/** Writes one of Stripe's amounts for a person. `currency` is in lower case. */
export function formatAmount(amount: number, currency: string): string {
  const decimals = NO_DECIMALS.includes(currency) ? 0 : THREE_DECIMALS.includes(currency) ? 3 : 2;
  return new Intl.NumberFormat('en-US', {
    style: 'currency',
    currency,
    minimumFractionDigits: WHOLE_IN_HUNDREDTHS.includes(currency) ? 0 : decimals,
    maximumFractionDigits: decimals,
  }).format(amount / 10 ** decimals);
}
