import * as fc from 'fast-check';
import '../../common/json.js';
import { toTemplateView } from './step-outcome.js';
import { Expression, TextTemplate } from './templates.js';

const ORDER_ID = 9100000000000000123n;

/** Builds a scope with the variables `a` and `b`, and a step in each of three states. */
const buildScope = (a?, b?) => ({
  a,
  b,
  steps: {
    skipped: toTemplateView({ state: 'skipped' }),
    failed: toTemplateView({ state: 'failed', error: 'Timeout' }),
    loop: toTemplateView({
      state: 'completed',
      items: [{ state: 'completed' }, { state: 'failed', error: 'Timeout' }],
    }),
  },
});
const testCondition = (source, a?, b?) => new Expression(source).isTruthy(buildScope(a, b));
const renderTemplate = (source, a?, b?) => new TextTemplate(source).render(buildScope(a, b));

describe('an ordering comparison', () => {
  test.each([
    ['1250', '500'],
    ['500.01', 500],
    [' 640\n', 500],
    ['-2', '-10'],
    ['0.5', '-0.0'],
    ['500.00000000000000000001', 500],
    ['9100000000000000124', ORDER_ID],
    [ORDER_ID, 9100000000000000000],
    [1e21, '999999999999999999999'],
    ['0.00000011', 1e-7],
    ['2026-10-01', '2026-09-30'],
    ['2026-01-01T09:30:00Z', '2026-01-01T10:00:00+01:00'],
    ['2026-01-01T00:00:00.000002Z', '2026-01-01T00:00:00.000001Z'],
    ['2026-01-01T10:00', '2026-01-01 09:00:00'],
    ['2026-03-01T10:00:00Z', '2026-01-01'],
  ])('orders %p after %p', (a, b) => {
    const results = ['>', '>=', '<', '<='].map((operator) =>
      testCondition(`a ${operator} b`, a, b),
    );
    expect(results).toEqual([true, true, false, false]);
  });

  test('agrees with the order of doubles', () => {
    const double = fc.double({ noNaN: true, noDefaultInfinity: true });
    fc.assert(
      fc.property(double, double, (a, b) => testCondition('a <= b', a, b) === a <= b),
      { seed: 1 },
    );
  });

  test.each([
    ['1,250.00', 'a non-numeric string'],
    ['1e3', 'a non-numeric string'],
    ['0x10', 'a non-numeric string'],
    ['2026-02-30', 'a non-numeric string'],
    ['2026-01-01', 'an ISO date'],
    ['', 'an empty string'],
    [null, 'null'],
    [undefined, 'missing'],
    [false, 'a boolean'],
    [[], 'a list'],
    [{}, 'an object'],
  ])('of %p with a number names the expression, the path and the type', (amount, type) => {
    expect(() => testCondition('not a.amount <= 500', { amount })).toThrow(
      `a.amount <= 500 requires two numbers or two ISO dates, but a.amount is ${type}`,
    );
  });

  test('does not quote the value in its error', () => {
    expect(() => testCondition('a > 1', 'secret')).not.toThrow('secret');
  });

  test('fails on dates whose order depends on the time zone', () => {
    expect(() => testCondition('a > b', '2026-01-01T23:00:00Z', '2026-01-02')).toThrow(
      'a > b is ambiguous',
    );
  });

  test('fails on a field of a skipped step', () => {
    expect(() => testCondition('steps.skipped.data.total > 500')).toThrow(
      'steps.skipped.data.total is empty',
    );
  });

  test.each([
    '{% if a > 1 %}{% endif %}',
    '{% unless a > 1 %}{% endunless %}',
    '{% if false %}{% elsif a > 1 %}{% endif %}',
    '{% assign large = a > 1 %}',
    '{% liquid\nif a > 1\nendif %}',
    '{{ a > 1 }}',
  ])('is checked in %j', (source) => {
    expect(() => renderTemplate(source, '1,250.00')).toThrow('a > 1 requires two numbers');
  });
});

