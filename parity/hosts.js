// The four hosts: the kinds of source that each accepts, and how to run jobs on it.

import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { CLIP_NAMES } from './fixtures.js';

const DRIVER_TIMEOUT_MS = 300_000;
/** In the order of `MwFileRole`. */
const FILE_ROLES = ['parts', 'skeleton', 'clips', 'manifest'];

/**
 * `runJobs(jobs, origin)` resolves to one raw record per job. The source `fetch` is a download
 * that the caller of the C interface performs. The WebGL plugin may lack `mw_outfit_bones`, and
 * then cannot report clips.
 */
export const HOSTS = {
  rust: { sources: ['disk', 'url', 'memory'], runJobs: runRustJobs },
  c: { sources: ['disk', 'url', 'memory', 'fetch'], runJobs: runCJobs },
  npm: { sources: ['disk', 'url', 'memory'], runJobs: runNpmJobs },
  webgl: { sources: ['url', 'memory'], runJobs: runWebGlJobs, mayOmitClips: true },
};

async function runRustJobs(jobs) {
  const encodeBytes = (key, value) => (key === 'bytes' && value ? [...value] : value);
  const stdinText = jobs.map((job) => `${JSON.stringify(job, encodeBytes)}\n`).join('');
  return parseRecords(jobs, await runProcess(process.env.PARITY_RUST_DRIVER, stdinText));
}

async function runCJobs(jobs) {
  const programPath = join(process.env.PARITY_DIRECTORY, 'driver');
  return parseRecords(jobs, await runProcess(programPath, jobs.map(encodeCJob).join('')));
}

async function runNpmJobs(jobs) {
  const { runNpmJob } = await import('./drivers/npm.js');
  const records = [];
  for (const job of jobs) records.push(await runNpmJob(job));
  return records;
}

async function runWebGlJobs(jobs, origin) {
  const { launchBrowser } = await import('../web/test/harness.js');
  const browser = await launchBrowser();
  const timeoutId = setTimeout(() => browser.close(), DRIVER_TIMEOUT_MS);
  try {
    const page = await browser.newPage();
    await page.goto(`${origin}/index.html`);
    return parseRecords(jobs, await page.evaluate(runPlayer, jobs.map(encodeCJob).join('')));
  } finally {
    clearTimeout(timeoutId);
    await browser.close();
  }
}

/** Runs in the page: runs the Emscripten build on `stdinText`, and resolves to its stdout lines. */
function runPlayer(stdinText) {
  const stdinBytes = new TextEncoder().encode(stdinText).values();
  const stdoutLines = [];
  return new Promise((resolve) => {
    window.addEventListener('error', ({ message }) => resolve([...stdoutLines, message]));
    window.Module = {
      streamingAssetsUrl: location.origin,
      stdin: () => stdinBytes.next().value ?? null,
      print: (line) => stdoutLines.push(line),
      onExit: () => resolve(stdoutLines),
    };
    const script = Object.assign(document.createElement('script'), { src: 'player/player.js' });
    document.head.append(script);
  });
}

/** One line of tab-terminated fields, with bytes in hexadecimal. */
function encodeCJob({ operation, settings, outfit = '', inputs }) {
  const inputFields = inputs.flatMap(({ role, status, name, bytes = [] }) => [
    status ?? FILE_ROLES.indexOf(role),
    name,
    Buffer.from(bytes).toString('hex'),
  ]);
  const fields = [operation, JSON.stringify(settings), outfit, CLIP_NAMES.join(), ...inputFields];
  return `${fields.join('\t')}\t\n`;
}

async function runProcess(programPath, stdinText) {
  const childProcess = spawn(programPath, {
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: DRIVER_TIMEOUT_MS,
  });
  // A driver that exits early closes the pipe; `parseRecords` reports its missing records.
  childProcess.stdin.on('error', () => {}).end(stdinText);
  return (await readText(childProcess.stdout)).split('\n');
}

function parseRecords(jobs, stdoutLines) {
  return jobs.map((_, index) => {
    try {
      return JSON.parse(stdoutLines[index]);
    } catch {
      return {
        crash: `the driver printed no record; its output ends with: ${stdoutLines.slice(-2)}`,
      };
    }
  });
}
