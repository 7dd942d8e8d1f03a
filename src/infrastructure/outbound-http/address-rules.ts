import ipaddr from 'ipaddr.js';

type Network = ReturnType<typeof ipaddr.parseCIDR>;

/** Destinations that are allowed although they are not public. */
export interface AllowList {
  hosts: Set<string>;
  networks: Network[];
}

/** The only IPv6 block that is routed on the internet. */
const GLOBAL_IPV6_NETWORK = ipaddr.parseCIDR('2000::/3');
const HOST_NAME_PATTERN = /^(?![\d.]+$)[\w-]+(\.[\w-]+)*$/;

/**
 * Parses hosts, IP addresses and CIDR blocks that are separated by commas or whitespace.
 *
 * @throws Error for an entry that is none of these.
 */
export function parseAllowList(text: string): AllowList {
  const allowList: AllowList = { hosts: new Set(), networks: [] };
  const entries = text.toLowerCase().match(/[^\s,]+/g) ?? [];
  for (const entry of entries) {
    if (ipaddr.isValidCIDR(entry)) {
      allowList.networks.push(ipaddr.parseCIDR(entry));
    } else if (ipaddr.IPv4.isValidFourPartDecimal(entry) || ipaddr.IPv6.isValid(entry)) {
      const address = ipaddr.process(entry);
      allowList.networks.push([address, address.kind() === 'ipv4' ? 32 : 128]);
    } else if (HOST_NAME_PATTERN.test(entry)) {
      allowList.hosts.add(entry);
    } else {
      throw new Error(`${JSON.stringify(entry)} is not a host, an address or a CIDR`);
    }
  }
  return allowList;
}

/** Whether `address` is public, or it or the `host` that resolved to it is in `allowList`. */
export function isAddressAllowed(host: string, address: string, allowList: AllowList): boolean {
  if (allowList.hosts.has(host)) return true;
  const ip = ipaddr.process(address);
  const isInNetwork = (network: Network) => network[0].kind() === ip.kind() && ip.match(network);
  const isPublic =
    ip.range() === 'unicast' && (ip.kind() === 'ipv4' || isInNetwork(GLOBAL_IPV6_NETWORK));
  return isPublic || allowList.networks.some(isInNetwork);
}
