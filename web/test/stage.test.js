// The stage and the loaders, in Chromium.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { assertColors, assertNear } from './assertions.js';
import { createSquareObj, createTga, encodeUtf8 } from './fixtures.js';
import {
  createBlankPage,
  launchBrowser,
  openPage,
  SAMPLES_DIRECTORY,
  startServer,
} from './harness.js';

const [server, browser] = await Promise.all([
  startServer(),
  launchBrowser('--js-flags=--wasm-max-mem-pages=2000'),
]);
after(() => Promise.all([server.close(), browser.close()]));

const SURVEY_POSITION = [39_500_000.123, 3_400_000.456, 250.789];
server.routes.set('/square.obj', createSquareObj());
server.routes.set('/red.obj', createSquareObj({ material: 'red' }));
server.routes.set('/paint.mtl', 'newmtl red\nKd 1 0 0\nnewmtl unused\nKd 0 1 0\n');
server.routes.set(
  '/survey.obj',
  createSquareObj({
    x: SURVEY_POSITION[0],
    y: SURVEY_POSITION[1],
    z: SURVEY_POSITION[2],
    name: 'wall',
  }),
);

/** Returns the names of the WebAssembly builds that have been requested. */
const getFetchedBuilds = () =>
  server.requests.flatMap((path) => /(\w+)_bg.*\.wasm$/.exec(path)?.[1] ?? []);

/** Opens a page whose globals are the exports of test-scene.js and fixtures.js. */
async function openScenePage(context) {
  const page = await openPage(context, browser, `${server.origin}/index.html`);
  await page.evaluate(async () => {
    Object.assign(window, await import('/test/test-scene.js'), await import('/test/fixtures.js'));
  });
  return page;
}

test('page messages apply in call order when downloads complete out of order', async (context) => {
  const page = await openScenePage(context);
  const responseSendersById = Object.fromEntries(
    ['a', 'b', 'c', 'd'].map((id) => [id, server.deferResponse(`/${id}.obj`, createSquareObj())]),
  );
  await page.evaluate(() => {
    const sendLoadMessage = (id) =>
      stage.send('LoadObjModel', JSON.stringify({ url: `${id}.obj`, id }));
    sendLoadMessage('a');
    stage.send('SetLoadObjModelGlobalParam', '{"addMode":false,"offsetX":5,"scale":2}');
    sendLoadMessage('b');
    stage.send('SetLoadObjModelGlobalParam', '{}');
    stage.send('SetLoadObjModelColor', '#0000ff');
    sendLoadMessage('c');
    sendLoadMessage('d');
  });
  for (const id of ['c', 'b']) {
    responseSendersById[id]();
    await page.waitForFunction((id) => stage.modelIds.includes(id), id);
  }
  responseSendersById.a();
  const actual = await page.evaluate(() => {
    const stateBeforeClear = {
      modelIds: stage.modelIds,
      maxPosition: stage.bounds('b').max.toArray(),
    };
    const colors = [readColorAt([0.5, 0.5, 0]), readColorAt([6, 1, 0])];
    stage.send('ClearObjModel');
    return {
      stateBeforeClear,
      colors,
      completionLog,
      childCount: stage.children.length,
      isLoading: stage.isLoading,
    };
  });
  assert.deepEqual(actual.stateBeforeClear, { modelIds: ['b', 'c'], maxPosition: [7, 2, 0] });
  assertColors(actual.colors.flat(), [0, 0, 255, 136, 136, 136]);
  assert.deepEqual(actual.completionLog, ['load c', 'cancel a', 'load b', 'cancel d']);
  assert.deepEqual([actual.childCount, actual.isLoading], [0, false]);
});

test("a colour override replaces the file's colour, and can be removed", async (context) => {
  const colors = await (await openScenePage(context)).evaluate(async () => {
    await stage.load('red.obj', { id: 'wall', color: '#ff8800' });
    const stageActions = [
      () => {},
      () => stage.setColor('wall', null),
      () => stage.setVisible('wall', false),
    ];
    return stageActions.flatMap((runAction) => runAction() ?? readColorAt([0.5, 0.5, 0]));
  });
  assertColors(colors, [255, 136, 0, 255, 0, 0, 0, 0, 0]);
});

