// Avatars, in Chromium.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertNear } from './assertions.js';
import { launchBrowser, openPage, startServer } from './harness.js';

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
after(() => Promise.all([server.close(), browser.close()]));

/** Opens a page whose globals are the helper modules' exports and the sample avatar, mid-clip. */
async function openAvatarPage(context) {
  const page = await openPage(context, browser, `${server.origin}/index.html`);
  await page.evaluate(async () => {
    const [THREE, { Wardrobe }] = [await import('three'), await import('meshwright/three')];
    const skeletonUrl = 'samples/character/skeleton.glb';
    const wardrobe = await Wardrobe.load('samples/character/wardrobe.glb', {
      skeleton: skeletonUrl,
    });
    const avatar = await wardrobe.createAvatar();
    const mixer = new THREE.AnimationMixer(avatar);
    const walkAction = mixer.clipAction('walk').play();
    mixer.update(0.3);
    const helperModules = await Promise.all(
      ['test-scene', 'fixtures', 'pose-error'].map((name) => import(`/test/${name}.js`)),
    );
    Object.assign(window, ...helperModules, { THREE, wardrobe, avatar, mixer, walkAction });
  });
  return page;
}

test("every variant can be swapped in mid-clip, and three.js skinning matches the core's", async (context) => {
  const swapResults = await (await openAvatarPage(context)).evaluate(async () => {
    const swapResults = [];
    await avatar.setMorph('smile', 0.7);
    for (const { name: slotName, variants } of wardrobe.slots) {
      for (const variant of [null, ...variants]) {
        mixer.update(0.037);
        const { time } = walkAction;
        await avatar.wear(slotName, variant);
        const expectedModel = await wardrobe.data.pose(avatar.outfit, 'walk', time);
        const isWorn = avatar.meshes.some((mesh) => mesh.userData.slot === slotName);
        swapResults.push({
          slotName,
          variant,
          isWorn,
          vertexError: computeMaxVertexError(avatar, expectedModel),
          timeDrift: walkAction.time - time,
        });
      }
    }
    return swapResults;
  });
  assert.ok(swapResults.length > 18);
  for (const { slotName, variant, isWorn, vertexError, timeDrift } of swapResults) {
    assert.ok(vertexError < 1e-4, `${slotName}=${variant} has a vertex error of ${vertexError} m`);
    assert.deepEqual([isWorn, timeDrift], [variant !== null, 0]);
  }
});

test('grafted bones, cubic splines and morph animation follow the mixer across swaps', async (context) => {
  const deviations = await (await openAvatarPage(context)).evaluate(async () => {
    const { Wardrobe } = await import('meshwright/three');
    const { createRiggedGltf } = await import('/test/rigged-gltf.js');
    const [skeletonGltf, partsGltf] = [
      createRiggedGltf({ hasParts: false }),
      createRiggedGltf({ hasParts: true }),
    ];
    const wardrobe = await Wardrobe.load(partsGltf, { skeleton: skeletonGltf, clips: [partsGltf] });
    const avatar = await wardrobe.createAvatar();
    const mixer = new THREE.AnimationMixer(avatar);
    const { name: clipName } = wardrobe.clips.at(-1);
    mixer.clipAction(clipName).play();
    const deviations = [];
    for (const variant of ['a', 'b', 'a']) {
      mixer.update(0.3);
      await avatar.wear('fur', variant);
      const [{ skeleton, morphTargetInfluences }] = avatar.meshes;
      const vertexError = computeMaxVertexError(
        avatar,
        await wardrobe.data.pose(avatar.outfit, clipName, mixer.time),
      );
      deviations.push(
        vertexError,
        morphTargetInfluences[0] - mixer.time,
        skeleton.bones.length - 2,
      );
    }
    await avatar.wear('fur', null);
    return [...deviations, avatar.getObjectsByProperty('name', 'Tail').length];
  });
  assertNear(deviations, Array(10).fill(0), 1e-5);
});

test('changes apply in call order, and a rejected change has no effect', async (context) => {
  const actual = await (await openAvatarPage(context)).evaluate(async () => {
    const changePromises = [
      avatar.wear('COAT', '003'),
      avatar.setOutfit('pant=003,coat=002'),
      avatar.next('hair'),
      avatar.wear('foot', '003'),
      avatar.wear('foot', '001'),
    ];
    const errorMessages = (await Promise.allSettled(changePromises)).map(
      (settlement) => settlement.reason?.message,
    );
    const secondAvatar = await wardrobe.createAvatar(JSON.stringify(avatar.outfit));
    const hasSharedGeometry = secondAvatar.meshes.every(
      (mesh, index) => mesh.geometry === avatar.meshes[index].geometry,
    );
    return { errorMessages, wear: avatar.outfit.wear, hasSharedGeometry };
  });
  const { coat, pant, hair, foot } = actual.wear;
  assert.deepEqual(
    [coat, pant, hair, foot, actual.hasSharedGeometry],
    ['003', '001', '003', '001', true],
  );
  assert.deepEqual(actual.errorMessages.map(Boolean), [false, true, false, false, false]);
  assert.match(actual.errorMessages[1], /002.*001/);
});