describe('equality', () => {
  test.each([
    ['200', 200, true],
    [200, '200.00', true],
    [String(ORDER_ID), ORDER_ID, true],
    [ORDER_ID, 9100000000000000000, false],
    ['007', '7', false],
    [null, 0, false],
    [undefined, 0, false],
    [undefined, null, true],
    ['true', true, true],
    ['false', true, false],
    [['1'], [1], true],
    [{ id: 1 }, { id: 1 }, true],
    ['2026-01-01T09:00:00Z', '2026-01-01T10:00:00+01:00', true],
  ])('of %p and %p is %p', (a, b, expected) => {
    expect([testCondition('a == b', a, b), testCondition('a != b', a, b)]).toEqual([
      expected,
      !expected,
    ]);
  });

  test.each([
    ['{% if a == 9100000000000000123 %}yes{% endif %}', ORDER_ID],
    ['{% case a %}{% when 9100000000000000123 %}yes{% endcase %}', ORDER_ID],
    ['{% case a %}{% when 100, 200 %}yes{% endcase %}', '200'],
    ['{% case a %}{% when 1 %}{% else %}yes{% endcase %}', undefined],
    ['{% case a %}{% when blank %}yes{% endcase %}', undefined],
    ['{% if a contains 200 %}yes{% endif %}', ['200']],
    ['{{ a | where: "id", 200 | map: "text" | join }}', [{ id: '200', text: 'yes' }, { id: 1 }]],
  ])('applies in %j', (source, a) => {
    expect(renderTemplate(source, a)).toBe('yes');
  });

  test.each([
    ['{{ a == 1250 }}', '1,250.00'],
    ['{{ 1250 != a }}', '1,250.00'],
    ['{{ a == 0 }}', ''],
    ['{{ a == b }}', ['1,250.00']],
    ['{{ a contains 1250 }}', [1, '1,250.00']],
    ['{% case a %}{% when 1250 %}{% endcase %}', '1,250.00'],
    ['{{ a | where: "amount", 1250 }}', [{ amount: '1,250.00' }]],
  ])('of a number and a non-numeric string fails %j with a = %p', (source, a) => {
    expect(() => renderTemplate(source, a, [1250])).toThrow(
      'compares a number with a non-numeric string',
    );
  });

  test.each([
    ['{% if a contains 200 %}yes{% endif %}', ['timeout', 200]],
    ['{% case a %}{% when 200 %}{% when "timeout" %}yes{% endcase %}', 'timeout'],
    ['{% if a != blank and a != empty and a != nil %}yes{% endif %}', 200],
    ['{% if steps.skipped.text != a %}yes{% endif %}', 200],
  ])('has a definite result in %j', (source, a) => {
    expect(renderTemplate(source, a)).toBe('yes');
  });
});

describe('a property', () => {
  test.each(['size', 'first', 'last'])('named %s is missing if the object lacks it', (key) => {
    expect(() => testCondition(`a.${key} > 500`, { Size: 9000 })).toThrow(`a.${key} is missing`);
  });

  test.each([
    ['{{ a.size }} {{ a.first }}', { size: 'XL', first: 'Ada' }, 'XL Ada'],
    ['{{ a.size }} {{ a.first }} {{ a.last }} {{ a[1] }} {{ a[-1] }}', [4, 5], '2 4 5 5 5'],
    ['{{ a.size }}', 'abc', '3'],
    ['{% for x in a %}{{ forloop.first }} {{ forloop.index }}{% endfor %}', [4], 'true 1'],
    ['{{ a | where: "size" | size }}', [{ Size: 1 }], '0'],
    ['{{ a | where: "box.size", 1 | size }}', [{ box: { Size: 9 } }], '0'],
    ['{% case 1 %}{% when a.size %}yes{% endcase %}', { Size: 9 }, ''],
    ['{{ size | default: "none" }}', undefined, 'none'],
  ])('renders %j with a = %p', (source, a, expected) => {
    expect(renderTemplate(source, a)).toBe(expected);
  });

  test.each(['a.tip and a.tip > 50', 'a.tip | default: 0', 'a.length'])(
    'of a list fails %j',
    (source) => {
      expect(() => testCondition(source, [{ tip: 90 }, {}])).toThrow(
        /a\.(tip|length) reads a named key from a list/,
      );
    },
  );
});

