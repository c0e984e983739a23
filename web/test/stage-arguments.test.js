// The ids, colours and objects that a stage accepts, in Node.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { load } from 'meshwright';
import { loadModel, Stage, Wardrobe } from 'meshwright/three';
import { Color, Group, Ray, Vector3 } from 'three';
import { createSquareObj, encodeUtf8 } from './fixtures.js';
import { SAMPLES_DIRECTORY, startServer } from './harness.js';

const server = await startServer();
const [skeletonPath, partsPath] = ['skeleton', 'wardrobe'].map((name) =>
  join(SAMPLES_DIRECTORY, `character/${name}.glb`),
);
const wardrobe = await Wardrobe.load(partsPath, { skeleton: skeletonPath });
after(() => [server.close(), wardrobe.dispose()]);

const getColor = (object) => object.nodes[0].material.color.getHex();

test('an id or a label may be a number', async () => {
  const stage = await Stage.create();
  await stage.load(encodeUtf8(createSquareObj()), { id: 101 });
  stage.show(102, await loadModel(encodeUtf8(createSquareObj())));
  stage.setColor(101, 'red');
  stage.setShift(101, [1, 0, 0]);
  stage.setLabel(101, 7);
  stage.setVisible(102, false);
  stage.select(101);
  const { color, label } = stage.entry(101);
  assert.deepEqual(
    [color, label, stage.bounds(101).max.x, stage.selection, stage.entry(102).visible],
    ['#ff0000', '7', 2, '101', false],
  );
  const pendingLoad = stage.load(encodeUtf8(createSquareObj()), { id: 103 });
  stage.cancel(103);
  assert.equal((await pendingLoad).status, 'cancelled');
});

test('a colour may be a number or a `Color`, and other values are rejected', async () => {
  const stage = await Stage.create();
  const { entry } = await stage.load(encodeUtf8(createSquareObj()), { id: 'a', color: 0x0000ff });
  assert.equal(getColor(entry.object), 0x0000ff);
  for (const color of [0xff0000, 0, new Color(0x336699)]) {
    stage.setColor('a', color);
    assert.equal(getColor(entry.object), new Color(color).getHex());
  }
  for (const color of [-1, 0.5, 0x1000000, true, {}]) {
    assert.throws(() => stage.setColor('a', color), { kind: 'invalid_option', message: /color/ });
  }
  const model = await load(encodeUtf8(createSquareObj()), { color: 0xff0000 });
  assert.deepEqual(model.materials[0].baseColor, [1, 0, 0, 1]);
  const avatar = await wardrobe.createAvatar();
  await avatar.setTint('coat', 0x00ff00);
  assert.equal(avatar.outfit.tints.coat, '#00ff00');
});

test('arguments of the wrong type are not reported as out-of-memory errors', async () => {
  await assert.rejects(load(encodeUtf8('f 1 2 3\n'), { name: 101 }), { file: '101' });
  await assert.rejects(wardrobe.data.pose('', 101), { message: /101/ });
  await assert.rejects(wardrobe.data.bake(undefined), { kind: 'invalid_option' });
  await assert.rejects(Wardrobe.load(partsPath, { skeleton: skeletonPath, names: 101 }), {
    message: /101/,
  });
});

test('sources with one file name get distinct ids, and a repeated source reuses its id', async () => {
  const paths = ['/a/model.obj', '/b/model.obj', '/b/model.obj?part=2'];
  for (const path of paths) server.routes.set(path, createSquareObj());
  const stage = await Stage.create();
  const loadAndGetIds = async (sources) =>
    (await Promise.all(sources.map((source) => stage.load(source)))).map(({ id }) => id);
  const urls = paths.map((path) => server.origin + path);
  const expectedIds = ['model.obj', 'model.obj (2)', 'model.obj (3)'];
  assert.deepEqual(await loadAndGetIds(urls), expectedIds);
  assert.deepEqual(await loadAndGetIds([new URL(urls[1])]), ['model.obj (2)']);
  assert.deepEqual(stage.modelIds.sort(), expectedIds);

  await stage.load(urls[2], { mode: 'replace' });
  await loadAndGetIds([
    new File([createSquareObj()], 'model.obj'),
    encodeUtf8(createSquareObj()),
    encodeUtf8(createSquareObj()),
  ]);
  assert.deepEqual(stage.modelIds, ['model.obj', 'model.obj (2)', 'model', 'model (2)']);
});

test('page messages whose URLs differ only in redacted values get distinct ids', async () => {
  server.routes.set('/model', createSquareObj());
  const stage = await Stage.create();
  for (const partNumber of [1, 2, 1]) {
    const loadEventPromise = new Promise((resolve) => stage.addEventListener('load', resolve));
    stage.send('LoadObjModel', { url: `${server.origin}/model?part=${partNumber}` });
    await loadEventPromise;
  }
  const redactedId = `${server.origin}/model?part=***`;
  assert.deepEqual(stage.modelIds, [`${redactedId} (2)`, redactedId]);
});

test("a clone's colour, picking and lifetime are independent of its original's", async () => {
  const stage = await Stage.create();
  const { object: originalObject } = (
    await stage.load(encodeUtf8(createSquareObj()), { id: 'a', color: 'red' })
  ).entry;
  const clone = originalObject.clone();
  stage.show('b', clone, { shift: [5, 0, 0] });
  assert.deepEqual([stage.isLoading, stage.modelIds], [false, ['a', 'b']]);
  assert.equal(getColor(clone), 0x888888);
  stage.setColor('b', 'blue');
  assert.deepEqual([getColor(originalObject), getColor(clone)], [0xff0000, 0x0000ff]);

  let disposeCount = 0;
  clone.nodes[0].geometry.addEventListener('dispose', () => disposeCount++);
  stage.unload('a');
  const pickResult = await stage.pick(new Ray(new Vector3(5.5, 0.25, 1), new Vector3(0, 0, -1)));
  assert.deepEqual(
    [pickResult.id, pickResult.object === clone.children[0], disposeCount],
    ['b', true, 0],
  );
  stage.unload('b');
  assert.equal(disposeCount, 1);
});

test('a skinned clone on a stage is bound to its own bones', async () => {
  const stage = await Stage.create();
  const clone = (await loadModel(partsPath)).clone();
  stage.show('a', clone);
  const { bones } = clone.getObjectByProperty('isSkinnedMesh', true).skeleton;
  assert.ok(bones.every((bone) => clone.getObjectById(bone.id)));
});

test('`show` throws for an unsupported or disposed object, and starts no request', async () => {
  const stage = await Stage.create();
  const [model, avatar] = [
    await loadModel(encodeUtf8(createSquareObj())),
    await wardrobe.createAvatar(),
  ];
  const invalidContents = [new Group(), model.clone(false), model.clone(), model, avatar];
  model.dispose();
  avatar.dispose();
  for (const content of invalidContents) {
    assert.throws(() => stage.show('a', content), { kind: 'invalid_option', message: /content/ });
  }
  assert.deepEqual([stage.isLoading, stage.modelIds], [false, []]);
});

test('a disposed object is removed from the stage, and its replacement still loads', async () => {
  const stage = await Stage.create();
  const [firstAvatar, secondAvatar] = [
    await wardrobe.createAvatar(),
    await wardrobe.createAvatar(),
  ];
  stage.show('a', firstAvatar);
  stage.show('b', secondAvatar);
  const pendingLoad = stage.load(encodeUtf8(createSquareObj()), { id: 'b' });
  firstAvatar.dispose();
  secondAvatar.dispose();
  assert.deepEqual([(await pendingLoad).status, stage.modelIds], ['loaded', ['b']]);
});
