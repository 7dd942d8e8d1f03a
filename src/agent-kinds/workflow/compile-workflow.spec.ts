import * as fc from 'fast-check';
import { compileWorkflow } from './compile-workflow.js';
import { workflowConfigSchema } from './workflow.config.js';

const compileSteps = (steps, output = ['a']) =>
  compileWorkflow(
    workflowConfigSchema.parse({ steps: steps.map((step) => ({ agent: 'x', ...step })), output }),
  );

const STEP_A = { id: 'a' };
/** Builds a step `a`, and a step `b` that needs it and has `fields`. */
const buildSteps = (fields) => [STEP_A, { id: 'b', needs: ['a'], ...fields }];

test.each([
  [[STEP_A, STEP_A], 'config.steps[1].id: another step has the ID "a"'],
  [buildSteps({ needs: ['c'] }), 'config.steps[1].needs[0]: there is no step "c"'],
  [[{ id: 'b' }], 'config.output[0]: there is no step "a"'],
  [
    [
      { id: 'a', needs: ['b'] },
      { id: 'b', needs: ['c'] },
      { id: 'c', needs: ['b'] },
    ],
    'config.steps[1].needs: is a cycle: b needs c needs b',
  ],
  [
    buildSteps({ needs: [], input: '{{ steps.a.text }}' }),
    'config.steps[1].input: the step "a" is not upstream',
  ],
  [
    buildSteps({ input: '{% if steps["b"].text %}{% endif %}' }),
    'config.steps[1].input: the step "b" is not upstream',
  ],
  [
    buildSteps({ input: '{{ input.text | append: steps.c.text }}' }),
    'config.steps[1].input: there is no step "c"',
  ],
  [buildSteps({ input: '{{ steps[input.text].text }}' }), 'must name a step'],
  [buildSteps({ input: '{{ steps.a.txt }}' }), '"txt" is unknown'],
  [buildSteps({ input: '{{ item }}' }), '"item" is unknown'],
  [buildSteps({ input: 'One\n{{ input.text' }), /config.steps\[1\].input: .*not closed, line:2/],
  [buildSteps({ input: '{{ input.text | shout }}' }), 'undefined filter: shout'],
  [buildSteps({ input: '{% include "/etc/hostname" %}' }), 'tag "include" not found'],
  [buildSteps({ input: '{% liquid\nrender "package.json" %}' }), 'tag "render" not found'],
  [
    buildSteps({ input: '{{ input.files | where_exp: "f", input.text }}' }),
    'undefined filter: where_exp',
  ],
  [buildSteps({ when: '{{ input.text }}' }), 'config.steps[1].when: is an expression'],
  [buildSteps({ when: 'input.text = "a"' }), 'config.steps[1].when: has a syntax error at "= "a""'],
  [buildSteps({ when: 'input.text == "a" && true' }), 'config.steps[1].when: has a syntax error'],
  [
    buildSteps({ when: 'input.text ==' }),
    'config.steps[1].when: is missing an operator or an operand',
  ],
  [buildSteps({ when: 'steps.a.state == completed' }), '"completed" is unknown'],
  [
    buildSteps({ input: '{% if input.data > 1,000 %}{% endif %}' }),
    'config.steps[1].input: has a syntax error at ",000',
  ],
  [buildSteps({ when: 'input.data | times' }), 'config.steps[1].when: times takes 1 argument'],
  [buildSteps({ when: '' }), 'config.steps[1].when: '],
  [
    buildSteps({ approval: 'Well?' }),
    'config.steps[1].agent: exactly one of agent and approval must be set',
  ],
])('rejects the steps %j', (steps, expectedError) => {
  expect(() => compileSteps(steps)).toThrow(expectedError);
});

test('loads a stored workflow with ignored text, and fails only its template', () => {
  const steps = [{ id: 'a', agent: 'echo', needs: [], input: '{{ 1,000 }}' }];
  const [step] = compileWorkflow({ steps, output: ['a'] }, true);
  expect(() => step.input.render({})).toThrow('syntax error at ",000');
});

test('allows variables that a template defines itself', () => {
  const input =
    '{% assign n = 1 %}{% for f in steps.a.files %}{{ forloop.index | plus: n }}{{ f.url }}{% endfor %}';
  const [, step] = compileSteps(
    buildSteps({ input, when: 'not steps.a.data.ok and input.text contains "x"' }),
  );
  expect(step.input.render({ steps: { a: { files: [{ url: 'u' }] } } })).toBe('2u');
});

test.each([
  ['{% for i in (1..100000000000) %}{% endfor %}', /memory alloc limit/],
  ['{% for i in (1..50000) %}{% for j in input.data %}{% endfor %}{% endfor %}', /render limit/],
  [
    '{% for i in (1..30) %}{{ input.text }}{% endfor %}',
    /exceeds 20000000 characters|memory alloc limit/,
  ],
])('enforces a resource limit on %s', (input, expectedError) => {
  const scope = { input: { text: 'x'.repeat(1e6), data: Array(50_000).fill(0) } };
  expect(() => compileSteps(buildSteps({ input }))[1].input.render(scope)).toThrow(expectedError);
});

test('orders each step of an acyclic graph after its dependencies', () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(30), { maxLength: 4 }), {
    minLength: 1,
    maxLength: 30,
  });
  fc.assert(
    fc.property(graphs, (edges) => {
      const steps = edges.map((targets, index) => ({
        id: `s${index}`,
        needs: targets
          .filter((target) => target > index && target < edges.length)
          .map((target) => `s${target}`),
      }));
      const order = compileSteps(steps, ['s0']).map(({ id }) => id);
      expect(order).toHaveLength(steps.length);
      for (const { id, needs } of steps)
        for (const dependencyId of needs)
          expect(order.indexOf(dependencyId)).toBeLessThan(order.indexOf(id));
    }),
    { seed: 1 },
  );
});