describe('text that Liquid would ignore', () => {
  test.each([
    '{% if a > 1,000 %}{% endif %}',
    '{% if false %}{% elsif a > 1,000 %}{% endif %}',
    '{% unless a > 1,000 %}{% endunless %}',
    '{% assign limit = 1,000 %}',
    '{% case 1,000 %}{% endcase %}',
    '{% liquid\necho a > 1,000\n%}',
    '{{ a | abs,000 }}',
  ])('fails %j', (source) => {
    expect(() => renderTemplate(source, 10)).toThrow('syntax error at ",000');
  });

  test.each(['times', 'plus', 'at_least', 'minus: 1,000', 'default: 1,000', 'where: "n", 1,000'])(
    'fails the filter %s',
    (filter) => {
      expect(() => renderTemplate(`{{ a | ${filter} }}`, 10)).toThrow(/takes .* argument/);
      expect(() => testCondition(`a | ${filter}`, 10)).toThrow(/takes .* argument/);
    },
  );
});

describe('a date filter', () => {
  test.each([
    ['date: "%F %R %z"', '2027-01-02T01:00:00+09:00', '2027-01-02 01:00 +0900'],
    ['date: "%F %R %z"', '2027-01-02 23:00-05', '2027-01-02 23:00 -0500'],
    ['date: "%F %R"', '2027-01-02', '2027-01-02 00:00'],
    ['date: "%F %R"', '2027-01-02T10:30', '2027-01-02 10:30'],
    ['date: "%F %R", "Asia/Tokyo"', '2027-01-02T20:00:00Z', '2027-01-03 05:00'],
    ['date: "%F", 0', 86_400, '1970-01-02'],
    ['date: "%Y" | size', 'now', '4'],
    ['date: "%F" | default: "none"', undefined, 'none'],
    ['date_to_xmlschema', '2027-01-02T01:00:00+09:00', '2027-01-02T01:00:00+09:00'],
  ])('%s formats %p', (filter, a, expected) => {
    expect(renderTemplate(`{{ a | ${filter} }}`, a)).toBe(expected);
  });

  test.each(['20270102', '2027-02-31', 'room 5', '03/04/2027', '', true, 1_800_000_000_000])(
    'fails on %p',
    (a) => {
      for (const filter of ['date: "%F"', 'date_to_string', 'date_to_rfc822'])
        expect(() => renderTemplate(`{{ a | ${filter} }}`, a)).toThrow('requires an ISO date');
    },
  );

  test('does not convert a date without a UTC offset to a time zone', () => {
    expect(() => renderTemplate('{{ a | date: "%F", "America/Lima" }}', '2027-01-02')).toThrow(
      'a has no UTC offset',
    );
  });
});

describe('a condition', () => {
  test.each([
    ['a', undefined, false],
    ['a', null, false],
    ['a', 0, true],
    ['a == nil', undefined, true],
    ['a == blank', undefined, true],
    ['a != empty', [], false],
    ['a and a > 500', undefined, false],
    ['a and a > 500', '600', true],
    ['a == nil or a > 500', undefined, true],
    ['not a or a > 500', null, true],
    ['a and a > 500 or true', undefined, false],
    ['a != nil', 'false', true],
    ['a contains 2', '123', true],
    ['steps.skipped.data.tags contains "x"', undefined, false],
    ['steps.skipped.data.total and steps.skipped.data.total > 500', undefined, false],
    ['steps.skipped.data.total == nil', undefined, true],
  ])('%j with a = %p is %p', (source, a, expected) => {
    expect(testCondition(source, a)).toBe(expected);
  });

  test.each(['a', 'not a', 'a and true', 'false or a'])('%j fails on "false"', (source) => {
    expect(() => testCondition(source, 'false')).toThrow('a is the string "false"');
  });

  test.each([
    [undefined, 'x', 'a is missing'],
    [{ x: 1 }, 'x', 'a is an object'],
    ['undefined', undefined, 'b is missing'],
    [[1], undefined, 'b is missing'],
  ])('fails if %p is searched for %p', (a, b, expectedError) => {
    expect(() => testCondition('a contains b', a, b)).toThrow(expectedError);
  });

  test('fails in a tag if it lacks an operand', () => {
    expect(() => renderTemplate('{% if a == %}{% endif %}')).toThrow('an operator or an operand');
  });
});