test('a click returns the id and file coordinates under any placement, shift and origin', async (context) => {
  const actual = await (await openScenePage(context)).evaluate(async ([x, y, z]) => {
    const id = '<img src=x onerror=alert(1)>';
    await stage.load('survey.obj', { id, scale: 2, offset: [100, 0, 0] });
    await stage.load('survey.obj', { id: 'behind', scale: 2, offset: [100, 0, -1] });
    stage.setShift(id, [0, 0.5, 0]);
    const worldPoint = [(x + 0.25) * 2 + 100, (y + 0.25) * 2 + 0.5, z * 2];
    const { object, scenePoint, ...pick } = await stage.click(aimCamera(worldPoint));
    const selectedId = stage.selection;
    stage.pinOrigin([worldPoint[0] + 700, worldPoint[1], 0]);
    const pinnedOriginPick = await stage.pick(aimCamera(worldPoint));
    stage.setVisible(id, false);
    const occludedModelId = (await stage.pick(aimCamera(worldPoint))).id;
    const missPickAndSelection = [await stage.click(aimCamera([0, 0, 0])), stage.selection];
    return {
      id,
      pick,
      worldPoint,
      selectedId,
      pinnedOriginPoint: pinnedOriginPick.point,
      occludedModelId,
      missPickAndSelection,
    };
  }, SURVEY_POSITION);
  const { pick, id } = actual;
  assert.deepEqual([pick.id, pick.label, pick.part, actual.selectedId], [id, id, 'wall', id]);
  for (const point of [pick.point, actual.pinnedOriginPoint]) {
    assertNear(
      point,
      [SURVEY_POSITION[0] + 0.25, SURVEY_POSITION[1] + 0.25, SURVEY_POSITION[2]],
      0.00025,
    );
  }
  assertNear(
    [...pick.worldPoint, ...pick.normal, pick.distance],
    [...actual.worldPoint, 0, 0, 1, 3],
    0.00025,
  );
  assert.deepEqual(
    [actual.occludedModelId, ...actual.missPickAndSelection],
    ['behind', null, null],
  );
});

test('a pick identifies its part among 5,000', async (context) => {
  const pickedNames = await (await openScenePage(context)).evaluate(async () => {
    const squareObjTexts = Array.from({ length: 5000 }, (_, x) =>
      createSquareObj({ x, name: `part-${x}` }),
    );
    await stage.load(encodeUtf8(squareObjTexts.join('')), { up: 'y' });
    const picks = await Promise.all(
      [3, 2500, 4999].map((x) => stage.pick(aimCamera([x + 0.5, 0.5, 0]))),
    );
    return picks.map((pick) => [pick.part, pick.object.name]);
  });
  assert.deepEqual(
    pickedNames,
    ['part-3', 'part-2500', 'part-4999'].map((name) => [name, name]),
  );
});

test('picks are exact across the batches of one large mesh', async (context) => {
  // The middle two points are on either side of the first batch boundary.
  const expectedPoints = [0.5, 131_071.5, 131_072.5, 299_999.5].map((quadIndex) => [
    quadIndex / 256,
    0.25,
    0,
  ]);
  const pickedPoints = await (await openScenePage(context)).evaluate(async (expectedPoints) => {
    const formatEdge = (index) => `v ${index / 256} 0 0\nv ${index / 256} 1 0\n`;
    const quadStatements = Array.from(
      { length: 300_000 },
      (_, index) => `${formatEdge(index + 1)}f -4 -2 -1 -3\n`,
    );
    await stage.load(encodeUtf8(formatEdge(0) + quadStatements.join('')));
    const picks = await Promise.all(expectedPoints.map((point) => stage.pick(aimCamera(point))));
    return picks.flatMap((pick) => pick.point);
  }, expectedPoints);
  assertNear(pickedPoints, expectedPoints.flat(), 1e-6);
});

