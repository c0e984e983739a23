// The root entry point, in Node.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createReadStream, readFileSync } from 'node:fs';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { bind, load, loadWardrobe, MeshwrightError, ready } from 'meshwright';
import { loadModel, OBJLoader } from 'meshwright/three';
import { assertNear } from './assertions.js';
import { createSquareObj, createTga, encodeUtf8, generateTriangleChunks } from './fixtures.js';
import { SAMPLES_DIRECTORY, startServer, WEB_DIRECTORY } from './harness.js';
import { createTempDirectory } from './temp-directory.js';

const TUNNEL_PATH = join(SAMPLES_DIRECTORY, 'tunnel/tunnel.obj');
const RED_MTL = 'newmtl red\nKd 1 0 0\n';
const SQUARE_BYTES = encodeUtf8(createSquareObj());

const getWarningKinds = ({ warnings }) => warnings.map((warning) => warning.kind);

/** Runs the module `script` in a new Node process, and parses its output as JSON. */
function runScript(script, ...nodeFlags) {
  const nodeArguments = [...nodeFlags, '--input-type=module', '--eval', script];
  const options = { cwd: WEB_DIRECTORY, timeout: 120_000 };
  return JSON.parse(execFileSync(process.execPath, nodeArguments, options));
}

test('every kind of source produces the same geometry', async () => {
  const objBytes = readFileSync(TUNNEL_PATH);
  const expectedModel = await load(TUNNEL_PATH);
  assert.deepEqual(expectedModel.warnings, []);
  assert.equal(expectedModel.images.length, 6);
  const sources = [
    objBytes,
    new Uint8Array(objBytes).buffer,
    new File([objBytes], 'tunnel.obj'),
    new Response(objBytes),
    new Blob([objBytes]).stream(),
    createReadStream(TUNNEL_PATH, { highWaterMark: 300 }),
    gzipSync(objBytes),
  ];
  for (const source of sources) assert.deepEqual((await load(source)).meshes, expectedModel.meshes);
  assert.deepEqual(objBytes, readFileSync(TUNNEL_PATH), "the caller's bytes are unchanged");
});

test('survey coordinates are preserved to 0.25 mm', async () => {
  const [x, y, z] = [39_500_000.123, 3_400_000.456, 250.789];
  const model = await load(encodeUtf8(createSquareObj({ x, y, z })));
  const { positions, indices } = model.meshes[0].primitives[0];
  const { translation } = model.nodes.find((node) => node.mesh === 0);
  const firstVertexPosition = translation.map(
    (nodeOffset, axis) => nodeOffset + positions[indices[0] * 3 + axis],
  );
  assertNear(firstVertexPosition, [x, y, z], 0.00025);
});

test('options set the placement, the colour and tangents', async () => {
  const options = { scale: 2, offset: [10, 0, 0], up: 'z', color: 'red', tangents: true };
  const model = await load(SQUARE_BYTES, options);
  assert.deepEqual(model.bounds, { min: [10, 0, -2], max: [12, 0, 0] });
  assert.deepEqual(model.materials[0].baseColor, [1, 0, 0, 1]);
  assert.equal(model.meshes[0].primitives[0].tangents.length, 16);
});

test('the error for an invalid option reports the option or its value', async () => {
  for (const [options, message] of [
    [{ scale: -1 }, /scale/],
    [{ scale: Number.NaN }, /`scale`/],
    [{ offset: [0, Number.POSITIVE_INFINITY, 0] }, /`offset`/],
    [{ offset: [0, 0] }, /`offset`/],
    [{ color: 'reddish' }, /reddish/],
    [{ normals: 'soft' }, /normals/],
    [{ recenter: 'yes' }, /"yes", expected a boolean/],
  ]) {
    await assert.rejects(load(SQUARE_BYTES, options), { kind: 'invalid_option', message });
  }
});

