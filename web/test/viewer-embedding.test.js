// `<meshwright-viewer>` in other pages' layouts, frameworks and scripts, in Chromium.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertNear } from './assertions.js';
import { createSquareObj } from './fixtures.js';
import { createBlankPage, launchBrowser, startServer, VIEWER_MODULE } from './harness.js';
import { openWindow } from './user-actions.js';

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
after(() => Promise.all([server.close(), browser.close()]));
server.routes.set('/square.obj', createSquareObj());

const VIEWER_HTML = '<meshwright-viewer id="element" style="width: 320px; height: 240px">';

/** Opens a page with the HTML `body`, and defines the globals `viewer` and `waitForEvent(type)`. */
async function openPageWithBody(context, body) {
  server.routes.set('/page.html', `${createBlankPage()}<body style="margin: 0">${body}`);
  const page = await openWindow(context, browser, `${server.origin}/page.html`);
  await page.evaluate(() => {
    window.viewer = document.querySelector('meshwright-viewer');
    window.waitForEvent = (type) =>
      new Promise((resolve) => viewer.addEventListener(type, resolve, { once: true }));
  });
  return page;
}

async function openPageWithModel(context, body = VIEWER_HTML) {
  const page = await openPageWithBody(context, body);
  await page.evaluate(async (moduleUrl) => {
    await import(moduleUrl);
    await (await viewer.ready).load('square.obj');
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  }, VIEWER_MODULE);
  return page;
}

test('a click picks the correct point under a CSS transform or zoom', async (context) => {
  const page = await openPageWithModel(
    context,
    `<div id="panel" style="width: 320px">${VIEWER_HTML}`,
  );
  const { x, y } = await page.evaluate(() => viewer.project([0.25, 0.75, 0]));
  for (const [style, clickPosition] of [
    ['transform: scale(.6); transform-origin: 0 0', [x * 0.6, y * 0.6]],
    ['zoom: 1.5', [x * 1.5, y * 1.5]],
    ['transform: translateX(240px) rotate(90deg); transform-origin: 0 0', [240 - y, x]],
  ]) {
    await page.evaluate((style) => {
      panel.style.cssText = `width: 320px; ${style}`;
      window.selectEventPromise = waitForEvent('mw-select');
    }, style);
    await page.mouse.click(...clickPosition);
    const { id, point } = await page.evaluate(async () => (await selectEventPromise).detail);
    assert.equal(id, 'square.obj', style);
    assertNear(point, [0.25, 0.75, 0], 0.001);
  }
});

test('the surface fills an element whose height is indefinite', async (context) => {
  const page = await openPageWithModel(
    context,
    `<div style="display: flex; flex-direction: column; min-height: 100vh">
      <header style="height: 80px"></header><meshwright-viewer style="flex: 1">`,
  );
  const getSurfaceHeight = () =>
    page.evaluate(() => viewer.shadowRoot.getElementById('surface').clientHeight);
  assert.equal(await getSurfaceHeight(), 400);
  await page.waitForFunction(() => viewer.renderer?.domElement.height === 400);
  await page.evaluate(() => {
    viewer.style.cssText = 'height: auto; min-height: 200px; padding: 10px';
  });
  assert.equal(await getSurfaceHeight(), 200);
});

test('a remount releases the previous renderer', async (context) => {
  const page = await openPageWithModel(context);
  await page.evaluate(async () => {
    const { BoxGeometry, Mesh, MeshBasicMaterial } = await import('three');
    const userMesh = new Mesh(new BoxGeometry(), new MeshBasicMaterial());
    viewer.scene.add(Object.assign(userMesh, { frustumCulled: false }));
    viewer.setAttribute('src', 'square.obj');
    window.rendererReferences = [];
    for (let mountCount = 0; mountCount < 4; mountCount++) {
      await waitForEvent('mw-load');
      viewer.redraw();
      await waitForEvent('mw-draw');
      rendererReferences.push(new WeakRef(viewer.renderer));
      viewer.remove();
      await null;
      document.body.append(viewer);
    }
    await waitForEvent('mw-load');
  });
  const cdpSession = await page.context().newCDPSession(page);
  await cdpSession.send('HeapProfiler.collectGarbage');
  assert.equal(
    await page.evaluate(() => rendererReferences.filter((reference) => reference.deref()).length),
    0,
  );
});

