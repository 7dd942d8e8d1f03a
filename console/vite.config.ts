import { defineConfig } from 'vite';

export default defineConfig({
  // Asset URLs are relative to the <base> that the server injects, so any proxy path prefix works.
  base: './',
  logLevel: 'error',
  build: { outDir: '../dist/console', emptyOutDir: true },
});
