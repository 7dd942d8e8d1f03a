/** Fails on an import cycle. ESLint's rule ignores type-only imports, which count here too. */
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const files = new Set(globSync(['{src,console/src}/**/*.{ts,tsx}']));

function listImports(file) {
  const { importedFiles } = ts.preProcessFile(readFileSync(file, 'utf8'));
  return importedFiles
    .filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '')))
    .flatMap((path) => [`${path}.ts`, `${path}.tsx`].filter((candidate) => files.has(candidate)));
}

const visited = new Set();

function reportCycles(file, importers) {
  if (importers.includes(file)) {
    const cycle = [...importers.slice(importers.indexOf(file)), file];
    console.error(`Import cycle: ${cycle.join(' -> ')}`);
    process.exitCode = 1;
  } else if (!visited.has(file)) {
    visited.add(file);
    for (const imported of listImports(file)) reportCycles(imported, [...importers, file]);
  }
}

for (const file of files) reportCycles(file, []);