describe.each([
  ['missing', { Amount: 1 }],
  ['null', { amount: null }],
])('a value that is %s', (type, a) => {
  test.each([
    'Pay {{ a.amount }}',
    '{{ a.amount | raw }}',
    '{% echo a.amount %}',
    '{% cycle a.amount, 1 %}',
    '{% capture text %}{{ a.amount }}{% endcapture %}',
    '{{ a.amount | times: 100 }}',
    '{{ a.amount | upcase }}',
    '{{ a.amount | size }}',
    '{{ 1 | plus: a.amount }}',
    '{{ "Pay " | append: a.amount | default: "x" }}',
    '{{ b | default: a.amount }}',
    '{% for x in a.amount %}{% endfor %}',
    '{% for x in (1..a.amount) %}{% endfor %}',
    '{% for x in (1..3) limit: a.amount %}{% endfor %}',
    '{% tablerow x in a.amount %}{% endtablerow %}',
  ])('fails %j', (source) => {
    expect(() => renderTemplate(source, a)).toThrow(`a.amount is ${type}`);
  });

  test('fails when it is printed through a variable', () => {
    expect(() => renderTemplate('{% assign x = a.amount %}{{ x }}', a)).toThrow(`x is ${type}`);
  });

  test.each(['map: "amount" | join', 'sum: "amount"', 'sort: "amount"'])(
    'fails the list filter %s',
    (filter) => {
      expect(() => renderTemplate(`{{ a | ${filter} }}`, [a])).toThrow(`is ${type}`);
    },
  );

  test.each([
    '{{ a.amount | default: 5 }}',
    '{{ a.amount | times: 100 | default: 5 }}',
    '{{ a.amount | default: b | default: 5 }}',
    '{{ 5 | default: a.amount }}',
    '{% assign x = a.amount %}{% if x %}{{ x }}{% else %}5{% endif %}',
  ])('is allowed in %j', (source) => {
    expect(renderTemplate(source, a)).toBe('5');
  });
});

describe('a filter', () => {
  test.each([
    ['{{ a | json }}', undefined, 'a is missing'],
    ['{{ a | first }}', [], 'a | first is missing'],
    ['{{ a | first }}', { id: 1 }, 'a is an object'],
    ['{% for x in a | split: "," %}{% endfor %}', 'x,y', 'for does not support filters'],
    ['{{ a | map: "id" }}', [{}], 'is missing'],
    ['{{ a | times: 100 }}', '1,250.00', 'a is a non-numeric string'],
    ['{{ a | round }}', true, 'a is a boolean'],
    ['{{ a | sum }}', [1, '1,250.00'], 'is a non-numeric string'],
    ['{{ a | sort }}', [1, '1,250.00'], 'is a non-numeric string'],
    ['{{ a | sort }}', ['1,250', '500', '90'], 'is a non-numeric string'],
    ['{{ a | sort }}', ['$500', '$90'], 'is a non-numeric string'],
    ['{{ a | sort }}', ['500', '90', 'none'], 'is a non-numeric string'],
    ['{{ a | sort }}', [{ n: 2 }, { n: 1 }], 'is an object'],
    ['{{ a | sort_natural: "size" }}', [{ n: 2 }], 'is missing'],
    ['{{ a | size }}', 1250, 'a is a number'],
    ['{{ a | size }}', { size: 'XL' }, 'a is an object'],
    ['{{ a | divided_by: 1,000 }}', 5, 'requires a boolean as its second argument'],
    ['{{ a | where: "ok" }}', [{ ok: 'false' }], 'ok in an item of a is the string "false"'],
    ['{{ a | has: "ok" }}', [{ ok: 'false' }], 'is the string "false"'],
    ['{{ a | plus: 0 }}', ORDER_ID, 'a has too many digits'],
    ['{{ a | plus: 0 }}', String(ORDER_ID), 'a has too many digits'],
    ['{{ a | times: a }}', 123456789, 'a | times: a is out of range'],
    ['{{ 1 | divided_by: a }}', 0, 'is out of range'],
    ['{{ 1 | modulo: a }}', 0, 'is out of range'],
    ['{{ 1 | plus: steps.skipped.data.fee }}', undefined, 'steps.skipped.data.fee is empty'],
    ['{{ "Pay " | append: a }}', { amount: 1 }, 'a is an object'],
    ['{{ a | join }}', [{ amount: 1 }], 'is an object'],
  ])('fails in %j with a = %p', (source, a, expectedError) => {
    expect(() => renderTemplate(source, a)).toThrow(expectedError);
  });

  test.each([
    ['{{ a | json }}', null, 'null'],
    ['{{ a }} {{ a | json }}', { id: ORDER_ID }, `{"id":${ORDER_ID}} {"id":${ORDER_ID}}`],
    ['{{ a }} {{ 9100000000000000123 }}', ORDER_ID, `${ORDER_ID} ${ORDER_ID}`],
    ['{{ a }}|{{ a | default: 1, allow_false: true }}', false, 'false|false'],
    ['{{ a }}', [1, null], '[1,null]'],
    ['{{ a | raw }}', ['x', 'y'], 'xy'],
    ['{{ a | times: 2 }} {{ a | round: 1 }} {{ a }}', '12.50', '25 12.5 12.50'],
    ['{{ a | divided_by: 2, true }}', 5, '2'],
    ['{{ a | sum: "n" }}', [{ n: '1.5' }, { n: 2 }], '3.5'],
    ['{{ a | sort | join }}', ['1250', '500'], '500 1250'],
    ['{{ a | sort | join }}', ['b', '1', 'a'], '1 a b'],
    ['{{ a | sort | join }}', ['Bosch', '3M', 'Acme 2'], '3M Acme 2 Bosch'],
    ['{{ a | sort_natural | join }}', ['7-Eleven', '3M'], '3M 7-Eleven'],
    ['{{ a | sort | last }}', ['2027-01-01T10:00+09:00', '2027-01-01T05:00Z'], '2027-01-01T05:00Z'],
    ['{{ a | default: true }}', false, 'false'],
    ['{{ a | map: "n" | compact | join }}', [{ n: 1 }, {}], '1'],
    ['{{ a | where: "n" | size }}', [{ n: 1 }, {}], '1'],
    ['{% for x in a reversed limit: 2 %}{{ x }}{% cycle "-", a %}{% endfor %}', [1, 2], '2-1[1,2]'],
  ])('renders %j with a = %p', (source, a, expected) => {
    expect(renderTemplate(source, a)).toBe(expected);
  });
});