test('thousands of meshes are distinct views of a few buffers', async () => {
  const squareObjTexts = Array.from({ length: 3000 }, (_, index) =>
    createSquareObj({ x: index / 8, name: `part-${index}` }),
  );
  const { meshes, nodes } = await load(encodeUtf8(squareObjTexts.join('')));
  const primitives = meshes.flatMap((mesh) => mesh.primitives);
  const buffers = primitives.flatMap(({ positions, indices }) => [
    positions.buffer,
    indices.buffer,
  ]);
  assert.ok(new Set(buffers).size < 4);
  assert.equal(nodes.at(-1).name, 'part-2999');
  for (const [index, { positions, bounds }] of primitives.entries()) {
    assert.equal(positions[0], index / 8);
    assert.deepEqual(bounds, { min: [index / 8, 0, 0], max: [index / 8 + 1, 1, 0] });
  }
});

test('bytes of any size load as a stream does, into buffers that are over half used', async () => {
  const createStrip = (y) => {
    const edgeStatements = Array.from({ length: 30 * y }, (_, x) => `v ${x} ${y} 0\nv ${x} ${y} 1`);
    const quadStatements = edgeStatements
      .slice(1)
      .map((edgeStatement) => `${edgeStatement}\nf -4 -3 -1 -2`);
    return [`o 部件-${y}-𝄞`, edgeStatements[0], ...quadStatements, ''].join('\n');
  };
  const sumByteLengths = (binaryObjects) =>
    binaryObjects.reduce((sum, binaryObject) => sum + binaryObject.byteLength, 0);
  for (const partCount of [2, 30, 90, 250]) {
    const stripObjTexts = Array.from({ length: partCount }, (_, index) => createStrip(index + 1));
    const objBytes = encodeUtf8(stripObjTexts.join(''));
    const model = await load(objBytes);
    assert.deepEqual(model, await load(new Blob([objBytes])));
    assert.equal(model.nodes.at(-1).name, `部件-${partCount}-𝄞`);
    const primitives = model.meshes.map((mesh) => mesh.primitives[0]);
    const typedArrays = primitives.flatMap(({ positions, indices }) => [positions, indices]);
    const buffers = [...new Set(typedArrays.map((typedArray) => typedArray.buffer))];
    assert.ok(sumByteLengths(buffers) < 2 * sumByteLengths(typedArrays));
  }
});

test('a parse error has its file and line, and the next load succeeds', async () => {
  const objBytes = encodeUtf8('v 0 0 0\nf 1 2 9\n');
  const error = await load(objBytes, { name: 'shaft.obj' }).catch((reason) => reason);
  assert.ok(error instanceof MeshwrightError);
  assert.deepEqual([error.kind, error.file, error.line], ['malformed', 'shaft.obj', 2]);
  await assert.rejects(load(new Uint8Array()), { kind: 'malformed' });
  await assert.rejects(load('missing.obj'), { kind: 'io', message: /^missing\.obj: / });
  await assert.rejects(load(42), { kind: 'invalid_option' });
  assert.equal((await load(SQUARE_BYTES)).counts.triangles, 2);
});

test('the last progress report has the file size', async () => {
  const [objBytes, progressReports] = [readFileSync(TUNNEL_PATH), []];
  await load(objBytes, { onProgress: (progress) => progressReports.push(progress) });
  assert.deepEqual(progressReports.at(-1), { done: objBytes.length, total: objBytes.length });
});

test('an abort rejects with its reason and cancels a stalled stream', async () => {
  const abortController = new AbortController();
  const [firstChunk] = generateTriangleChunks(1);
  let stream;
  const cancellationPromise = new Promise((cancel) => {
    stream = new ReadableStream({
      start: (streamController) => streamController.enqueue(firstChunk),
      cancel,
    });
  });
  const onProgress = () => abortController.abort('test reason');
  await assert.rejects(load(stream, { signal: abortController.signal, onProgress }), /test reason/);
  await cancellationPromise;
  await assert.rejects(load(TUNNEL_PATH, { signal: abortController.signal }), /test reason/);
});

