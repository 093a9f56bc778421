import { BlockList, isIP } from 'node:net';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** True for an address, or a range such as `10.0.0.0/8`. */
export function isRange(range: string): boolean {
  const [, network = '', bits = '0'] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  return isIP(network) !== 0 && Number(bits) <= (isIP(network) === 6 ? 128 : 32);
}

export function inRange(range: string): (address: string) => boolean {
  const [network = '', bits] = range.split('/');
  const list = new BlockList();
  if (bits === undefined) list.addAddress(network, familyOf(network));
  else list.addSubnet(network, Number(bits), familyOf(network));
  return (address) => isIP(address) !== 0 && list.check(address, familyOf(address));
}
