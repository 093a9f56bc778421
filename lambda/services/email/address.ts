import { domainToASCII } from 'node:url';
import { textOf } from '../shared/invoice-event';

const ONE_ADDRESS = /^([\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*)@([\p{L}\p{M}\p{N}.-]+)$/u;
const DOMAIN = /^([a-z\d]([a-z\d-]{0,61}[a-z\d])?\.)+[a-z][a-z\d-]{0,61}[a-z\d]$/;

/** One bare address in the ASCII form that SES takes, or undefined. */
export function usableAddress(given: unknown): string | undefined {
  const [, name, typedDomain = ''] = ONE_ADDRESS.exec(textOf(given)?.trim() ?? '') ?? [];
  const domain = domainToASCII(typedDomain);
  const address = `${name}@${domain}`;
  return name && name.length <= 64 && address.length <= 254 && DOMAIN.test(domain) ? address : undefined;
}
