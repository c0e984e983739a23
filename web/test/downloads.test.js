// The size and time limits of downloads.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { load } from 'meshwright';
import { createSquareObj } from './fixtures.js';
import { startServer } from './harness.js';

const server = await startServer();
after(() => server.close());

const OBJ_WITH_LIBRARY = createSquareObj({ material: 'red' });

function loadFromRoutes(modelRoute, libraryRoute, limits) {
  server.routes.set('/a.obj', modelRoute);
  server.routes.set('/paint.mtl', libraryRoute);
  return load(`${server.origin}/a.obj`, { limits });
}

const sendNothing = () => {};
const sendStalledBody = (response) => response.write(createSquareObj());

function sendEndlessBody(response) {
  const intervalId = setInterval(() => response.write('# comment\n'.repeat(1000)), 5);
  response.on('close', () => clearInterval(intervalId));
}

test('an idle timeout fails the load and closes the connection', async () => {
  for (const route of [sendNothing, sendStalledBody]) {
    const message = 'a.obj: timed out: no data received for 0.2 s (idle timeout `limits.silence`)';
    await assert.rejects(loadFromRoutes(route, '', { silence: 200 }), { kind: 'io', message });
  }
  let rejectionAssertion;
  await new Promise((onClose) => {
    const route = (response) => response.on('close', onClose);
    rejectionAssertion = assert.rejects(loadFromRoutes(route, '', { silence: 2000 }), {
      kind: 'io',
    });
  });
  await rejectionAssertion;
});

test('a resource that times out is omitted, with a warning', async () => {
  const model = await loadFromRoutes(OBJ_WITH_LIBRARY, sendStalledBody, { silence: 2000 });
  assert.equal(model.counts.triangles, 2);
  assert.match(model.warnings[0].message, /paint\.mtl.*timed out/);
});

test('the size limit applies to resources, `Content-Length` and decompressed bytes', async () => {
  const sendLargeContentLength = (response) =>
    response.writeHead(200, { 'content-length': 1e12 }).write('#');
  const sendCompressedBody = (response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('\n'.repeat(1e6)));
  const expectedError = { kind: 'too_large', message: /^a\.obj: .* limit of 50000 bytes$/ };
  for (const route of [sendEndlessBody, sendLargeContentLength, sendCompressedBody]) {
    await assert.rejects(loadFromRoutes(route, '', { bytes: 50_000 }), expectedError);
    await assert.rejects(loadFromRoutes(OBJ_WITH_LIBRARY, route, { bytes: 50_000 }), expectedError);
  }
  await assert.rejects(loadFromRoutes(sendLargeContentLength, ''), {
    message: /limit of 17179869184 bytes/,
  });
});

test('an endless download fails at the time limit', async () => {
  const expectedError = { message: /took over 0\.2 s/ };
  await assert.rejects(loadFromRoutes(sendEndlessBody, '', { time: 200 }), expectedError);
});

test('`Infinity` removes a limit, and an invalid limit is reported in the error', async () => {
  const limits = { bytes: Infinity, time: Infinity, silence: Infinity };
  assert.equal((await loadFromRoutes(createSquareObj(), '', limits)).counts.triangles, 2);
  assert.equal((await loadFromRoutes(createSquareObj(), '', null)).counts.triangles, 2);
  const expectedError = { kind: 'invalid_option', message: /limits\.silence/ };
  await assert.rejects(loadFromRoutes(createSquareObj(), '', { silence: 0 }), expectedError);
});
