// Downloads in Node: truncated bodies, content codings, redirects, and URL redaction.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { inspect } from 'node:util';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { load, loadWardrobe } from 'meshwright';
import { Stage } from 'meshwright/three';
import { createSquareObj } from './fixtures.js';
import { startServer } from './harness.js';
import {
  POINT_POSITIONS,
  POINTS_GLTF,
  respondWith,
  SQUARES_OBJ,
  sendPartialContent,
  sendTruncatedGzip,
  sendWithoutLength,
} from './responses.js';

const [server, crossOriginServer] = await Promise.all([startServer(), startServer()]);
after(() => [server, crossOriginServer].map((testServer) => testServer.close()));

const RED_MTL = 'newmtl red\nKd 1 0 0\n';

function loadFromRoute(route, options) {
  server.routes.set('/a.obj', route);
  return load(`${server.origin}/a.obj`, options);
}

async function loadPointPositions(route) {
  server.routes.set('/points.gltf', POINTS_GLTF).set('/points.bin', route);
  return (await load(`${server.origin}/points.gltf`)).meshes[0].primitives[0].positions;
}

test('a reset in a body with no length fails, and a graceful close does not', async () => {
  const expectedError = { kind: 'io', message: /^a\.obj: .*truncated.*ECONNRESET/ };
  await assert.rejects(
    loadFromRoute(sendWithoutLength((socket) => socket.resetAndDestroy())),
    expectedError,
  );

  // Here the reset arrives after the client has read the data.
  const { promise: socketPromise, resolve } = createDeferred();
  const onProgress = () =>
    socketPromise.then((socket) => socket.destroyed || socket.resetAndDestroy());
  await assert.rejects(loadFromRoute(sendWithoutLength(resolve), { onProgress }), expectedError);

  const { counts } = await loadFromRoute(sendWithoutLength((socket) => socket.end()));
  assert.ok(counts.triangles > 0);
});

function createDeferred() {
  const deferred = {};
  deferred.promise = new Promise((resolve) => Object.assign(deferred, { resolve }));
  return deferred;
}

test('a partial response fails unless a range was requested or it is the whole file', async () => {
  const expectedError = { kind: 'io', message: /only part of the file: status 206/ };
  await assert.rejects(loadFromRoute(sendPartialContent), expectedError);
  await assert.rejects(load(await fetch(`${server.origin}/a.obj`)), expectedError);
  const request = { headers: { range: 'bytes=0-' } };
  assert.ok((await loadFromRoute(sendPartialContent, { request })).counts.triangles > 0);
  const contentRange = `bytes 0-${SQUARES_OBJ.length - 1}/${SQUARES_OBJ.length}`;
  const { counts } = await loadFromRoute(
    respondWith(206, { 'content-range': contentRange }, SQUARES_OBJ),
  );
  assert.equal(counts.triangles, 800);
  await assert.rejects(
    loadFromRoute(respondWith(202, {}, createSquareObj())),
    /responded with 202/,
  );
});

test('a truncated content coding fails', async () => {
  const truncatedBrotli = brotliCompressSync(SQUARES_OBJ).subarray(0, -1);
  for (const route of [
    sendTruncatedGzip,
    respondWith(200, { 'content-encoding': 'br' }, truncatedBrotli),
  ]) {
    await assert.rejects(loadFromRoute(route), { kind: 'io', message: /truncated or damaged/ });
  }
});

test('a truncated resource is not used', async () => {
  const sendReset = sendWithoutLength((socket) => socket.resetAndDestroy());
  for (const route of [sendReset, sendPartialContent, sendTruncatedGzip]) {
    await assert.rejects(loadPointPositions(route), /points\.bin.*(truncated|only part)/);
  }
});

