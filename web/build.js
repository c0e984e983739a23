// Builds dist/ from src/ and app/. `cargo xtask web` generates src/wasm/, and then runs this script.

import { execSync } from 'node:child_process';
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build as buildBundle } from 'vite';

const WASM_BUILD_NAMES = ['obj', 'stage', 'extended', 'full'];

rmSync('dist', { recursive: true, force: true });
// crates/meshwright-wasm/src/model/layout.rs emits the readers of its layouts in these comments.
const layoutSections = readFileSync('src/wasm/obj.d.ts', 'utf8').matchAll(
  /\/\* layout\.ts$(.*?)\*\//gms,
);
writeFileSync('src/wasm/layout.ts', Array.from(layoutSections, ([, source]) => source).join(''));
execSync('tsc', { stdio: 'inherit' });
cpSync('src/wasm', 'dist/wasm', { recursive: true, filter: (path) => !path.endsWith('.ts') });
for (const buildName of WASM_BUILD_NAMES) {
  // The declarations use `Symbol.dispose`, which a user's `lib` setting may not include.
  const declarationSource = readFileSync(`src/wasm/${buildName}.d.ts`, 'utf8');
  appendFileSync(
    `dist/wasm/${buildName}.d.ts`,
    `/// <reference lib="esnext.disposable" />\n${declarationSource}`,
  );
}
for (const licenceFileName of ['LICENSE-APACHE', 'LICENSE-MIT'])
  cpSync(`../${licenceFileName}`, `dist/${licenceFileName}`);

// A bundled worker starts after one request. Its modules would need four sequential round trips.
const libraryOptions = { entry: 'dist/worker/main.js', formats: ['es'] };
// Users' bundlers copy it unchanged, so it is minified here.
const [{ output: workerChunks }] = await buildBundle({
  logLevel: 'warn',
  build: { lib: libraryOptions, write: false, rolldownOptions: { output: { minify: true } } },
});
for (const fileName of readdirSync('dist/worker')) {
  if (fileName.endsWith('.js')) rmSync(`dist/worker/${fileName}`);
}
writeFileSync(libraryOptions.entry, workerChunks[0].code);

execSync('tsc --project app', { stdio: 'inherit' });
execSync('vite build app', { stdio: 'inherit' });

// dist/app must be self-contained, so the library uses the app's copy of each WebAssembly file.
let platformSource = readFileSync('dist/platform.js', 'utf8');
for (const buildName of WASM_BUILD_NAMES) {
  const assetFileName = readdirSync('dist/app/assets').find((fileName) =>
    fileName.startsWith(`${buildName}_bg-`),
  );
  platformSource = platformSource.replace(
    `./wasm/${buildName}_bg.wasm`,
    `./app/assets/${assetFileName}`,
  );
  rmSync(`dist/wasm/${buildName}_bg.wasm`);
}
writeFileSync('dist/platform.js', platformSource);