test('an exception in a `play` callback is reported, and playback continues', async (context) => {
  const actual = await (await openPageWithModel(context)).evaluate(async () => {
    const actual = { errorCount: 0, callbackCount: 0 };
    addEventListener('error', (event) => {
      event.preventDefault();
      actual.errorCount++;
    });
    viewer.play(() => {
      if (actual.callbackCount === 0) throw new Error('thrown in the first frame');
    });
    viewer.play(() => actual.callbackCount++);
    while (actual.errorCount === 0) await new Promise(requestAnimationFrame);
    for (let frameIndex = 0; frameIndex < 3; frameIndex++) await new Promise(requestAnimationFrame);
    return actual;
  });
  assert.equal(actual.errorCount, 1);
  assert.ok(actual.callbackCount >= 3, `${actual.callbackCount} callbacks: expected at least 3`);
});

test('context loss dispatches an error event, and rendering resumes after restoration', async (context) => {
  const actual = await (await openPageWithModel(context)).evaluate(async () => {
    const errorMessages = [];
    viewer.addEventListener('mw-error', ({ detail }) => errorMessages.push(detail.message));
    viewer.redraw();
    await waitForEvent('mw-draw');
    const { renderer } = viewer;
    const waitForContextLoss = () =>
      new Promise((resolve) =>
        renderer.domElement.addEventListener('webglcontextlost', () => setTimeout(resolve)),
      );
    renderer.forceContextLoss();
    await waitForContextLoss();
    renderer.forceContextRestore();
    await waitForEvent('mw-draw');
    // The first frame also counts the triangles that prefilter the environment map.
    viewer.redraw();
    await waitForEvent('mw-draw');
    const { triangles: triangleCount } = renderer.info.render;
    // Removal also loses the context, which must not be reported as an error.
    viewer.remove();
    await waitForContextLoss();
    return { errorMessages, triangleCount };
  });
  assert.equal(actual.errorMessages.length, 1);
  assert.match(actual.errorMessages[0], /context was lost/);
  assert.equal(actual.triangleCount, 2);
});

test('the `src` property works before the element is defined, and its id is redacted', async (context) => {
  const ids = await (await openPageWithBody(context, VIEWER_HTML)).evaluate(async (moduleUrl) => {
    viewer.src = 'square.obj';
    const firstLoadPromise = waitForEvent('mw-load');
    await import(moduleUrl);
    if (!viewer.hasAttribute('src')) return 'the property is ignored';
    const ids = [(await firstLoadPromise).detail.id];
    viewer.src = 'square.obj?token=secret';
    ids.push((await waitForEvent('mw-load')).detail.id, viewer.src);
    viewer.src = null;
    return [...ids, viewer.modelIds];
  }, VIEWER_MODULE);
  assert.deepEqual(ids, ['square.obj', 'square.obj?token=***', 'square.obj?token=secret', []]);
});

test('the module can be imported without a DOM', async () => {
  assert.equal(typeof (await import('meshwright/viewer')).MeshwrightViewer, 'function');
});

test("a Unity page's classic script runs with only its loader's URL changed", async (context) => {
  const page = await openPageWithBody(
    context,
    `<canvas id="unity-canvas" width="400" height="300" tabindex="-1"></canvas>
    <script src="/dist/app/meshwright-loader.js"></script>
    <script>
      var progressFractions = [];
      var canvas = document.querySelector('#unity-canvas');
      var instancePromise = createUnityInstance(canvas, { dataUrl: 'Build/a.data' }, (fraction) => progressFractions.push(fraction))
        .then((unityInstance) => {
          unityInstance.SendMessage('Loader', 'LoadObjModel', '{"url":"square.obj","id":"north"}');
          return new Promise((resolve) => addEventListener('mw-load', () => resolve(unityInstance)));
        });
    </script>`,
  );
  const actual = await page.evaluate(async () => {
    const instance = await instancePromise;
    const { localName, modelIds, clientWidth, clientHeight } =
      document.querySelector('#unity-canvas');
    await instance.Quit();
    const isRemoved = !instance.viewer.isConnected;
    return [localName, modelIds, clientWidth, clientHeight, progressFractions, isRemoved];
  });
  assert.deepEqual(actual, ['meshwright-viewer', ['north'], 400, 300, [0, 1], true]);
});