test('an exported outfit animates identically in `GLTFLoader` and `loadModel`', async (context) => {
  const boundsErrors = await (await openAvatarPage(context)).evaluate(async () => {
    const { GLTFLoader } = await import('three/addons/loaders/GLTFLoader.js');
    const { loadModel } = await import('meshwright/three');
    avatar.shuffle(7);
    const glb = await avatar.exportGlb();
    const expectedModel = await wardrobe.data.pose(avatar.outfit, 'wave', 0.4);
    const threeGltf = await new GLTFLoader().parseAsync(glb.buffer, '');
    const meshwrightObjects = [
      await loadModel(glb),
      await loadModel(await avatar.exportGlb({ merge: true })),
    ];
    const expectedBox = new THREE.Box3();
    for (const { primitives } of expectedModel.meshes) {
      for (const { positions } of primitives)
        expectedBox.union(new THREE.Box3().setFromArray(positions));
    }
    return [
      Object.assign(threeGltf.scene, { animations: threeGltf.animations }),
      ...meshwrightObjects,
    ].map((object) => {
      new THREE.AnimationMixer(object).clipAction('wave').play().getMixer().update(0.4);
      object.updateMatrixWorld(true);
      const { min, max } = new THREE.Box3().setFromObject(object, true);
      return min.distanceTo(expectedBox.min) + max.distanceTo(expectedBox.max);
    });
  });
  assertNear(boundsErrors, [0, 0, 0], 1e-4);
});

test('an avatar renders and picks identically at the origin and at survey coordinates', async (context) => {
  const [originView, surveyView] = await (await openAvatarPage(context)).evaluate(async () => {
    const views = [];
    for (const [x, y, z] of [
      [0, 0, 0],
      [39_512_345.678, 412.5, -4_123_456.789],
    ]) {
      stage.show('miner', avatar, { shift: [x, y, z] });
      const { id, part, point } = await stage.pick(aimCamera([x, y + 1.2, z]));
      views.push({ pixels: renderPixels(), id, part, point });
    }
    return views;
  });
  assert.ok(new Set(originView.pixels).size > 10, 'the frame is blank');
  assert.ok(
    surveyView.pixels.filter((channel, index) => Math.abs(channel - originView.pixels[index]) > 8)
      .length < 20,
  );
  assert.deepEqual([surveyView.id, surveyView.part], ['miner', 'coat']);
  assertNear(surveyView.point, originView.point, 1e-5);
});

test('200 cycles of load, swap and clear leak no GPU or WebAssembly memory', async (context) => {
  const { baselineUsage, finalUsage, loadedUsage } = await (await openAvatarPage(context)).evaluate(
    async () => {
      const { wasmMemory } = await import('meshwright');
      const imageBlob = await (await fetch('samples/tunnel/hazard.png')).blob();
      const files = { 'paint.mtl': encodeUtf8('newmtl tape\nmap_Kd a.png\n'), 'a.png': imageBlob };
      const wallObj = encodeUtf8(createSquareObj({ material: 'tape' }));
      avatar.dispose();
      renderer.setSize(8, 8);
      const getUsage = () => ({ ...renderer.info.memory, wasm: wasmMemory() });
      let [baselineUsage, loadedUsage] = [];
      for (let cycleNumber = 1; cycleNumber <= 210; cycleNumber++) {
        const newAvatar = await wardrobe.createAvatar();
        stage.show('miner', newAvatar);
        await stage.load(wallObj, { files });
        const ray = aimCamera([0.9, 0.9, 0]);
        renderer.render(scene, camera);
        await newAvatar.shuffle(cycleNumber % 10);
        if (cycleNumber % 10 === 0) await stage.click(ray);
        renderer.render(scene, camera);
        loadedUsage = getUsage();
        stage.send('ClearObjModel');
        if (cycleNumber === 10) baselineUsage = getUsage();
      }
      return { baselineUsage, finalUsage: getUsage(), loadedUsage };
    },
  );
  assert.deepEqual(finalUsage, baselineUsage);
  assert.ok(
    loadedUsage.geometries > finalUsage.geometries + 5 &&
      loadedUsage.textures > finalUsage.textures,
  );
  assert.equal(finalUsage.geometries, 0);
});

test('a tint applies immediately, is stored in the outfit, and bakes to one draw call', async (context) => {
  const actual = await (await openAvatarPage(context)).evaluate(async () => {
    const getSlotColors = (slot) => {
      const meshes = avatar.meshes.filter((mesh) => mesh.userData.slot === slot);
      return [...new Set(meshes.map((mesh) => mesh.material.color.getHexString()))];
    };
    await avatar.setTint('COAT', 'crimson');
    await avatar.wear('coat', '003');
    const [coatColors, pantColors, { tints }] = [
      getSlotColors('coat'),
      getSlotColors('pant'),
      avatar.outfit,
    ];
    const { glb, ...bakeReport } = await avatar.bake({
      cull: true,
      clips: ['walk'],
      meshopt: true,
    });
    const bakedModel = await (await import('meshwright')).load(glb, { name: 'baked.glb' });
    const errorMessage = await avatar.setTint('coat', 'reddish').catch((error) => error.message);
    const meshCount = avatar.meshes.length;
    await avatar.setTint('coat', null);
    const primitiveAndClipCounts = [
      bakedModel.meshes[0].primitives.length,
      bakedModel.clips.length,
    ];
    return {
      coatColors,
      pantColors,
      tints,
      bakeReport,
      errorMessage,
      meshCount,
      primitiveAndClipCounts,
      restoredCoatColors: getSlotColors('coat'),
    };
  });
  assert.deepEqual([actual.coatColors, actual.tints], [['dc143c'], { coat: '#dc143c' }]);
  assert.ok(![...actual.pantColors, ...actual.restoredCoatColors].includes('dc143c'));
  assert.match(actual.errorMessage, /`reddish` is not a CSS colour/);
  const { before: statsBefore, after: statsAfter } = actual.bakeReport;
  assert.deepEqual(
    [statsBefore.drawCalls, statsAfter.drawCalls, actual.primitiveAndClipCounts],
    [actual.meshCount, 1, [1, 1]],
  );
  assert.ok(statsAfter.triangles < statsBefore.triangles);
});
