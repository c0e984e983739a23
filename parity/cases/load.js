// Cases that load one model: warnings, format detection, HTTP responses and confinement.

import { gzipSync } from 'node:zlib';
import { createObj, createStaticGltf, createVertices, createZip } from '../fixtures.js';

const ALL_SOURCES = ['disk', 'url', 'memory', 'fetch'];
const HTTP_SOURCES = ['url', 'fetch'];

const OBJ_TEXT = createObj();
const OBJ_WITH_LIBRARY = createObj({ header: 'mtllib paint.mtl\n' });
const SHAPE_GLTF = createStaticGltf();
const EXPECTED_SUCCESS = { vertices: createVertices(), warnings: [] };

const createResponse = (content, contentType) => ({
  content,
  headers: { 'content-type': contentType },
});
const HTML_RESPONSE = createResponse(
  '<!DOCTYPE html>\n<p>Please sign in to continue</p>\n',
  'text/html',
);
const ERROR_RESPONSES = {
  'an HTML page': HTML_RESPONSE,
  'an HTML page with a BOM': createResponse(`\ufeff\n${HTML_RESPONSE.content}`, 'text/html'),
  'an XML error': createResponse('<?xml version="1.0"?><Error>NoSuchKey</Error>', 'text/xml'),
  'a JSON error': createResponse('{"error":"the requested object is absent"}', 'application/json'),
};

const WARNING_CASES = [
  {
    name: 'a repeated warning reports its first line number and occurrence count',
    sources: ALL_SOURCES,
    // `OBJ_TEXT` has 7 lines, so the three texture coordinates are on lines 8 to 10.
    files: { 'shape.obj': `${OBJ_TEXT}${'vt nan 0\n'.repeat(3)}` },
    expected: { vertices: createVertices(), warnings: [/^line 8: .+ \(3 times\)$/] },
  },
];

const FORMAT_CASES = [
  ...Object.entries({
    'GLB named .obj': { 'shape.obj': SHAPE_GLTF.toGlb() },
    'OBJ named .glb': { 'shape.glb': OBJ_TEXT },
    'OBJ without an extension': { shape: OBJ_TEXT },
    'UTF-16 OBJ named .txt': { 'shape.txt': Buffer.from(`\ufeff${OBJ_TEXT}`, 'utf16le') },
    'glTF after whitespace, named .txt': {
      'shape.txt': `\n  ${SHAPE_GLTF.toJson(`data:application/octet-stream;base64,${SHAPE_GLTF.buffer.toString('base64')}`)}`,
    },
    'gzipped GLB named .obj': { 'shape.obj': gzipSync(SHAPE_GLTF.toGlb()) },
    'zipped glTF named .dat': {
      'shape.dat': createZip({ 'a.gltf': SHAPE_GLTF.toJson('a.bin'), 'a.bin': SHAPE_GLTF.buffer }),
    },
  }).map(([description, files]) => ({
    name: `format detection: ${description} loads`,
    sources: ALL_SOURCES,
    files,
    expected: EXPECTED_SUCCESS,
  })),
  {
    name: 'format detection: STL named .obj is rejected with an error that names STL',
    sources: ALL_SOURCES,
    files: { 'shape.obj': 'solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nendloop\n' },
    expected: { error: /STL/ },
  },
  {
    name: 'format detection: a truncated GLB is malformed',
    sources: ALL_SOURCES,
    files: { 'shape.glb': SHAPE_GLTF.toGlb().subarray(0, 100) },
    expected: { error: /shape\.glb/, errorKind: 'malformed' },
  },
];

