// `<meshwright-viewer>` as the only element of a page, in Chromium.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertNear } from './assertions.js';
import { createSquareObj } from './fixtures.js';
import { createBlankPage, launchBrowser, startServer, VIEWER_MODULE } from './harness.js';
import {
  clickWorldPoint,
  openWindow,
  projectToViewport,
  readColorAt,
  readColorRow,
} from './user-actions.js';

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
after(() => Promise.all([server.close(), browser.close()]));

const SURVEY_POSITION = { x: 39_500_000.125, y: 410.5, z: -4_100_000.375 };
const toSurveyPoint = (x, y) => [SURVEY_POSITION.x + x, SURVEY_POSITION.y + y, SURVEY_POSITION.z];

server.routes.set('/square.obj', createSquareObj());
server.routes.set('/west.obj', createSquareObj({ ...SURVEY_POSITION, name: 'wall' }));
server.routes.set('/east.obj', createSquareObj({ ...SURVEY_POSITION, x: SURVEY_POSITION.x + 1.5 }));
server.routes.set('/malformed.obj', 'v 0 0 0\nf 1 2 3\n');
server.routes.set(
  '/page.html',
  `${createBlankPage()}
  <meshwright-viewer id="viewer" style="width: 320px; height: 240px"></meshwright-viewer>
  <script type="module">
    import '${VIEWER_MODULE}';
    window.eventLog = [];
    for (const type of ['progress', 'load', 'error', 'cancel', 'select']) {
      addEventListener('mw-' + type, ({ detail }) => eventLog.push({ type, ...detail }));
    }
    window.sendMessage = (method, argument) => viewer.SendMessage('Loader', method, argument);
    window.loadModel = (url, id) => sendMessage('LoadObjModel', JSON.stringify({ url, id }));
    if (location.search) loadModel('square.obj', 'early');
  </script>`,
);

const openViewerPage = (context, search = '', options = {}) =>
  openWindow(context, browser, `${server.origin}/page.html${search}`, options);

/** Waits for an event, and removes it and all earlier events from the page's log. */
async function waitForEvent(page, type, id) {
  const takeEvent = ([type, id]) => {
    const index = eventLog.findIndex((entry) => entry.type === type && entry.id === id);
    return index >= 0 && eventLog.splice(0, index + 1).pop();
  };
  return (await page.waitForFunction(takeEvent, [type, id])).jsonValue();
}

async function loadModelAndWait(page, url, id) {
  await page.evaluate(([url, id]) => loadModel(url, id), [url, id]);
  await waitForEvent(page, 'load', id);
}

const getModelIds = (page) => page.evaluate(() => viewer.modelIds);
const getCameraPosition = (page) => page.evaluate(() => viewer.camera.position.toArray());

test('page messages apply in call order when downloads complete out of order', async (context) => {
  const page = await openViewerPage(context, '?early');
  await waitForEvent(page, 'load', 'early');
  const [, sendReplacementResponse, sendLastResponse] = ['superseded', 'replacement', 'last'].map(
    (name, index) => server.deferResponse(`/${name}.obj`, createSquareObj({ x: index * 2 })),
  );
  await page.evaluate(() => {
    loadModel('superseded.obj', 'superseded');
    sendMessage('SetLoadObjModelGlobalParam', '{"addMode":false,"htmlColor":"#ff0000"}');
    loadModel('replacement.obj', 'replacement');
    sendMessage('SetLoadObjModelGlobalParam', '{"offsetY":1,"scale":2}');
    sendMessage('SetLoadObjModelColor', '#0000ff');
    loadModel('last.obj', 'last');
  });
  sendLastResponse();
  assert.ok((await waitForEvent(page, 'progress', 'last')).done > 0);
  await waitForEvent(page, 'load', 'last');
  assert.deepEqual(await getModelIds(page), ['early', 'last']);
  sendReplacementResponse();
  await waitForEvent(page, 'cancel', 'superseded');
  assert.deepEqual(await getModelIds(page), ['replacement', 'last']);

  assertNear(await readColorAt(page, [2.5, 0.5, 0]), [255, 0, 0], 45);
  assertNear(await readColorAt(page, [9, 2, 0]), [0, 0, 255], 45);

  await page.evaluate(() => [loadModel('superseded.obj', 'late'), sendMessage('ClearObjModel')]);
  await waitForEvent(page, 'cancel', 'late');
  assert.deepEqual(await getModelIds(page), []);
  assert.equal(await page.locator('progress').isVisible(), false);
});

