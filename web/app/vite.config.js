// Builds the app into dist/app/, from the package in dist/ and the samples.

import { cpSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineConfig } from 'vite';

const resolveAppPath = (path) => resolve(import.meta.dirname, path);
const outputDirectory = resolveAppPath('../dist/app');

function copySamples() {
  for (const sampleName of ['tunnel', 'character']) {
    cpSync(
      resolveAppPath(`../../samples/${sampleName}`),
      `${outputDirectory}/samples/${sampleName}`,
      {
        recursive: true,
      },
    );
  }
}

export default defineConfig({
  root: resolveAppPath('.'),
  base: './',
  logLevel: 'warn',
  plugins: [{ name: 'samples', writeBundle: copySamples }],
  build: {
    outDir: outputDirectory,
    emptyOutDir: true,
    // three.js alone exceeds the default limit.
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      // Pages import `createUnityInstance` from the element's entry.
      preserveEntrySignatures: 'exports-only',
      checks: { bundlerTimings: false },
      // The element is a second entry with a fixed file name, for pages without a bundler.
      input: {
        app: resolveAppPath('index.html'),
        'meshwright-viewer': resolveAppPath('../dist/viewer/index.js'),
      },
      output: {
        entryFileNames: ({ name }) => (name === 'app' ? 'assets/app-[hash].js' : '[name].js'),
      },
    },
  },
});