const HTTP_CASES = [
  ...[403, 404, 500].map((status) => ({
    name: `HTTP: status ${status} fails the load, regardless of the body`,
    files: { 'shape.obj': { content: OBJ_TEXT, status } },
    expected: { error: new RegExp(`\\b${status}\\b`), errorKind: 'io' },
  })),
  {
    name: 'HTTP: status 206 with part of the file fails the load',
    files: {
      'shape.obj': {
        content: OBJ_TEXT,
        status: 206,
        headers: { 'content-range': `bytes 0-${OBJ_TEXT.length - 1}/1000` },
      },
    },
    expected: { error: /\b206\b/, errorKind: 'io' },
  },
  {
    name: 'HTTP: status 203 loads',
    files: { 'shape.obj': { content: OBJ_TEXT, status: 203 } },
    expected: EXPECTED_SUCCESS,
  },
  {
    name: 'HTTP: a material library with status 404 is not found',
    files: { 'shape.obj': OBJ_WITH_LIBRARY },
    expected: { vertices: createVertices(), warnings: [/paint\.mtl.*not found/] },
  },
  {
    name: 'HTTP: a material library with status 500 is reported with the status',
    files: { 'shape.obj': OBJ_WITH_LIBRARY, 'paint.mtl': { content: 'newmtl a\n', status: 500 } },
    expected: { vertices: createVertices(), warnings: [/paint\.mtl.*\b500\b/] },
  },
  {
    name: 'HTTP: an HTML page with status 200 as the model fails the load',
    files: { 'shape.obj': HTML_RESPONSE },
    expected: { error: /HTML/ },
  },
  {
    name: 'HTTP: an HTML page with status 200 as a buffer is not found',
    files: { 'shape.gltf': SHAPE_GLTF.toJson('shape.bin'), 'shape.bin': HTML_RESPONSE },
    expected: { error: /shape\.bin.*not found/ },
  },
  {
    name: 'HTTP: text with status 200 and the type text/html as a material library is not found',
    // `mw_download_end` has no parameter for the content type.
    sources: ['url'],
    files: { 'shape.obj': OBJ_WITH_LIBRARY, 'paint.mtl': createResponse('No file', 'text/html') },
    expected: { vertices: createVertices(), warnings: [/paint\.mtl.*not found/] },
  },
  ...Object.entries(ERROR_RESPONSES).map(([description, response]) => ({
    name: `HTTP: ${description} with status 200 as a material library is not found`,
    files: { 'shape.obj': OBJ_WITH_LIBRARY, 'paint.mtl': response },
    expected: { vertices: createVertices(), warnings: [/paint\.mtl.*not found/] },
  })),
].map((testCase) => ({ sources: HTTP_SOURCES, ...testCase }));

/** Each buffer exists and is valid, so the load fails only if the host rejects its path. */
function createConfinementCases(crossOriginUrl) {
  const createFiles = (bufferUri, bufferPath) => ({
    'site/shape.gltf': SHAPE_GLTF.toJson(bufferUri),
    [bufferPath]: SHAPE_GLTF.buffer,
  });
  const expectedRejection = { error: /shape\.bin/ };
  return [
    {
      name: 'confinement: a buffer in a subdirectory is read',
      sources: ['disk', ...HTTP_SOURCES],
      files: createFiles('data/shape.bin', 'site/data/shape.bin'),
      expected: EXPECTED_SUCCESS,
    },
    {
      name: 'confinement: a buffer above the directory is not read from disk',
      sources: ['disk'],
      files: createFiles('../private/shape.bin', 'private/shape.bin'),
      expected: expectedRejection,
    },
    {
      name: 'confinement: a sibling directory with the same name prefix is not read',
      sources: ['disk'],
      files: createFiles('../site2/shape.bin', 'site2/shape.bin'),
      expected: expectedRejection,
    },
    {
      name: 'confinement: a symbolic link out of the directory is not followed',
      sources: ['disk'],
      files: {
        ...createFiles('shape.bin', 'private/shape.bin'),
        'site/shape.bin': { linkTarget: '../private/shape.bin' },
      },
      expected: expectedRejection,
    },
    {
      name: 'confinement: a buffer in a hidden directory is not read',
      sources: ['disk'],
      files: createFiles('.private/shape.bin', 'site/.private/shape.bin'),
      expected: expectedRejection,
    },
    {
      name: 'confinement: a buffer on another origin is not requested',
      sources: HTTP_SOURCES,
      files: { 'shape.gltf': SHAPE_GLTF.toJson(`${crossOriginUrl}/shape.bin`) },
      expected: expectedRejection,
    },
  ];
}

export function createLoadCases(crossOriginUrl) {
  return [
    ...WARNING_CASES,
    ...FORMAT_CASES,
    ...HTTP_CASES,
    ...createConfinementCases(crossOriginUrl),
  ];
}