test('a click reports the id and coordinates, and renders an outline and a label', async (context) => {
  const page = await openViewerPage(context);
  await page.evaluate(() => sendMessage('SetLoadObjModelColor', '#3070c0'));
  await loadModelAndWait(page, 'west.obj', 'west');
  await loadModelAndWait(page, 'east.obj', 'east');
  const isAmber = ([red, green, blue]) => red > 180 && green > 120 && blue < 110;
  const isOutlined = async (x) =>
    (await readColorRow(page, toSurveyPoint(x, 0.2), 4)).some(isAmber);
  assert.equal(await isOutlined(0), false);

  await clickWorldPoint(page, toSurveyPoint(0.25, 0.75));
  const { part, point } = await waitForEvent(page, 'select', 'west');
  assert.equal(part, 'wall');
  assertNear(point, toSurveyPoint(0.25, 0.75), 0.00025);
  assert.deepEqual([await isOutlined(0), await isOutlined(1.5)], [true, false]);
  assertNear(await readColorAt(page, toSurveyPoint(0.5, 0.2)), [0x30, 0x70, 0xc0], 20);
  assert.equal(await page.locator('[part=label]').innerText(), 'west');

  await clickWorldPoint(page, toSurveyPoint(0.5, 0.5));
  assertNear((await waitForEvent(page, 'select', 'west')).point, toSurveyPoint(0.5, 0.5), 0.00025);
  await clickWorldPoint(page, toSurveyPoint(1.25, 0.5));
  await waitForEvent(page, 'select', null);
  await page.locator('[part=label]').waitFor({ state: 'hidden' });
});

test('an id with HTML markup is displayed as text, and a failure preserves the scene', async (context) => {
  const page = await openViewerPage(context);
  const htmlMarkup = '<img src=x onerror="window.hasScriptRun = true">';
  await loadModelAndWait(page, 'square.obj', htmlMarkup);
  await clickWorldPoint(page, [0.5, 0.5, 0]);
  await waitForEvent(page, 'select', htmlMarkup);
  assert.equal(await page.locator('[part=label]:visible').innerText(), htmlMarkup);

  await page.evaluate((htmlMarkup) => sendMessage('SetLoadObjModelColor', htmlMarkup), htmlMarkup);
  await waitForEvent(page, 'error', null);
  assert.match(await page.getByRole('alert').innerText(), /<img src=x/);
  await page.evaluate(() => loadModel('malformed.obj', 'malformed'));
  await waitForEvent(page, 'error', 'malformed');
  assert.match(await page.getByRole('alert').innerText(), /malformed\.obj\D+2/);
  await loadModelAndWait(page, 'square.obj', 'next');
  assert.deepEqual(await getModelIds(page), [htmlMarkup, 'next']);
  assert.deepEqual(
    [await page.locator('img').count(), await page.evaluate('window.hasScriptRun')],
    [0, undefined],
  );
});

test('mouse, touch and keyboard input move the camera, and a drag selects nothing', async (context) => {
  const page = await openViewerPage(context, '', { hasTouch: true });
  await loadModelAndWait(page, 'square.obj', 'square');
  const cdpSession = await page.context().newCDPSession(page);
  /** Each frame lists the X coordinates of the touch points. */
  const performTouchGesture = async (...frames) => {
    for (const [frameIndex, xCoordinates] of [...frames, []].entries()) {
      const type =
        frameIndex === 0 ? 'touchStart' : xCoordinates.length > 0 ? 'touchMove' : 'touchEnd';
      const touchPoints = xCoordinates.map((x, id) => ({ x, y: 128, id }));
      await cdpSession.send('Input.dispatchTouchEvent', { type, touchPoints });
    }
  };
  const dragMouse = async (button) => {
    await page.mouse.move(168, 128);
    await page.mouse.down({ button });
    await page.mouse.move(190, 128);
    await page.mouse.up({ button });
  };
  const measureView = async () => {
    const [[x], [, top], [, bottom]] = await Promise.all(
      [0.5, 1, 0].map((y) => projectToViewport(page, [0.5, y, 0])),
    );
    const rotationY = await page.evaluate(() => viewer.camera.quaternion.y);
    return { x, height: bottom - top, rotationY };
  };
  const inputActionsByMotion = {
    orbit: [
      () => dragMouse('left'),
      () => performTouchGesture([168], [190]),
      () => page.keyboard.press('ArrowLeft'),
    ],
    pan: [() => dragMouse('right'), () => page.keyboard.press('Shift+ArrowLeft')],
    zoom: [
      () => page.mouse.wheel(0, -300),
      () => performTouchGesture([150, 186], [130, 206]),
      () => page.keyboard.press('+'),
    ],
  };
  await page.locator('#viewer').focus();
  for (const [motion, inputActions] of Object.entries(inputActionsByMotion)) {
    for (const sendInput of inputActions) {
      await page.keyboard.press('f');
      const [oldView, oldPosition] = [await measureView(), await getCameraPosition(page)];
      await sendInput();
      await page.waitForFunction(([oldX]) => viewer.camera.position.x !== oldX, oldPosition);
      const newView = await measureView();
      assert.equal(
        Math.abs(newView.rotationY - oldView.rotationY) > 0.01,
        motion === 'orbit',
        `${sendInput}`,
      );
      if (motion === 'pan') assert.ok(newView.x > oldView.x + 5, `${sendInput}`);
      if (motion === 'zoom') assert.ok(newView.height > oldView.height * 1.1, `${sendInput}`);
    }
  }
  assert.equal(await page.evaluate(() => eventLog.length), 0);
  await page.keyboard.press('f');
  await page.keyboard.press('Enter');
  assertNear((await waitForEvent(page, 'select', 'square')).point, [0.5, 0.5, 0], 0.00025);
  await page.keyboard.press('Escape');
  await waitForEvent(page, 'select', null);
  await page.touchscreen.tap(168, 128);
  await waitForEvent(page, 'select', 'square');
});

