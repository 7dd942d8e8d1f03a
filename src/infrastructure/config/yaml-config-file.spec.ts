import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { YamlConfigFile } from './yaml-config-file.js';

describe('YamlConfigFile', () => {
  let directory: string;
  beforeAll(async () => (directory = await mkdtemp(join(tmpdir(), 'baton-'))));
  afterAll(() => rm(directory, { recursive: true }));

  async function parseYaml(text: string, textFields?: RegExp) {
    const path = join(directory, 'file.yaml');
    await writeFile(path, text);
    return YamlConfigFile.read(path).parse(z.unknown(), textFields);
  }

  test.each([
    ['007', 7],
    ['1.10', 1.1],
    ['True', true],
    ['', null],
    ['5.97e24', 5.97e24],
    ['+9100000000000000123.0', 9100000000000000123n],
  ])('reads %j as a JSON value', async (text, expected) => {
    expect(await parseYaml(`value: ${text}`)).toEqual({ value: expected });
  });

  test('names the field of a large number whose fraction would be lost', async () => {
    await expect(parseYaml('a: { b: 12345678901234567.89 }')).rejects.toThrow('the field "a.b"');
  });

  test('reads a merged scalar as text only at the given paths', async () => {
    expect(await parseYaml('a: &base { id: 007 }\nb: { <<: *base }', /^b\./)).toEqual({
      a: { id: 7 },
      b: { id: '007' },
    });
  });
});
