// Downloads in Chromium: redirects, content codings, and applications' URL schemes.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { createSquareObj } from './fixtures.js';
import { launchBrowser, openPage, startServer, WEB_DIRECTORY } from './harness.js';
import { POINT_POSITIONS, POINTS_GLTF, respondWith, sendPartialContent } from './responses.js';

const CORS_HEADERS = { 'access-control-allow-headers': '*, authorization' };
const [pageServer, apiServer, storageServer, browser] = await Promise.all([
  startServer(),
  startServer({}, CORS_HEADERS),
  startServer({}, CORS_HEADERS),
  launchBrowser(),
]);
after(() =>
  Promise.all([pageServer, apiServer, storageServer, browser].map((resource) => resource.close())),
);

/** The model's warnings and first colour, or the error's message. */
function loadInPage(page, url, options) {
  return page.evaluate(
    async ([url, options]) => {
      const { load } = await import('meshwright');
      return load(url, options).then(
        ({ materials, warnings }) => ({ color: materials[0]?.baseColor, warnings }),
        (error) => error.message,
      );
    },
    [url, options],
  );
}

const openBlankPage = (context) => openPage(context, browser, `${pageServer.origin}/index.html`);

/** Responds to CORS preflights, and passes the other requests to `route`. */
const allowPreflight = (route) => (response, request) =>
  request.method === 'OPTIONS' ? response.end() : route(response, request);

const requireHeader = (name, route) =>
  allowPreflight((response, request) =>
    request.headers[name] ? route(response, request) : response.writeHead(401).end(),
  );

test('custom headers are never sent to another origin through a redirect', async (context) => {
  const page = await openBlankPage(context);
  const receivedCredentials = [];
  const sendModel = allowPreflight((response, { headers }) => {
    receivedCredentials.push(headers['x-api-key'] ?? headers.authorization);
    response.end(createSquareObj());
  });
  const createRedirectRoute = ({ origin }) => respondWith(302, { location: `${origin}/final.obj` });
  for (const server of [pageServer, apiServer, storageServer])
    server.routes.set('/final.obj', sendModel);
  const loadViaRedirect = async (server, route, headers = { 'x-api-key': 'secret' }) => {
    receivedCredentials.length = 0;
    server.routes.set('/first.obj', route);
    const loadResult = await loadInPage(page, `${server.origin}/first.obj`, {
      request: { headers },
    });
    return typeof loadResult === 'string' ? loadResult : receivedCredentials.at(-1);
  };

  for (const server of [pageServer, apiServer]) {
    await loadViaRedirect(server, allowPreflight(createRedirectRoute(storageServer)));
    assert.deepEqual(receivedCredentials, [undefined]);
    const errorMessage = await loadViaRedirect(
      server,
      requireHeader('x-api-key', createRedirectRoute(storageServer)),
    );
    assert.match(errorMessage, /load the final URL/);
    assert.deepEqual(receivedCredentials, []);
    const route = requireHeader('authorization', createRedirectRoute(storageServer));
    await loadViaRedirect(server, route, { authorization: 'Bearer secret' });
    assert.deepEqual(receivedCredentials, [undefined]);
  }
  assert.equal(
    await loadViaRedirect(pageServer, requireHeader('x-api-key', createRedirectRoute(pageServer))),
    'secret',
  );
  assert.equal(
    await loadViaRedirect(apiServer, allowPreflight(createRedirectRoute(apiServer))),
    'secret',
  );
});

test('a partial response, and a body that the browser has not decoded, fail', async (context) => {
  const page = await openBlankPage(context);
  pageServer.routes.set('/partial.obj', sendPartialContent);
  assert.match(await loadInPage(page, 'partial.obj'), /only part of the file/);
  const gzippedBody = gzipSync(Buffer.from(POINT_POSITIONS.buffer));
  pageServer.routes.set('/points.gltf', POINTS_GLTF);
  pageServer.routes.set(
    '/points.bin',
    respondWith(200, { 'content-encoding': 'gzip, identity' }, gzippedBody),
  );
  assert.match(await loadInPage(page, 'points.gltf'), /unsupported Content-Encoding/);
});

test("resources load under an application's scheme, from the model's host only", async (context) => {
  // A web view's scheme handler, which Chromium lacks, as a wrapper around the worker's `fetch`.
  const schemeHandlerSource = `{
    const fetchHttp = fetch;
    globalThis.fetch = async (url) => {
      const { body, status } = await fetchHttp(new URL(url).pathname);
      return new Response(body, { status });
    };
  }`;
  const workerSource = readFileSync(join(WEB_DIRECTORY, 'dist/worker/main.js'), 'utf8');
  pageServer.routes.set('/dist/worker/main.js', schemeHandlerSource + workerSource);
  context.after(() => pageServer.routes.delete('/dist/worker/main.js'));
  pageServer.routes.set('/models/paint.mtl', 'newmtl red\nKd 1 0 0\n');
  pageServer.routes.set('/outside.mtl', 'newmtl red\nKd 1 0 0\n');
  const page = await openBlankPage(context);
  const loadWithLibrary = (origin, libraryUrl) => {
    pageServer.routes.set(
      '/models/a.obj',
      `mtllib ${libraryUrl}\nusemtl red\n${createSquareObj()}`,
    );
    return loadInPage(page, `${origin}/models/a.obj`);
  };
  for (const origin of ['tauri://localhost', 'capacitor://localhost', 'app://.', 'file://']) {
    const expected = { color: [1, 0, 0, 1], warnings: [] };
    assert.deepEqual(await loadWithLibrary(origin, 'paint.mtl'), expected, origin);
  }
  for (const [origin, libraryUrl] of [
    ['app://one', 'app://two/outside.mtl'],
    ['app://one', 'tauri://one/outside.mtl'],
    ['file://', '../outside.mtl'],
  ]) {
    await loadWithLibrary(origin, libraryUrl);
    assert.ok(!pageServer.requests.includes('/outside.mtl'), libraryUrl);
  }
});

test("the element's bundle works from another origin", async (context) => {
  pageServer.routes.set('/local.obj', createSquareObj());
  const status = await (await openBlankPage(context)).evaluate(async (origin) => {
    await import(`${origin}/dist/app/meshwright-viewer.js`);
    const outcome = await (await document.createElement('meshwright-viewer').ready).load(
      'local.obj',
    );
    return outcome.message ?? outcome.status;
  }, storageServer.origin);
  assert.equal(status, 'loaded');
});