test("a large worker's memory is released after two idle seconds", () => {
  // A new process has no other workers, whose timers would not be mocked.
  const [triangleCount, bytesBeforeTimeout, bytesAfterTimeout] = runScript(`
    import { mock } from 'node:test';
    import { load, wasmMemory } from 'meshwright';
    import { generateTriangleChunks } from './test/fixtures.js';
    mock.timers.enable({ apis: ['setTimeout'] });
    const { counts } = await load((async function* () { yield* generateTriangleChunks(3e6); })());
    mock.timers.tick(1999);
    const bytesBeforeTimeout = wasmMemory();
    mock.timers.tick(1);
    console.log(JSON.stringify([counts.triangles, bytesBeforeTimeout, wasmMemory()]));`);
  assert.equal(triangleCount, 3_000_000);
  assert.ok(bytesBeforeTimeout > 192 << 20, `the worker has ${bytesBeforeTimeout} bytes`);
  assert.equal(bytesAfterTimeout, 0);
});

test('`files` are resolved relative to the model, case-insensitively', async () => {
  const objBlob = new Blob([createSquareObj({ material: 'red' })]);
  const files = { 'site/a/model.obj': objBlob, 'site/a/PAINT.MTL': encodeUtf8(RED_MTL) };
  assert.deepEqual((await load(objBlob, { files })).materials[0].baseColor, [1, 0, 0, 1]);
});

test('deferred materials equal those that the full build loads directly', async () => {
  const mtlText = 'newmtl leaf\nmap_Kd a.tga\nmap_d b.tga\nbump b.tga\nmap_Ke missing.png\n';
  const files = {
    'paint.mtl': encodeUtf8(mtlText),
    'a.tga': createTga(255, 0, 0),
    'b.tga': createTga(90, 90, 90),
  };
  const objText = `${createSquareObj({ material: 'leaf' })}vn 0 0 0\nf 1//1 2//1 3//1\n`;
  const [deferredModel, directModel] = await Promise.all(
    [encodeUtf8(objText), gzipSync(objText)].map((source) => load(source, { files })),
  );
  assert.deepEqual(deferredModel, directModel);
  assert.deepEqual(Object.keys(deferredModel.materials[0].textures), ['baseColor', 'normal']);
  assert.deepEqual(getWarningKinds(deferredModel).sort(), ['bad_normal', 'missing_file']);
});

test('a rotation too small to change `w` is preserved', async () => {
  const rotation = [0, 0.0002, 0, 1];
  const gltf = {
    asset: { version: '2.0' },
    accessors: [{ type: 'VEC3', componentType: 5126, count: 1 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 0 }] }],
    nodes: [{ name: 'rotated', rotation, mesh: 0 }],
  };
  const object = await loadModel(encodeUtf8(JSON.stringify(gltf)));
  assertNear(object.getObjectByName('rotated').quaternion.toArray(), rotation, 1e-7);
});

test('byte order marks, UTF-16 and GBK produce the same model as UTF-8', async () => {
  const objAndMtlTexts = [createSquareObj({ material: 'red', name: '巷道' }), RED_MTL];
  const loadFiles = ([objBytes, mtlBytes], options) =>
    load(objBytes, { files: { 'paint.mtl': mtlBytes }, ...options });
  const encodeWithBom = (encoding) =>
    objAndMtlTexts.map((text) => Buffer.from(`\ufeff${text}`, encoding));
  const [utf8Files, utf16Files] = [objAndMtlTexts.map(encodeUtf8), encodeWithBom('utf16le')];
  const gbkObjBytes = Buffer.from(objAndMtlTexts[0].replace('巷道', '\xcf\xef\xb5\xc0'), 'latin1');
  const expectedModel = await loadFiles(utf8Files);
  assert.deepEqual(
    [expectedModel.nodes[0].name, expectedModel.materials[0].baseColor],
    ['巷道', [1, 0, 0, 1]],
  );
  for (const files of [encodeWithBom('utf8'), utf16Files, [utf8Files[0], utf16Files[1]]]) {
    assert.deepEqual(await loadFiles(files), expectedModel);
  }
  assert.deepEqual(
    await loadFiles([gbkObjBytes, utf8Files[1]], { encoding: 'gbk' }),
    expectedModel,
  );
});

