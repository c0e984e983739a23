// Pack resolution from every kind of source, in Node.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { listModelPaths, loadWardrobe } from 'meshwright';
import { Wardrobe } from 'meshwright/three';
import { Box3 } from 'three';
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { assertNear } from './assertions.js';
import { createSquareObj, createTga, encodeUtf8 } from './fixtures.js';
import { startServer } from './harness.js';
import {
  createCharacterGlb,
  encodeManifest,
  MISMATCHED_RIG_FILES,
  PACKS,
} from './pack-fixtures.js';
import { createTempDirectory } from './temp-directory.js';

const server = await startServer();
after(() => server.close());

/** Returns `files` in each form that `loadWardrobe` accepts, as its arguments. */
function listSourceForms(context, files) {
  const zipBytes = zipSync(files);
  const packDirectory = createTempDirectory(context, files);
  const zipDirectory = createTempDirectory(context, { 'pack.zip': zipBytes });
  server.routes.set('/pack.zip', zipBytes).set('/download', zipBytes);
  for (const [path, bytes] of Object.entries(files)) server.routes.set(`/pack/${path}`, bytes);
  const inputPaths = 'wardrobe.json' in files ? ['wardrobe.json'] : Object.keys(files);
  const pickedFiles = Object.entries(files).map(([path, bytes]) => [
    `pack/${path}`,
    new Blob([bytes]),
  ]);
  return {
    'files on disk': [inputPaths.map((path) => join(packDirectory, path))],
    'directory on disk': [packDirectory],
    'zip on disk': [join(zipDirectory, 'pack.zip')],
    'directory on disk with a zip': [zipDirectory],
    'file URLs': [inputPaths.map((path) => `${server.origin}/pack/${path}`)],
    'zip URL': [`${server.origin}/pack.zip`],
    'zip URL without an extension': [`${server.origin}/download`],
    'files in memory': [inputPaths.map((path) => files[path]), { files }],
    'directory in memory': [{ files }],
    'directory from a file picker': [{ files: pickedFiles }],
    'zip in memory': [zipBytes],
    'zip as a stream': [new Blob([zipBytes]).stream()],
  };
}

async function loadAndDispose(...loadArguments) {
  const wardrobe = await loadWardrobe(...loadArguments);
  wardrobe.dispose();
  return wardrobe;
}

for (const [description, { files, expected }] of Object.entries(PACKS)) {
  test(`a pack with ${description} resolves identically from every source`, async (context) => {
    for (const [sourceForm, loadArguments] of Object.entries(listSourceForms(context, files))) {
      const { slots, model } = await loadAndDispose(...loadArguments);
      const skipWarnings = model.warnings.filter(({ kind }) => kind === 'skipped_file');
      const actual = {
        slots: Object.fromEntries(slots.map(({ name, variants }) => [name, variants.toSorted()])),
        clips: model.clips.map(({ name }) => name).sort(),
        skippedFiles: skipWarnings.map(({ message }) => /\w+\.glb/.exec(message)?.[0]),
      };
      assert.deepEqual({ sourceForm, ...actual }, { sourceForm, ...expected });
    }
  });
}

test("a part's materials and textures are relative to its own directory", async (context) => {
  const files = {
    'wardrobe.json': encodeManifest({ files: ['props/shield.obj'] }),
    'props/shield.obj': encodeUtf8(createSquareObj({ material: 'paint' })),
    'props/paint.mtl': encodeUtf8('newmtl paint\nmap_Kd ../maps/paint.tga\n'),
    'maps/paint.tga': createTga(0, 200, 0),
  };
  for (const [sourceForm, loadArguments] of Object.entries(listSourceForms(context, files))) {
    const { model } = await loadAndDispose(...loadArguments);
    assert.deepEqual([sourceForm, model.images.length, model.warnings], [sourceForm, 1, []]);
  }
});

test('`recenter` applies one offset to all files of a pack', async (context) => {
  const files = {
    'a.obj': encodeUtf8(createSquareObj({ x: 100, name: 'door-oak' })),
    'b.obj': encodeUtf8(createSquareObj({ x: 110, name: 'wall-brick' })),
  };
  for (const [source, options] of Object.values(listSourceForms(context, files))) {
    const wardrobe = await Wardrobe.load(source, { ...options, recenter: true });
    context.after(() => wardrobe.dispose());
    const { min, max } = new Box3().setFromObject(
      await wardrobe.createAvatar('door=oak,wall=brick'),
    );
    assertNear([min.x, max.x], [-0.5, 10.5], 1e-6);
  }
});

