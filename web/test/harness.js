// A loopback HTTP server and Chromium pages that load the package without a bundler.

import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

export const WEB_DIRECTORY = fileURLToPath(new URL('..', import.meta.url));
export const SAMPLES_DIRECTORY = join(WEB_DIRECTORY, '../samples');

/** The installed three.js package that pages import. oldest-three.js overrides it. */
const THREE_PACKAGE = process.env.THREE_PACKAGE ?? 'three';
/** The app's bundle includes three.js, so any other version needs the unbundled element. */
export const VIEWER_MODULE =
  THREE_PACKAGE === 'three' ? '/dist/app/meshwright-viewer.js' : '/dist/viewer/index.js';

const CONTENT_TYPES = {
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
  '.html': 'text/html',
};

/** The HTML of an empty page whose import map points to the server at `origin`. */
export function createBlankPage(origin = '') {
  const imports = {
    meshwright: `${origin}/dist/index.js`,
    'meshwright/three': `${origin}/dist/three/index.js`,
    three: `${origin}/three/build/three.module.js`,
    'three/addons/': `${origin}/three/examples/jsm/`,
  };
  return `<!doctype html><link rel="icon" href="data:,">
    <script type="importmap">${JSON.stringify({ imports })}</script>`;
}

/**
 * Serves the package, three.js, the samples, the tests and `extraDirectories` (by first path
 * segment). Every response has `commonHeaders`. In the result, `routes` maps a path to a body or a
 * handler, and `requests` records the requested paths.
 */
export async function startServer(extraDirectories = {}, commonHeaders = {}) {
  const directoriesBySegment = {
    dist: join(WEB_DIRECTORY, 'dist'),
    test: join(WEB_DIRECTORY, 'test'),
    three: join(WEB_DIRECTORY, 'node_modules', THREE_PACKAGE),
    samples: SAMPLES_DIRECTORY,
    ...extraDirectories,
  };
  const routes = new Map([['/index.html', createBlankPage()]]);
  const requests = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, 'http://host').pathname);
    requests.push(path);
    response.setHeader('access-control-allow-origin', '*');
    for (const [name, value] of Object.entries(commonHeaders)) response.setHeader(name, value);
    response.setHeader('content-type', CONTENT_TYPES[extname(path)] ?? 'application/octet-stream');
    const route = routes.get(path);
    if (route) return typeof route === 'function' ? route(response, request) : response.end(route);
    const [, firstSegment, ...remainingSegments] = path.split('/');
    const isInServedDirectory =
      Object.hasOwn(directoriesBySegment, firstSegment) && !remainingSegments.includes('..');
    const filePath =
      isInServedDirectory && join(directoriesBySegment[firstSegment], ...remainingSegments);
    const fileStats = filePath && statSync(filePath, { throwIfNoEntry: false });
    if (!fileStats?.isFile?.()) return response.writeHead(404).end();
    response.writeHead(200, { 'content-length': fileStats.size, 'cache-control': 'no-store' });
    createReadStream(filePath, { highWaterMark: 1 << 20 }).pipe(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    routes,
    requests,
    /** Delays the responses for `path` until the returned function is called, then sends `body`. */
    deferResponse(path, body) {
      let sendResponse;
      const releasePromise = new Promise((resolve) => {
        sendResponse = resolve;
      });
      routes.set(path, (response) => releasePromise.then(() => response.end(body)));
      return sendResponse;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export function launchBrowser(...chromiumFlags) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim(),
    args: ['--disable-quic', '--no-first-run', '--disable-background-networking', ...chromiumFlags],
  });
}

/** Opens `url` in a page that closes when the test ends. An uncaught error fails the test. */
export async function openPage(testContext, browser, url) {
  const page = await browser.newPage();
  const pageErrors = [];
  page.on('pageerror', (error) => pageErrors.push(error));
  testContext.after(async () => {
    await page.close();
    if (pageErrors.length > 0) throw pageErrors[0];
  });
  await page.goto(url);
  return page;
}