test("resources on disk are confined to the model's directory", async (context) => {
  const tempDirectory = createTempDirectory(context, {
    'private.mtl': RED_MTL,
    'upload/a.obj': '',
  });
  const modelPath = join(tempDirectory, 'upload/a.obj');
  await symlink(join(tempDirectory, 'private.mtl'), join(tempDirectory, 'upload/link.mtl'));
  for (const libraryPath of ['../private.mtl', 'link.mtl', join(tempDirectory, 'private.mtl')]) {
    await writeFile(modelPath, `mtllib ${libraryPath}\nusemtl red\n${createSquareObj()}`);
    assert.deepEqual(getWarningKinds(await load(modelPath)), ['outside_root']);
  }
});

test("resources on a server are confined to the model's origin", async (context) => {
  const [server, crossOriginServer] = await Promise.all([startServer(), startServer()]);
  context.after(() => [server, crossOriginServer].map((testServer) => testServer.close()));
  crossOriginServer.routes.set('/paint.mtl', RED_MTL);
  const location = `${crossOriginServer.origin}/paint.mtl`;
  server.routes.set('/moved.mtl', (response) => response.writeHead(302, { location }).end());
  server.routes.set('/a #1.mtl', RED_MTL);
  const loadWithLibrary = (libraryUrl) => {
    server.routes.set('/a.obj', `mtllib ${libraryUrl}\nusemtl red\n${createSquareObj()}`);
    return load(`${server.origin}/a.obj`);
  };
  for (const libraryUrl of [location, location.replace('http:', ''), 'moved.mtl']) {
    assert.equal((await loadWithLibrary(libraryUrl)).warnings.length, 1);
  }
  assert.deepEqual(crossOriginServer.requests, []);
  for (const libraryUrl of ['a #1.mtl', `${server.origin}/a%20%231.mtl`]) {
    assert.deepEqual((await loadWithLibrary(libraryUrl)).materials[0].baseColor, [1, 0, 0, 1]);
  }
});

test('FBX and compressed glTF load', async () => {
  const dataDirectory = join(WEB_DIRECTORY, '../crates/meshwright/tests/formats/data');
  for (const fileName of ['flag.fbx', 'square-draco.glb', 'square-meshopt.glb']) {
    assert.ok((await load(join(dataDirectory, fileName))).counts.triangles >= 2, fileName);
  }
});

test("a manifest's files, defaults, hidden slots and outfits are applied", async (context) => {
  const manifest = {
    files: ['wardrobe.glb'],
    skeleton: 'skeleton.glb',
    defaults: { coat: '003' },
    hides: { 'coat=001': ['hair'] },
    outfits: { miner: { wear: { coat: '001' } } },
  };
  const manifestSource = { source: encodeUtf8(JSON.stringify(manifest)), name: 'wardrobe.json' };
  const basePath = join(SAMPLES_DIRECTORY, 'character/skeleton.glb');
  const wardrobe = await loadWardrobe(manifestSource, { base: basePath });
  context.after(() => wardrobe.dispose());
  const defaultState = await wardrobe.dress(null, { outfit: '' });
  const minerState = await wardrobe.dress(defaultState.outfit, { outfit: 'miner' });
  assert.deepEqual([defaultState.outfit.wear.coat, minerState.outfit.wear.coat], ['003', '001']);
  assert.equal(minerState.visible.length, defaultState.visible.length - 1);
  await assert.rejects(loadWardrobe(manifestSource), {
    message: /wardrobe\.glb: the wardrobe needs/,
  });
});

/** A chain of bones along Y, with one skin whose joints are in reverse order. */
function createRig(...boneNames) {
  const transform = { translation: [0, 1, 0], rotation: [0, 0, 0, 1], scale: [1, 1, 1] };
  const createTranslationMatrix = (y) => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, y, 0, 1];
  const bones = boneNames.map((name, index) => {
    return { name, parent: index ? index - 1 : null, ...transform };
  });
  const joints = [...boneNames.keys()].reverse();
  const inverseBinds = joints.flatMap((boneIndex) => createTranslationMatrix(-1 - boneIndex));
  return { bones, skins: [{ joints, inverseBinds: Float32Array.from(inverseBinds) }] };
}

