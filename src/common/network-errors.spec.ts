import { classifyNetworkError, isSocketError } from './network-errors.js';

describe('classifyNetworkError', () => {
  test.each([
    ['ECONNREFUSED', 'not-sent'],
    ['UND_ERR_CONNECT_TIMEOUT', 'not-sent'],
    ['ECONNRESET', 'outcome-unknown'],
    ['UND_ERR_SOCKET', 'outcome-unknown'],
    ['EACCES', undefined],
  ])('classifies %s as %s', (code, expected) => {
    expect(classifyNetworkError({ code })).toBe(expected);
  });
});

describe('isSocketError', () => {
  test.each(['ECONNREFUSED', 'ECONNRESET', 'EHOSTDOWN', 'ENETRESET', 'EAI_AGAIN', 'EPIPE'])(
    'returns true for %s',
    (code) => {
      expect(isSocketError({ code })).toBe(true);
    },
  );

  test.each(['UND_ERR_CONNECT_TIMEOUT', 'HPE_INVALID_STATUS', 'EACCES', undefined])(
    'returns false for %s',
    (code) => {
      expect(isSocketError({ code })).toBe(false);
    },
  );
});
