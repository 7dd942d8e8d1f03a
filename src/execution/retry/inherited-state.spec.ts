import { selectInheritedState } from './inherited-state.js';

const createMessage = (timeMs) => ({ type: 'message', at: new Date(timeMs).toISOString() });
const question = { type: 'status', message: { parts: [{ text: 'Pay?' }] } };
const ONE_TURN = [createMessage(1000)];
const TWO_TURNS = [...ONE_TURN, question, createMessage(2000)];
const error = { name: 'Error', message: 'Failed' };

function selectKeys(records, { events = TWO_TURNS, onlySteps = false } = {}) {
  const previous = { task: { events }, records };
  return selectInheritedState(previous, onlySteps).steps.map(({ key }) => key);
}

describe('selectInheritedState', () => {
  test('inherits finished steps at any depth, with epoch 0', () => {
    const records = [
      { key: '/step:a#0/step:b#0', epoch: 2, result: 1 },
      { key: '/artifact:d#0/step:e#0', epoch: 2 },
    ];
    const { steps } = selectInheritedState({ task: { events: ONE_TURN }, records }, false);
    expect(steps).toEqual(records.map((record) => ({ ...record, epoch: 0 })));
  });

  test('inherits a failed step only if a later step of its scope finished', () => {
    const keys = selectKeys([
      { key: '/step:pay#0', error },
      { key: '/step:pay#1', result: 1 },
      { key: '/step:ship#0', error },
    ]);
    expect(keys).toEqual(['/step:pay#0', '/step:pay#1']);
  });

  test('drops artifacts, start errors, deferred questions and turn-specific steps', () => {
    const keys = selectKeys([
      { key: '/artifact:a#0' },
      { key: '/call:b #0/refusal', result: ['Disabled', false] },
      { key: '/ask:#0', deferred: true },
      { key: '/call:b #1/ask:#3', answeredInTurn: 1 },
      { key: '/step:model in turn 1#0', result: 1 },
      { key: '/step:last#0' },
    ]);
    expect(keys).toEqual(['/step:last#0']);
  });

  test('drops an answer if only a step outside its scope finished later', () => {
    const keys = selectKeys([
      { key: '/step:approve#0/ask:#0', answeredInTurn: 1 },
      { key: '/step:other#0' },
    ]);
    expect(keys).toEqual(['/step:other#0']);
  });

  test.each([
    ['completed', { key: '/call:a #0/end' }, ['/ask:#0', '/call:a #0/end']],
    ['failed', { key: '/call:a #0/end', error, canExpire: true }, ['/call:a #0/end']],
  ])('inherits an answer only if the child after it completed (%s)', (_, record, expected) => {
    expect(selectKeys([{ key: '/ask:#0', answeredInTurn: 1 }, record])).toEqual(expected);
  });

  test('inherits a caught failure unless it has expired', () => {
    const keys = selectKeys([
      { key: '/step:card#0', error, canExpire: true },
      { key: '/step:ship#0', error, canExpire: true },
      { key: 'expiry', expired: ['/step:ship#0'] },
    ]);
    expect(keys).toEqual(['/step:card#0', 'expiry']);
  });

  test('inherits memos if every later message answered a question', () => {
    const records = [{ key: '/ask:#0', answeredInTurn: 1 }, { key: 'memo:paid' }];
    expect(selectKeys(records)).toEqual(['memo:paid']);
  });

  test.each([
    [{ events: ONE_TURN }, ['memo:paid']],
    [{ events: ONE_TURN, onlySteps: true }, []],
    [{ events: TWO_TURNS }, []],
  ])('inherits memos only from a task of one turn (%#)', (options, expected) => {
    expect(selectKeys([{ key: 'memo:paid', result: true }], options)).toEqual(expected);
  });
});