test('a zip and a set of dropped files render with their textures', async (context) => {
  const files = {
    'site/wall.obj': encodeUtf8(createSquareObj({ material: 'moss' })),
    'site/paint.mtl': encodeUtf8('newmtl moss\nmap_Kd maps\\Moss.tga\n'),
    'site/maps/moss.tga': createTga(0, 200, 0),
  };
  const fileEntries = Object.entries({ ...files, 'site.zip': zipSync(files) });
  const colors = await (await openScenePage(context)).evaluate(async (fileEntries) => {
    const droppedFiles = fileEntries.map(([path, content]) => [
      path,
      new File([content], path.split('/').pop()),
    ]);
    await stage.load(droppedFiles[3][1]);
    await stage.load(droppedFiles[0][1], { files: droppedFiles, offset: [5, 0, 0] });
    return [...readColorAt([0.5, 0.5, 0]), ...readColorAt([5.5, 0.5, 0])];
  }, fileEntries);
  assertColors(colors, [0, 200, 0, 0, 200, 0]);
});

test('a failed load preserves the scene and later loads succeed, also after running out of memory', async (context) => {
  server.routes.set('/page.obj', '<!doctype html><title>Sign in</title>');
  server.routes.set('/truncated.obj', (response) => {
    response
      .writeHead(200, { 'content-length': 9999 })
      .write(createSquareObj(), () => response.destroy());
  });
  const actual = await (await openScenePage(context)).evaluate(async () => {
    await stage.load('square.obj');
    const infiniteStream = (async function* () {
      yield* generateTriangleChunks(Infinity);
    })();
    const errorMessages = [];
    for (const source of ['missing.obj', 'page.obj', 'truncated.obj', infiniteStream]) {
      errorMessages.push((await stage.load(source, { mode: 'replace' })).message);
    }
    stage.send('SetLoadObjModelColor', 'reddish');
    await stage.load('red.obj');
    return {
      errorMessages,
      modelIds: stage.modelIds,
      errorLogEntries: completionLog.filter((entry) => entry.startsWith('error')),
    };
  });
  for (const [index, expectedPattern] of [/404/, /HTML/, /download failed/, /memory/].entries()) {
    assert.match(actual.errorMessages[index], expectedPattern);
  }
  assert.deepEqual(
    [actual.modelIds, actual.errorLogEntries.length],
    [['square.obj', 'red.obj'], 5],
  );
});

test('a listener may issue commands, and each request still completes exactly once', async (context) => {
  server.deferResponse('/stalled.obj');
  const actual = await (await openScenePage(context)).evaluate(async () => {
    stage.addEventListener('load', ({ id }) => id === 'square.obj' && stage.unloadAll());
    const controller = new AbortController();
    const pendingLoads = [
      stage.load('stalled.obj', { id: 'aborted', signal: controller.signal }),
      stage.load('stalled.obj'),
      stage.load('square.obj'),
    ];
    controller.abort();
    return [
      (await Promise.all(pendingLoads)).map((outcome) => outcome.status),
      completionLog,
      stage.modelIds,
    ];
  });
  assert.deepEqual(actual, [
    ['cancelled', 'cancelled', 'loaded'],
    ['cancel aborted', 'load square.obj', 'cancel stalled.obj'],
    [],
  ]);
});

test('a textured OBJ is loaded and picked with only the stage and OBJ WebAssembly builds', async (context) => {
  server.requests.length = 0;
  const partName = await (await openScenePage(context)).evaluate(async () => {
    await stage.load('samples/tunnel/tunnel.obj');
    return (await stage.pick(aimCamera([39_512_345.678, 414, -4_123_456.789], 0))).part;
  });
  assert.ok(partName);
  assert.deepEqual(getFetchedBuilds(), ['stage', 'obj']);
});