describe('the fields of a step', () => {
  test.each([
    '{{ steps.skipped.text }}{{ steps.skipped.data }}{{ steps.skipped.error }}',
    '{{ steps.skipped.data.order.id }}{{ steps.skipped.files[0].url }}',
    '{{ steps.skipped.data.name | upcase }}{{ steps.skipped.data | json }}',
    '{{ steps.skipped.text | split: "," | first }}{{ "" | append: steps.skipped.data.name }}',
    '{{ steps.skipped.items | map: "text" | join }}',
    '{% for x in steps.skipped.data.list %}x{% endfor %}',
    '{% assign order = steps.skipped.data.order %}{{ order }}{{ order.id }}',
    '{{ steps.skipped.text | date: "%F" }}{{ steps.skipped.data.due | date: "%F" }}',
    '{{ steps.loop.error }}{{ steps.loop.items[0].error }}',
  ])('are empty in %j', (source) => {
    expect(renderTemplate(source)).toBe('');
  });

  test('list an empty error for a completed item', () => {
    expect(renderTemplate('{{ steps.loop.items | map: "error" | join: "," }}')).toBe(',Timeout');
  });

  test('are missing if the step failed', () => {
    expect(() => renderTemplate('{{ steps.failed.data.total }}')).toThrow(
      'steps.failed.data.total is missing',
    );
  });

  test.each(['{{ steps.failed.text }}', '{% if steps.failed.text contains "fraud" %}{% endif %}'])(
    'have no text in %j',
    (source) => {
      expect(() => renderTemplate(source)).toThrow('steps.failed.text is missing');
    },
  );

  test('have no text if no part is text', () => {
    const view = toTemplateView({ state: 'completed', artifacts: [{ parts: [{ data: {} }] }] });
    expect(() => renderTemplate('Pay {{ a.text }}', view)).toThrow('a.text is missing');
  });

  test.each([{ artifacts: [{ parts: [{ text: '' }] }] }, { items: [] }])(
    'have empty text for the outcome %j',
    (outcome) => {
      const view = toTemplateView({ state: 'completed', ...outcome });
      expect(renderTemplate('{{ a.text }}', view)).toBe('');
    },
  );
});

test('a forEach list must not have a missing item', () => {
  expect(() => new Expression('a | map: "id"').evaluateList(buildScope([{ Id: 1 }]), 1)).toThrow(
    'an item of a | map: "id" is missing',
  );
});
