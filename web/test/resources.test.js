// The search for external resources, and the metadata that JavaScript receives.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { load } from 'meshwright';
import { loadModel } from 'meshwright/three';
import { createSquareObj, createTga, encodeUtf8 } from './fixtures.js';
import { createTempDirectory } from './temp-directory.js';

const OBJ_BYTES = encodeUtf8(createSquareObj({ material: 'm' }));
const createMtlBytes = (texturePath) => encodeUtf8(`newmtl m\nmap_Kd ${texturePath}\n`);
const getImageNames = (model) => model.images.map((image) => image.name);

/** A triangle whose buffer is at `uri`, with `extraProperties` added to the document. */
function createGltf(uri, extraProperties = {}) {
  const gltfDocument = {
    asset: { version: '2.0' },
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    materials: [{}],
    accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: 'VEC3' }],
    bufferViews: [{ buffer: 0, byteLength: 36 }],
    buffers: [{ uri, byteLength: 36 }],
    ...extraProperties,
  };
  return encodeUtf8(JSON.stringify(gltfDocument));
}

const POSITION_BYTES = new Uint8Array(Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0).buffer);

test('a texture is found by name and by stem, in `files` and on disk', async (context) => {
  for (const texturePath of ['D:\\job\\wall.tga', '..\\work\\wall.psd']) {
    const files = { 'paint.mtl': createMtlBytes(texturePath), 'art/Wall.tga': createTga(9, 9, 9) };
    const directory = createTempDirectory(context, { ...files, 'a.obj': OBJ_BYTES });
    for (const model of [await load(OBJ_BYTES, { files }), await load(join(directory, 'a.obj'))]) {
      assert.deepEqual(getImageNames(model), ['Wall']);
      assert.deepEqual(
        model.warnings.map((warning) => warning.kind),
        ['substituted'],
      );
    }
  }
});

test("the texture search in `files` includes the model's parent directory", async () => {
  const files = {
    'pack/source/paint.mtl': createMtlBytes('wall.tga'),
    'pack/textures/wall.tga': createTga(9, 9, 9),
  };
  const model = await load(OBJ_BYTES, { files, name: 'pack/source/a.obj' });
  assert.deepEqual(getImageNames(model), ['wall']);
});

test('a hidden file is not read, by its path, its name or a link', async (context) => {
  const directory = createTempDirectory(context, {
    'a.obj': OBJ_BYTES,
    '.private/key.tga': createTga(9, 9, 9),
  });
  const hiddenPath = join(directory, '.private/key.tga');
  symlinkSync(hiddenPath, join(directory, 'link.tga'));
  for (const texturePath of ['.private/key.tga', hiddenPath, 'key.tga', 'link.tga']) {
    writeFileSync(join(directory, 'paint.mtl'), createMtlBytes(texturePath));
    assert.deepEqual(getImageNames(await load(join(directory, 'a.obj'))), [], texturePath);
  }
});

test('UDIM tiles retain their materials when a larger build decodes the images', async () => {
  const objText = `${createSquareObj({ material: 'm' })}vt 1.5 0.5\nf 1/5 2/5 4/5\n`;
  const files = {
    'paint.mtl': createMtlBytes('a.<UDIM>.tga'),
    'a.1001.tga': createTga(9, 0, 0),
    'a.1002.tga': createTga(0, 9, 0),
  };
  const { meshes, materials, images, warnings } = await load(encodeUtf8(objText), { files });
  const getImage = ({ material }) => images[materials[material].textures.baseColor.image];
  assert.deepEqual(
    meshes[0].primitives.map((primitive) => getImage(primitive).name),
    ['a.1001', 'a.1002'],
  );
  assert.deepEqual([images[0].mediaType, warnings], ['image/png', []]);
});

test('a glTF URI is requested verbatim', async (context) => {
  let [gltf, requestedUrls] = [];
  const server = createServer((request, response) => {
    requestedUrls.push(request.url);
    response.end(request.url === '/m.gltf' ? gltf : POSITION_BYTES);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close());
  for (const [uri, expectedPath] of [
    ['m.bin?v=2', 'm.bin'],
    ['a%2Bb.bin', 'a+b.bin'],
    ['a+b.bin', 'a+b.bin'],
  ]) {
    [gltf, requestedUrls] = [createGltf(uri), []];
    const resourcePaths = [];
    await load(`http://127.0.0.1:${server.address().port}/m.gltf`, {
      onSideFile: (path) => resourcePaths.push(path),
    });
    assert.deepEqual([requestedUrls, resourcePaths], [['/m.gltf', `/${uri}`], [expectedPath]]);
  }
});

test('attribution, extras and visibility are in the model and in three.js objects', async () => {
  const extensions = { KHR_node_visibility: { visible: false } };
  const gltf = createGltf('m.bin', {
    asset: { version: '2.0', copyright: 'CC0' },
    nodes: [
      { mesh: 0, extras: { tag: 'P-101' } },
      { mesh: 0, extensions },
    ],
    materials: [{ extras: { finish: 'matt' } }],
  });
  const object = await loadModel(gltf, { files: { 'm.bin': POSITION_BYTES } });
  assert.equal(object.model.attributions[0].copyright, 'CC0');
  assert.deepEqual(
    object.model.nodes.map((node) => node.isHidden),
    [false, true],
  );
  const visibleMeshes = [];
  object.traverseVisible((child) => child.isMesh && visibleMeshes.push(child));
  assert.deepEqual(
    visibleMeshes.map((mesh) => [mesh.userData, mesh.material.userData]),
    [[{ tag: 'P-101' }, { finish: 'matt' }]],
  );
});

test("a warning's hint refers to the npm package's option", async () => {
  const { warnings } = await load(Buffer.from(createSquareObj({ name: '\xcf\xef' }), 'latin1'));
  assert.match(warnings[0].message, /; if names are .* set the option `encoding`/);
});

test('the content of a gzip file determines its format, regardless of its name', async () => {
  const files = { 'm.bin': POSITION_BYTES };
  const model = await load(gzipSync(createGltf('m.bin')), { name: 'a.obj.gz', files });
  assert.equal(model.counts.triangles, 1);
});