test('a part of another rig is reported, and the other parts can be worn', async (context) => {
  const wardrobe = await Wardrobe.load({ files: MISMATCHED_RIG_FILES });
  context.after(() => wardrobe.dispose());
  const avatar = await wardrobe.createAvatar();
  assert.deepEqual(avatar.outfit.wear, { coat: 'red', scales: null });
  assert.match(wardrobe.warnings.map(({ message }) => message).join('\n'), /scales.*Fin/);
  await assert.rejects(avatar.wear('scales', 'gold'), { kind: 'dress', message: /Fin/ });
});

test('a missing file, a damaged skeleton and a pack without a usable file are errors', async () => {
  const coatGlb = createCharacterGlb({ partNames: ['coat-red'] });
  const truncatedSource = { source: coatGlb.slice(0, 100), name: 'truncated.glb' };
  const manifestBytes = encodeManifest({ files: ['coat.glb', 'missing.glb'] });
  for (const [loadArguments, expectedError] of [
    [[[coatGlb, `${server.origin}/missing.glb`]], { kind: 'io', message: /missing\.glb.*404/ }],
    [
      [{ files: { 'wardrobe.json': manifestBytes, 'coat.glb': coatGlb } }],
      { message: /missing\.glb/ },
    ],
    [[coatGlb, { skeleton: truncatedSource }], { kind: 'malformed', file: 'truncated.glb' }],
    [[truncatedSource], { kind: 'malformed', file: 'truncated.glb' }],
    [[{ files: { 'notes.txt': encodeUtf8('text') } }], { message: /no wardrobe\.json/ }],
  ]) {
    await assert.rejects(loadWardrobe(...loadArguments), expectedError);
  }
});

test('a manifest on disk cannot read a file outside its directory', async (context) => {
  const tempDirectory = createTempDirectory(context, {
    'outside.glb': createCharacterGlb({ partNames: ['coat-red'] }),
    'pack/wardrobe.json': encodeManifest({ files: ['../outside.glb'] }),
  });
  for (const path of ['pack', 'pack/wardrobe.json']) {
    await assert.rejects(loadWardrobe(join(tempDirectory, path)), {
      kind: 'io',
      message: /outside\.glb/,
    });
  }
});

test('the download of a damaged file is cancelled while the other files load', async () => {
  const sendCoat = server.deferResponse(
    '/coat.glb',
    createCharacterGlb({ partNames: ['coat-red'] }),
  );
  server.routes.set('/endless.obj', (response) => {
    response.on('close', sendCoat).write('v 0 0 invalid\n'.repeat(100_000));
  });
  const urls = ['endless.obj', 'coat.glb'].map((name) => `${server.origin}/${name}`);
  const { slots, model } = await loadAndDispose(urls);
  assert.deepEqual([slots.length, model.warnings.length], [1, 1]);
  assert.match(model.warnings[0].message, /^endless\.obj:1: (?!endless)/);
});

test('progress is the sum over all files, and an abort rejects the load', async () => {
  const { files } = PACKS['clips in several files'];
  const totalByteCount = Object.values(files).reduce((sum, bytes) => sum + bytes.length, 0);
  const progressReports = [];
  await loadAndDispose({ files }, { onProgress: (progress) => progressReports.push(progress) });
  assert.deepEqual(progressReports.at(-1), { done: totalByteCount, total: totalByteCount });

  const controller = new AbortController();
  server.routes.set('/stalled.zip', () => controller.abort());
  const pendingLoad = loadWardrobe(`${server.origin}/stalled.zip`, { signal: controller.signal });
  await assert.rejects(pendingLoad, { name: 'AbortError' });
});

test('`listModelPaths` returns models and zips, and omits hidden files', async () => {
  const paths = ['b.GLB', 'a.obj', 'a.mtl', '._a.obj', '__MACOSX/c.fbx', 'maps/d.zip'];
  assert.deepEqual(await listModelPaths(paths), ['a.obj', 'b.GLB', 'maps/d.zip']);
});
