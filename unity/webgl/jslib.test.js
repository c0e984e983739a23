// Tests the .jslib in Chromium. $PLAYER is a directory that holds the Emscripten builds of
// transcript.c, and the output of the same program when it is linked to the native library.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { launchBrowser, openPage, startServer, WEB_DIRECTORY } from '../../web/test/harness.js';

const PLAYER_DIRECTORY = process.env.PLAYER;
const JSLIB_PATH = 'unity/com.meshwright/Plugins/WebGL/Meshwright.jslib';
const HEADER_PATH = 'crates/meshwright-ffi/include/meshwright.h';
const TEST_OPTIONS = { timeout: 300_000 };

// Threads need a cross-origin isolated page.
const server = await startServer(
  { player: PLAYER_DIRECTORY, meshwright: join(WEB_DIRECTORY, 'dist') },
  { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' },
);
const browser = await launchBrowser();
after(async () => {
  await browser.close();
  server.close();
});

const readRepositoryFile = (path) => readFileSync(join(WEB_DIRECTORY, '..', path), 'utf8');

/** Returns the program's output lines, and the URLs of the workers that it started. */
async function runPlayer(testContext, streamingAssetsUrl, scriptName = 'player.js') {
  const page = await openPage(testContext, browser, `${server.origin}/index.html`);
  const workerUrls = [];
  page.on('worker', (worker) => workerUrls.push(worker.url()));
  const startPlayer = ([streamingAssetsUrl, scriptName]) =>
    new Promise((resolve) => {
      const outputLines = [];
      const print = (line) => outputLines.push(line);
      window.Module = { streamingAssetsUrl, print, onExit: () => resolve(outputLines) };
      document.head.append(
        Object.assign(document.createElement('script'), { src: `player/${scriptName}` }),
      );
    });
  return {
    outputLines: await page.evaluate(startPlayer, [streamingAssetsUrl, scriptName]),
    workerUrls,
  };
}

async function assertMatchesNative(testContext, scriptName) {
  const { outputLines, workerUrls } = await runPlayer(testContext, server.origin, scriptName);
  const nativeOutput = readFileSync(join(PLAYER_DIRECTORY, 'native.txt'), 'utf8');
  const expectedLines = nativeOutput.trimEnd().split('\n');
  assert.equal(outputLines.at(-1), 'end');
  assert.equal(outputLines.length, expectedLines.length);
  expectedLines.forEach((expectedLine, lineIndex) => {
    // The last digit of a rounded number may differ.
    const expectedTokens = expectedLine.split(' ');
    const normalizeToken = (token, index) =>
      Math.abs(token - expectedTokens[index]) < 2e-4 ? expectedTokens[index] : token;
    assert.equal(outputLines[lineIndex].split(' ').map(normalizeToken).join(' '), expectedLine);
  });
  assert.ok(workerUrls.length > 0);
}

test('the output matches the native library, and workers are used', TEST_OPTIONS, (testContext) =>
  assertMatchesNative(testContext, 'player.js'),
);

test('the output of a player with pthreads matches too', TEST_OPTIONS, (testContext) =>
  assertMatchesNative(testContext, 'threaded.js'),
);

test('the run dependency functions are declared if they are library symbols', () => {
  const library = { $addRunDependency() {}, $removeRunDependency() {} };
  const expectedDependencies = ['malloc', 'free', ...Object.keys(library)];
  runInNewContext(readRepositoryFile(JSLIB_PATH), {
    LibraryManager: { library },
    autoAddDeps() {},
    mergeInto: Object.assign,
  });
  assert.deepEqual([...library.$Meshwright__deps], expectedDependencies);
});

test(
  'without the browser package, the player starts and calls fail',
  TEST_OPTIONS,
  async (testContext) => {
    const { outputLines } = await runPlayer(testContext, `${server.origin}/absent`);
    assert.match(
      outputLines[0],
      /status 1.*absent\/meshwright\/unity\/index.js could not be started/,
    );
  },
);

test('the .jslib defines every function of the header', () => {
  const findFunctionNames = (path, pattern) => readRepositoryFile(path).match(pattern).sort();
  assert.deepEqual(
    findFunctionNames(JSLIB_PATH, /mw_\w+(?=: function)/g),
    findFunctionNames(HEADER_PATH, /(?<=^\w[\w ]* \*?)mw_\w+(?=\()/gm),
  );
});
