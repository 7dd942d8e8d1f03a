import { isAddressAllowed, parseAllowList } from './address-rules.js';

describe('isAddressAllowed', () => {
  const emptyAllowList = parseAllowList('');
  const allowList = parseAllowList('Hooks.Internal, 10.0.0.0/24,192.168.1.1 ,fd00::/8,');

  test.each([
    ...['127.0.0.1', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.169.254'],
    ...['100.64.0.1', '198.18.0.1', '224.0.0.1', '255.255.255.255'],
    ...['::', '::1', 'fe80::1', 'fd00:ec2::254', 'fec0::1', 'ff02::1', '::ffff:10.0.0.1'],
    ...['::7f00:1', '64:ff9b::a00:1', '2002:a00:1::'],
  ])('rejects the non-public address %s by default', (address) => {
    expect(isAddressAllowed('hooks.example', address, emptyAllowList)).toBe(false);
  });

  test.each(['93.184.215.14', '172.32.0.1', '2606:4700::1111', '::ffff:8.8.8.8'])(
    'allows the public address %s',
    (address) => {
      expect(isAddressAllowed('hooks.example', address, emptyAllowList)).toBe(true);
    },
  );

  test('allows a listed host, but not its subdomains', () => {
    expect(isAddressAllowed('hooks.internal', '10.9.9.9', allowList)).toBe(true);
    expect(isAddressAllowed('x.hooks.internal', '10.9.9.9', allowList)).toBe(false);
  });

  test.each(['10.0.0.7', '::ffff:192.168.1.1', 'fd12::1'])(
    'allows %s, which matches a listed address or network',
    (address) => {
      expect(isAddressAllowed('hooks.example', address, allowList)).toBe(true);
    },
  );

  test.each(['10.0.1.7', '192.168.1.2', 'fc00::1'])(
    'rejects %s, which matches no entry',
    (address) => {
      expect(isAddressAllowed('hooks.example', address, allowList)).toBe(false);
    },
  );
});

describe('parseAllowList', () => {
  test.each(['http://hooks.internal', 'hooks:8080', '10.0.0.0/33', '10.0.0', '*'])(
    'throws for the invalid entry %s',
    (entry) => {
      expect(() => parseAllowList(entry)).toThrow(entry);
    },
  );
});