test('tangents, GBK and gzip require the extended WebAssembly build, but not the full one', async (context) => {
  const page = await openScenePage(context);
  server.requests.length = 0;
  const nodeName = await page.evaluate(async () => {
    const { load } = await import('/dist/index.js');
    const blobParts = ['o ', Uint8Array.of(0xb6, 0xa5), '\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n'];
    const gzipStream = new Blob(blobParts).stream().pipeThrough(new CompressionStream('gzip'));
    await load(new Blob(blobParts), { tangents: true });
    return (await load(gzipStream, { name: 'a.obj.gz', encoding: 'gbk' })).nodes[0].name;
  });
  assert.equal(nodeName, '顶');
  assert.deepEqual(getFetchedBuilds(), ['obj', 'extended']);
});

test('a zip requires the full WebAssembly build only if it contains a format other than OBJ', async (context) => {
  const page = await openScenePage(context);
  const padding = randomBytes(3 << 20);
  const glb = readFileSync(join(SAMPLES_DIRECTORY, 'character/wardrobe.glb'));
  const zipEntriesByFormat = {
    obj: { 'a.obj': encodeUtf8(createSquareObj()), padding },
    glb: { 'A.GLB': glb, padding },
  };
  for (const [format, expectedBuilds] of [
    ['obj', ['obj', 'extended']],
    ['glb', ['full']],
  ]) {
    server.routes.set(`/${format}.zip`, zipSync(zipEntriesByFormat[format], { level: 0 }));
    server.requests.length = 0;
    const status = await page.evaluate(
      async (url) => (await stage.load(url)).status,
      `${format}.zip`,
    );
    assert.deepEqual([status, getFetchedBuilds()], ['loaded', expectedBuilds]);
  }
});

test('after an invalid `shift`, the caller still owns the object', async (context) => {
  const actual = await (await openScenePage(context)).evaluate(async () => {
    const { loadModel } = await import('meshwright/three');
    const object = await loadModel('square.obj');
    const actual = { disposeCount: 0, errorKinds: [] };
    object.nodes[0].geometry.addEventListener('dispose', () => actual.disposeCount++);
    for (const shift of [[0, Number.NaN, 0], [0, 0], undefined, [0, 0]]) {
      try {
        stage.show('a', object, { shift });
      } catch (error) {
        actual.errorKinds.push(error.kind);
      }
    }
    return { ...actual, modelIds: stage.modelIds, isLoading: stage.isLoading };
  });
  const errorKinds = Array(3).fill('invalid_option');
  assert.deepEqual(actual, { disposeCount: 0, errorKinds, modelIds: ['a'], isLoading: false });
});

test('the idle timeout excludes the time that a request is queued in the browser', async (context) => {
  const page = await openScenePage(context);
  const urls = Array.from({ length: 7 }, (_, index) => `/slow-${index}.obj`);
  await page.evaluate(() =>
    Promise.all([0, 1, 2, 3].map((id) => stage.load('square.obj', { id }))),
  );
  for (const url of urls) {
    server.routes.set(url, async (response) => {
      const wasQueued = server.requests.filter((path) => urls.includes(path)).length > 6;
      for (let chunkIndex = 0; chunkIndex < 30 && !wasQueued; chunkIndex++) {
        response.write(`#${'-'.repeat(2000)}\n`);
        await setTimeout(100);
      }
      response.end(createSquareObj());
    });
  }
  const statuses = await page.evaluate(async (urls) => {
    const pendingLoads = urls.map((url) => stage.load(url, { limits: { silence: 2000 } }));
    return (await Promise.all(pendingLoads)).map((outcome) => outcome.message ?? outcome.status);
  }, urls);
  assert.deepEqual(statuses, Array(7).fill('loaded'));
});