test('`bind` matches bones by name, and its error reports an unmatched root', async () => {
  const skeleton = createRig('Hips', 'Head');
  const [binding] = await bind(createRig('mixamorig:hips', 'mixamorig:head', 'Tail'), skeleton);
  assert.deepEqual([...binding.joints], [2, 1, 0]);
  assert.deepEqual([binding.grafts[0].name, binding.grafts[0].parent], ['Tail', 1]);
  await assert.rejects(bind(createRig('Root'), skeleton), { kind: 'dress', message: /Root/ });
  const [aliasedBinding] = await bind(createRig('Root'), skeleton, { aliases: { Root: 'Hips' } });
  assert.deepEqual([...aliasedBinding.joints], [0]);
});

test('out of memory fails only the load that caused it, and idle workers let Node exit', () => {
  const script = `
    import { load } from 'meshwright';
    import { createSquareObj, encodeUtf8, generateTriangleChunks } from './test/fixtures.js';
    const endlessStream = (async function* () { yield* generateTriangleChunks(Infinity); })();
    const blobs = Array.from({ length: 12 }, () => new Blob([...generateTriangleChunks(100_000)]));
    const results = await Promise.allSettled([endlessStream, ...blobs].map((source) => load(source)));
    results.push({ value: await load(encodeUtf8(createSquareObj())) });
    console.log(JSON.stringify(results.map(({ reason, value }) => reason?.kind ?? value.counts.triangles)));`;
  const expected = ['too_large', ...Array(12).fill(100_000), 2];
  assert.deepEqual(runScript(script, '--wasm-max-mem-pages=4000'), expected);
});

test('a stream loads immediately after another load has run out of memory', () => {
  const script = `
    import { load } from 'meshwright';
    import { createSquareObj, generateTriangleChunks } from './test/fixtures.js';
    const endlessStream = (async function* () { yield* generateTriangleChunks(Infinity); })();
    const response = new Response(createSquareObj());
    const { counts } = await load(endlessStream).catch(() => load(response));
    console.log(counts.triangles);`;
  assert.equal(runScript(script, '--wasm-max-mem-pages=1000'), 2);
});

test('a callback that throws a string does not stall the load', async () => {
  const onSideFile = () => {
    throw 'test reason';
  };
  assert.match((await load(TUNNEL_PATH, { onSideFile })).warnings[0].message, /test reason/);
});

test("`parseAsync` does not convert the file's bytes to a string on the page", async (context) => {
  const toStringMock = context.mock.method(Object.getPrototypeOf(Uint8Array.prototype), 'toString');
  const { model } = await new OBJLoader().parseAsync(createSquareObj());
  assert.deepEqual([model.counts.triangles, toStringMock.mock.callCount()], [2, 0]);
});

test('for a string source, `encoding` applies only to material libraries', async (context) => {
  const server = await startServer();
  context.after(() => server.close());
  server.routes.set('/paint.mtl', Buffer.from('newmtl \xcf\xef\nKd 1 0 0\n', 'latin1'));
  const loader = new OBJLoader().setOptions({ encoding: 'gbk' });
  const objText = createSquareObj({ name: '巷道', material: '巷' });
  const { model } = await loader.parseAsync(objText, `${server.origin}/`);
  const [{ name, baseColor }] = model.materials;
  assert.deepEqual([model.nodes[0].name, name, baseColor], ['巷道', '巷', [1, 0, 0, 1]]);
  await ready();
  assert.equal(loader.parse(objText).model.nodes[0].name, '巷道');
});

test('`parse` rejects `tangents`, which require a larger WebAssembly build', async () => {
  await ready();
  const loader = new OBJLoader().setOptions({ tangents: true });
  const expectedError = { kind: 'unsupported', message: /parseAsync/ };
  assert.throws(() => loader.parse(createSquareObj()), expectedError);
});

test('the WebAssembly for OBJ is under 300 KB gzipped', () => {
  const { length } = gzipSync(readFileSync(join(WEB_DIRECTORY, 'src/wasm/obj_bg.wasm')));
  assert.ok(length < 300_000, `obj_bg.wasm is ${length} bytes gzipped: expected under 300000`);
});