test('the floating origin follows the camera to a distant model', async (context) => {
  const page = await openViewerPage(context);
  await loadModelAndWait(page, 'square.obj', 'near');
  await loadModelAndWait(page, 'west.obj', 'far');
  assertNear(await projectToViewport(page, toSurveyPoint(0.5, 0.5)), [168, 128], 1);
  assertNear(
    await page.evaluate(async () => (await viewer.ready).origin),
    toSurveyPoint(0, 0),
    256,
  );
  await page.evaluate(() => viewer.fit('near'));
  assertNear(await projectToViewport(page, [0.5, 0.5, 0]), [168, 128], 1);
  assertNear(await getCameraPosition(page), [0, 0, 0], 10);
});

test('the element renders on demand, retains its models when moved, and frees its context on removal', async (context) => {
  const page = await openViewerPage(context);
  await page.evaluate(() => viewer.setAttribute('src', 'square.obj'));
  await waitForEvent(page, 'load', 'square.obj');
  await projectToViewport(page, [0, 0, 0]);
  const actual = await page.evaluate(async () => {
    const element = viewer;
    const { renderer } = element;
    const waitAndGetFrameCount = async () => {
      for (let frameIndex = 0; frameIndex < 5; frameIndex++)
        await new Promise(requestAnimationFrame);
      return renderer.info.render.frame;
    };
    const idleFrameCount = (await waitAndGetFrameCount()) - (await waitAndGetFrameCount());
    document.body.append(element);
    await waitAndGetFrameCount();
    const idsAfterMove = element.modelIds;
    element.remove();
    await waitAndGetFrameCount();
    return {
      idleFrameCount,
      idsAfterMove,
      idsAfterRemoval: element.modelIds,
      isContextLost: renderer.getContext().isContextLost(),
    };
  });
  assert.deepEqual(actual, {
    idleFrameCount: 0,
    idsAfterMove: ['square.obj'],
    idsAfterRemoval: [],
    isContextLost: true,
  });
});

test('`src` is loaded again when the element is reinserted', async (context) => {
  const page = await openViewerPage(context);
  await page.evaluate(() => viewer.setAttribute('src', 'square.obj'));
  await waitForEvent(page, 'load', 'square.obj');
  await page.evaluate(async () => {
    const element = viewer;
    element.remove();
    await new Promise(requestAnimationFrame);
    document.body.append(element);
  });
  await waitForEvent(page, 'load', 'square.obj');
  assert.deepEqual(await page.evaluate(() => viewer.modelIds), ['square.obj']);
});

test('removing `src` unloads its model, also after a later `src` has failed', async (context) => {
  const page = await openViewerPage(context);
  await page.evaluate(() => viewer.setAttribute('src', 'square.obj'));
  await waitForEvent(page, 'load', 'square.obj');
  await loadModelAndWait(page, 'square.obj', 'message-model');
  await page.evaluate(() => viewer.setAttribute('src', 'malformed.obj'));
  await waitForEvent(page, 'error', 'malformed.obj');
  assert.deepEqual(await getModelIds(page), ['square.obj', 'message-model']);
  await page.evaluate(() => viewer.removeAttribute('src'));
  assert.deepEqual(await getModelIds(page), ['message-model']);
});