test('`Content-Encoding` is a list in any letter case', async () => {
  const unencodedBody = Buffer.from(POINT_POSITIONS.buffer);
  for (const [contentEncoding, body] of [
    ['GZip', gzipSync(unencodedBody)],
    ['gzip, identity', gzipSync(unencodedBody)],
    ['gzip,BR', brotliCompressSync(gzipSync(unencodedBody))],
    [['gzip', 'gzip'], gzipSync(gzipSync(unencodedBody))],
    ['UTF-8', unencodedBody],
  ]) {
    const positions = await loadPointPositions(
      respondWith(200, { 'content-encoding': contentEncoding }, body),
    );
    assert.deepEqual(positions, POINT_POSITIONS, String(contentEncoding));
  }
  await assert.rejects(
    loadPointPositions(
      respondWith(200, { 'content-encoding': 'identity, compress' }, unencodedBody),
    ),
    /unsupported Content-Encoding "compress"/,
  );
});

test('an error page with a success status is not read as a buffer', async () => {
  const errorText = 'The requested file does not exist.';
  for (const [mediaType, body] of [
    ['Text/HTML; Charset=UTF-8', `<h2>${errorText}</h2>`],
    ['text/html', `Warning: ${errorText}<br>`],
    ['application/xhtml+xml', `<?xml version="1.0"?><p>${errorText}</p>`],
    ['application/JSON', `["${errorText}"]`],
    ['text/plain', `{"error": "${errorText}"}`],
    ['application/octet-stream', `<!DOCTYPE html><p>${errorText}`],
  ]) {
    const route = respondWith(200, { 'content-type': mediaType }, body);
    await assert.rejects(loadPointPositions(route), /points\.bin.*not found/, mediaType);
  }
  const route = respondWith(
    200,
    { 'content-type': 'text/html' },
    Buffer.from(POINT_POSITIONS.buffer),
  );
  assert.deepEqual(await loadPointPositions(route), POINT_POSITIONS);
});

test('a page with OBJ statements is rejected, and a model with an HTML media type loads', async () => {
  const headers = { 'content-type': 'TEXT/HTML' };
  const htmlPageRoute = respondWith(200, headers, `<div>\n${createSquareObj()}</div>\n`);
  await assert.rejects(loadFromRoute(htmlPageRoute), { kind: 'malformed', message: /HTML/ });
  await assert.rejects(load(await fetch(`${server.origin}/a.obj`)), /HTML/);
  server.routes.set('/paint.mtl', respondWith(200, headers, RED_MTL));
  const { materials } = await loadFromRoute(
    respondWith(200, headers, createSquareObj({ material: 'red' })),
  );
  assert.deepEqual(materials[0].baseColor, [1, 0, 0, 1]);
});