test("code for three.js's `OBJLoader` and `MTLLoader` runs with only its imports changed", async (context) => {
  const page = await openScenePage(context);
  const runLoaders = (objLoaderSpecifier, mtlLoaderSpecifier) =>
    page.evaluate(
      async ([objLoaderSpecifier, mtlLoaderSpecifier]) => {
        const [{ OBJLoader }, { MTLLoader }] = [
          await import(objLoaderSpecifier),
          await import(mtlLoaderSpecifier),
        ];
        const { LoadingManager, Box3 } = await import('three');
        const [manager, loadedUrls] = [new LoadingManager(), []];
        manager.onProgress = (url) => loadedUrls.push(url);
        const managerIdlePromise = new Promise((resolve) =>
          Object.assign(manager, { onLoad: resolve }),
        );
        let [object, loadedByteCount] = [];
        new MTLLoader(manager).setPath('/').load('paint.mtl', (materials) => {
          materials.preload();
          materials.materials.red.opacity = 0.5;
          const loader = new OBJLoader(manager).setMaterials(materials).setPath('/');
          loader.load(
            'red.obj',
            (loadedObject) => {
              object = loadedObject;
            },
            (event) => {
              loadedByteCount = event.loaded;
            },
          );
        });
        await managerIdlePromise;
        const [{ name, isMesh, material }] = object.children;
        const parsedBounds = new Box3().setFromObject(
          new OBJLoader().parse(createSquareObj({ x: 2 })),
        );
        const isRejected = await new OBJLoader().loadAsync('missing.obj').catch(() => true);
        return [
          loadedUrls,
          loadedByteCount,
          name,
          isMesh,
          material.color.getHex(),
          material.opacity,
          parsedBounds,
          isRejected,
        ];
      },
      [objLoaderSpecifier, mtlLoaderSpecifier],
    );
  const threeSpecifiers = ['OBJLoader', 'MTLLoader'].map(
    (name) => `three/addons/loaders/${name}.js`,
  );
  const expected = await runLoaders(...threeSpecifiers);
  assert.deepEqual(await runLoaders('meshwright/three', 'meshwright/three'), expected);
  assert.deepEqual(await runLoaders('meshwright/three', threeSpecifiers[1]), expected);
});

test("UVs match three.js's `OBJLoader`, with textures from either loader", async (context) => {
  server.routes.set('/taped.obj', createSquareObj({ material: 'tape' }).replace('paint', 'tape'));
  server.routes.set(
    '/tape.mtl',
    'newmtl tape\nmap_Kd -s 0.5 0.5 1 -o 0.1 0.2 0 samples/tunnel/hazard.png',
  );
  const [expectedPixels, ...actualImages] = await (await openScenePage(context)).evaluate(
    async () => {
      const [THREE, meshwright] = [await import('three'), await import('meshwright/three')];
      const threeAddon = await import('three/addons/loaders/OBJLoader.js');
      const threeTexture = await new THREE.TextureLoader().loadAsync('samples/tunnel/hazard.png');
      threeTexture.colorSpace = THREE.SRGBColorSpace;
      threeTexture.repeat.set(0.5, 0.5);
      threeTexture.offset.set(0.1, 0.2);
      const objectPromises = [threeAddon, meshwright, meshwright].map((module) =>
        new module.OBJLoader().loadAsync('taped.obj'),
      );
      aimCamera([0.5, 0.5, 0], 1);
      return (await Promise.all([...objectPromises, meshwright.loadModel('taped.obj')])).map(
        (object, index) => {
          const [mesh] = object.children;
          mesh.material = new THREE.MeshBasicMaterial({
            map: index < 2 ? threeTexture : mesh.material.map,
          });
          scene.clear().add(object);
          return renderPixels();
        },
      );
    },
  );
  assert.ok(new Set(expectedPixels).size > 10, 'the texture is not visible');
  for (const pixels of actualImages) assertNear(pixels, expectedPixels, 8);
});

test('the package loads from another origin, such as a CDN', async (context) => {
  const pageServer = await startServer();
  context.after(() => pageServer.close());
  pageServer.routes
    .set('/index.html', createBlankPage(server.origin))
    .set('/local.obj', createSquareObj());
  const page = await openPage(context, browser, `${pageServer.origin}/index.html`);
  const model = await page.evaluate(async () => (await import('meshwright')).load('local.obj'));
  assert.equal(model.counts.triangles, 2);
});
