// Truncated and partial HTTP responses, as route handlers for `startServer`.

import { gzipSync } from 'node:zlib';
import { createSquareObj } from './fixtures.js';

/** Every prefix of whole lines is a valid model, so only the transport can detect truncation. */
export const SQUARES_OBJ = Array.from({ length: 400 }, (_, x) => createSquareObj({ x })).join('');
const OBJ_FIRST_HALF = SQUARES_OBJ.slice(0, SQUARES_OBJ.indexOf('o ', SQUARES_OBJ.length / 2));

export const respondWith = (status, headers, body) => (response) =>
  response.writeHead(status, headers).end(body);

/** Sends half of the model with no length, and then calls `closeSocket` with the socket. */
export const sendWithoutLength =
  (closeSocket) =>
  ({ socket }) =>
    socket.write(`HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n${OBJ_FIRST_HALF}`, () =>
      closeSocket(socket),
    );

export const sendPartialContent = respondWith(
  206,
  { 'content-range': `bytes 0-${OBJ_FIRST_HALF.length - 1}/${SQUARES_OBJ.length}` },
  OBJ_FIRST_HALF,
);

/** The stream ends after a complete deflate block, without gzip's trailer. */
export const sendTruncatedGzip = respondWith(
  200,
  { 'content-encoding': 'gzip' },
  gzipSync(OBJ_FIRST_HALF).subarray(0, -8),
);

/** A glTF file of two points, whose buffer is `points.bin`. */
export const POINTS_GLTF = JSON.stringify({
  asset: { version: '2.0' },
  buffers: [{ uri: 'points.bin', byteLength: 24 }],
  bufferViews: [{ buffer: 0, byteLength: 24 }],
  accessors: [{ bufferView: 0, type: 'VEC3', componentType: 5126, count: 2 }],
  meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 0 }] }],
  nodes: [{ mesh: 0 }],
});
export const POINT_POSITIONS = Float32Array.of(1, 2, 3, 4, 5, 6);