test("custom headers follow a redirect only within the model's origin", async () => {
  const receivedApiKeys = [];
  const createKeyRecordingRoute = (content) => (response, request) => {
    receivedApiKeys.push(request.headers['x-api-key']);
    response.end(content);
  };
  for (const testServer of [server, crossOriginServer]) {
    testServer.routes.set(
      '/moved.obj',
      createKeyRecordingRoute(createSquareObj({ material: 'red' })),
    );
    testServer.routes.set('/paint.mtl', createKeyRecordingRoute(RED_MTL));
  }
  const request = { headers: { 'x-api-key': 'secret' } };
  for (const { origin } of [server, crossOriginServer]) {
    await loadFromRoute(respondWith(302, { location: `${origin}/moved.obj` }), { request });
  }
  await load(await fetch(`${server.origin}/a.obj`), { request });
  assert.deepEqual(receivedApiKeys, [
    'secret',
    'secret',
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
});

test("a URL's credentials authorize the model and its resources", async () => {
  const expectedAuthorization = `Basic ${Buffer.from('ann:p@ss').toString('base64')}`;
  const requireAuthorization = (content) => (response, request) =>
    response
      .writeHead(request.headers.authorization === expectedAuthorization ? 200 : 401)
      .end(content);
  server.routes.set('/private.obj', requireAuthorization(createSquareObj({ material: 'red' })));
  server.routes.set('/paint.mtl', requireAuthorization(RED_MTL));
  const model = await load(`${server.origin.replace('//', '//ann:p%40ss@')}/private.obj`);
  assert.deepEqual(model.materials[0].baseColor, [1, 0, 0, 1]);
});

test("no error, warning, name or id has a URL's password or query values", async () => {
  const originWithCredentials = server.origin.replace('//', '//ann:SECRET@');
  const crossOriginUrl = `${crossOriginServer.origin.replace('//', '//ann:SECRET@')}/a.mtl?sig=SECRET`;
  server.routes.set('/signed.obj', `mtllib ${crossOriginUrl}\nusemtl red\n${createSquareObj()}`);
  server.routes.set('/broken.obj', 'f 1 2 3\n');
  server.routes.set('/wardrobe.json', JSON.stringify({ files: [crossOriginUrl] }));
  const stage = await Stage.create();
  const outputs = [];
  stage.addEventListener('request', ({ id }) => outputs.push(id));
  const urls = [
    ...['', '/', '/absent.obj', '/broken.obj', '/signed.obj'].map(
      (path) => originWithCredentials + path,
    ),
    'https://ann:SECRET/x@127.0.0.1/a.obj',
    'https://ann:SECRET@',
  ].map((url) => `${url}?token=SECRET&SECRET`);
  for (const url of urls) {
    outputs.push(await load(url).catch((error) => error));
    outputs.push(await load(url, { name: urls[2] }).catch((error) => error));
    outputs.push((await stage.load(url)).message);
  }
  stage.send('LoadObjModel', { url: urls[2] });
  stage.unloadAll();
  outputs.push(
    await loadWardrobe(`${originWithCredentials}/wardrobe.json`).catch((error) => error),
  );
  const outputText = inspect(outputs, { depth: null });
  assert.match(outputText, /\/127\.0\.0\.1:\d+\/a\.mtl\?sig=\*\*\*/);
  assert.doesNotMatch(outputText, /SECRET/);
});

test('a request on a kept-alive connection that the server has closed is retried', async (context) => {
  const closingServer = await startServer();
  context.after(() => closingServer.close());
  const usedSockets = new WeakSet();
  const respondOncePerSocket = (content) => (response) => {
    if (usedSockets.has(response.socket)) return response.socket.destroy();
    usedSockets.add(response.socket);
    response.end(content);
  };
  closingServer.routes.set('/a.obj', respondOncePerSocket(createSquareObj({ material: 'red' })));
  closingServer.routes.set('/paint.mtl', respondOncePerSocket(RED_MTL));
  for (let attempt = 0; attempt < 3; attempt++) {
    assert.deepEqual((await load(`${closingServer.origin}/a.obj`)).warnings, []);
  }
});

test("a resource follows a redirect only within the model's origin", async () => {
  const loadWithRedirect = ({ origin }) => {
    server.routes.set('/paint.mtl', respondWith(302, { location: `${origin}/moved.mtl` }));
    return loadFromRoute(createSquareObj({ material: 'red' }));
  };
  for (const testServer of [server, crossOriginServer])
    testServer.routes.set('/moved.mtl', RED_MTL);
  assert.deepEqual((await loadWithRedirect(server)).materials[0].baseColor, [1, 0, 0, 1]);
  assert.equal((await loadWithRedirect(crossOriginServer)).warnings[0].kind, 'outside_root');
  assert.ok(!crossOriginServer.requests.includes('/moved.mtl'));
});

test('a redirect loop, and a redirect to another scheme, fail', async () => {
  for (const [location, message] of [
    ['/a.obj', /redirected more than 10 times/],
    ['file:///a.obj', /not safe to follow/],
  ]) {
    await assert.rejects(loadFromRoute(respondWith(302, { location })), { kind: 'io', message });
  }
});
