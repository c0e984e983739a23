// `OBJLoader`'s normals, materials and cancellation, in Node.

import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { after, test } from 'node:test';
import { MTLLoader, OBJLoader, ready } from 'meshwright/three';
import { LoadingManager } from 'three';
import { MTLLoader as ThreeMTLLoader } from 'three/addons/loaders/MTLLoader.js';
import { createSquareObj } from './fixtures.js';
import { startServer } from './harness.js';

const server = await startServer();
after(() => server.close());
server.routes.set('/red.obj', createSquareObj({ material: 'red' }));
server.routes.set('/paint.mtl', 'newmtl red\nKd 1 0 0\n');

const GREEN_MTL = 'newmtl red\nKd 0 1 0\nd 0.5\n';

function getDrawables(object) {
  const drawables = [];
  object.traverse((child) => child.material && drawables.push(child));
  return drawables;
}

// This test comes first, because later ones call `ready()`.
test('`parse` does not require `ready()` after `MTLLoader` has loaded', async () => {
  const materials = await new MTLLoader().parseAsync(GREEN_MTL);
  const object = new OBJLoader()
    .setMaterials(materials)
    .parse(createSquareObj({ material: 'red' }));
  assert.equal(getDrawables(object)[0].material.color.getHexString(), '00ff00');
});

test("a flat-shaded OBJ gets normals, except with `normals: 'file'`", async () => {
  await ready();
  const loader = new OBJLoader();
  const url = `${server.origin}/red.obj`;
  for (const object of [
    loader.parse(createSquareObj()),
    await loader.parseAsync(createSquareObj()),
    await loader.loadAsync(url),
  ]) {
    const normals = getDrawables(object)[0].geometry.getAttribute('normal');
    assert.deepEqual([...normals.array.subarray(0, 3)], [0, 0, 1]);
  }
  const objectWithoutNormals = loader.setOptions({ normals: 'file' }).parse(createSquareObj());
  assert.equal(getDrawables(objectWithoutNormals)[0].geometry.hasAttribute('normal'), false);
});

test('`setMaterials` creates line and point materials for lines and points', async () => {
  const objText = `${createSquareObj({ material: 'red' })}o edge\nl 1 2\no corner\np 3\n`;
  const materialLibraries = [
    await new MTLLoader().parseAsync(GREEN_MTL),
    new ThreeMTLLoader().parse(GREEN_MTL),
  ];
  for (const materialLibrary of materialLibraries) {
    const object = await new OBJLoader().setMaterials(materialLibrary).parseAsync(objText);
    const [meshMaterial, ...lineAndPointMaterials] = getDrawables(object).map(
      (drawable) => drawable.material,
    );
    assert.equal(meshMaterial, materialLibrary.create('red'));
    assert.deepEqual(
      lineAndPointMaterials.map((material) => [
        material.type,
        material.color.getHex(),
        material.opacity,
      ]),
      [
        ['LineBasicMaterial', 0x00ff00, 0.5],
        ['PointsMaterial', 0x00ff00, 0.5],
      ],
    );
  }
});

test("`setMaterials(null)` restores the file's materials", async () => {
  const loader = new OBJLoader().setMaterials(await new MTLLoader().parseAsync(GREEN_MTL));
  const object = await loader.setMaterials(null).loadAsync(`${server.origin}/red.obj`);
  assert.equal(getDrawables(object)[0].material.color.getHex(), 0xff0000);
});

test('loads complete and abort without `AbortSignal.any`, and remove their listeners', async (context) => {
  context.mock.method(AbortSignal, 'any', () => assert.fail('Safari before 17.4 lacks it'));
  server.deferResponse('/stalled.obj');
  // In older three.js releases, `LoadingManager` has no `abortController`.
  const abortController = new AbortController();
  const manager = Object.defineProperty(new LoadingManager(), 'abortController', {
    value: abortController,
  });
  const loader = new OBJLoader(manager).setPath(`${server.origin}/`);
  await new Promise((onLoad) => Object.assign(manager, { onLoad }) && loader.load('red.obj'));
  assert.deepEqual(getEventListeners(abortController.signal, 'abort'), []);
  for (const abortTarget of [loader, abortController]) {
    const pendingLoad = loader.loadAsync('stalled.obj');
    abortTarget.abort();
    await assert.rejects(pendingLoad, { name: 'AbortError' });
  }
});
