// The viewer app's models view, in Chromium.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { assertNear } from './assertions.js';
import { createSquareObj, createTga } from './fixtures.js';
import { launchBrowser, startServer } from './harness.js';
import { createTempDirectory } from './temp-directory.js';
import { clickWorldPoint, dropFiles, getButton, openWindow, readColorAt } from './user-actions.js';

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
after(() => Promise.all([server.close(), browser.close()]));

server.routes.set('/first.obj', createSquareObj());

const openApp = (context, urlSuffix = '', options = {}) =>
  openWindow(context, browser, `${server.origin}/dist/app/index.html${urlSuffix}`, options);
const getModelNames = (page) => page.locator('#model-list .item-title > span').allInnerTexts();
const getModelRow = (page, name) => page.locator('#model-list .list-item', { hasText: name });

async function loadUrl(page, url) {
  await page.getByLabel('Or the URL of a model').fill(url);
  await page.keyboard.press('Enter');
}

const createTexturedModelFiles = (x, ...rgbChannels) => ({
  'wall.obj': Buffer.from(createSquareObj({ x, material: 'paint' })),
  'paint.mtl': Buffer.from('newmtl paint\nmap_Kd maps/paint.tga\n'),
  'maps/paint.tga': createTga(...rgbChannels),
});

test('a dropped zip and a dropped directory render with their textures', async (context) => {
  const page = await openApp(context);
  const zipDirectory = createTempDirectory(context, {
    'site.zip': zipSync(createTexturedModelFiles(0, 0, 200, 0)),
  });
  await dropFiles(page, join(zipDirectory, 'site.zip'));
  await getModelRow(page, 'site.zip').waitFor();
  await dropFiles(
    page,
    createTempDirectory(context, {
      ...createTexturedModelFiles(2, 200, 0, 200),
      '._wall.obj': 'Mac OS X',
    }),
  );
  await getModelRow(page, 'wall.obj').waitFor();
  assertNear(await readColorAt(page, [0.5, 0.5, 0]), [0, 200, 0], 45);
  assertNear(await readColorAt(page, [2.5, 0.5, 0]), [200, 0, 200], 45);
  assert.deepEqual(await getModelNames(page), ['site.zip', 'wall.obj']);
  assert.deepEqual(
    await page.locator('#model-list .warnings, .notification').allTextContents(),
    [],
  );
});

test('the list recolours, hides and removes a model whose name is HTML markup', async (context) => {
  const page = await openApp(context);
  const name = '<img src=x onerror=alert(1)>.obj';
  const fileChooserPromise = page.waitForEvent('filechooser');
  await getButton(page, 'Choose files').click();
  const objBytes = Buffer.from(createSquareObj({ material: '<b>undefined' }));
  await (await fileChooserPromise).setFiles({ name, mimeType: 'text/plain', buffer: objBytes });

  await getModelRow(page, name).locator('summary').click();
  assert.match(
    await getModelRow(page, name).innerText(),
    /2 triangles.*file is missing.*paint\.mtl/s,
  );
  assert.equal(await page.locator('main img, main b').count(), 0);
  await page.getByLabel(`Colour of ${name}`).fill('#c04020');
  assertNear(await readColorAt(page, [0.5, 0.5, 0]), [0xc0, 0x40, 0x20], 20);
  await getButton(page, `Restore the colours of ${name}`).click();
  assertNear(await readColorAt(page, [0.5, 0.5, 0]), [0x88, 0x88, 0x88], 20);
  await getButton(page, `Hide ${name}`).click();
  assert.ok((await readColorAt(page, [0.5, 0.5, 0])).every((channel) => channel < 0x60));
  await getButton(page, `Remove ${name}`).click();
  await getButton(page, 'Open the samples').waitFor();
});

test('load options transform a model, and clicks report file coordinates and a distance', async (context) => {
  const page = await openApp(context, '?model=/first.obj');
  const gbkObjectLine = Buffer.from('o \xcf\xef\xb5\xc0\n', 'latin1');
  const vertexLines = [
    [0, 0],
    [3, 0],
    [3, 4],
    [0, 4],
  ].map(([x, z]) => `v ${39_500_000 + x} 4100000 ${z}\n`);
  server.routes.set(
    '/survey.obj',
    Buffer.concat([gbkObjectLine, Buffer.from(`${vertexLines.join('')}f 1 2 3 4\n`)]),
  );
  await getModelRow(page, 'first.obj').waitFor();
  await page.getByText('Load options').click();
  await page.getByRole('radio', { name: 'Replace' }).check();
  await page.getByRole('radio', { name: 'Z' }).check();
  await page.getByLabel('Scale').fill('2');
  await page.getByRole('spinbutton', { name: 'Z' }).fill('100');
  await page.getByLabel('Encoding').selectOption('gb18030');
  await loadUrl(page, '/survey.obj');
  await getModelRow(page, 'survey.obj').waitFor();
  assert.deepEqual(await getModelNames(page), ['survey.obj']);

  const toWorldPoint = (x, z) => [2 * (39_500_000 + x), 2 * z + 100, -8_200_000];
  await getButton(page, 'Measure').click();
  await clickWorldPoint(page, toWorldPoint(1, 2));
  await page.getByText('File coordinates · 巷道').waitFor();
  const coordinates = await page.locator('#coordinate-panel dd').allInnerTexts();
  assert.deepEqual(coordinates, ['39500001.000', '4100000.000', '2.000']);
  await clickWorldPoint(page, toWorldPoint(1.9, 3.2));
  assert.match(await page.locator('.distance').innerText(), /3\.000 m.*1\.800.*2\.400/s);
});

test('a download reports progress and can be cancelled, and a failure reports its cause', async (context) => {
  const page = await openApp(context, '?model=/first.obj');
  server.routes.set('/slow.obj', (response) => {
    response.writeHead(200, { 'content-length': 9e6 }).write('# waiting\n'.repeat(100_000));
  });
  await loadUrl(page, '/slow.obj');
  await page.getByText(/of 9\.0 MB/).waitFor();
  await getButton(page, 'Cancel').click();
  await loadUrl(page, '/missing.obj');
  assert.match(
    await page.locator('.notification').innerText(),
    /Could not load missing\.obj.*404/s,
  );
  await loadUrl(page, '/first.obj');
  await getModelRow(page, 'first.obj (2)').waitFor();
  await getModelRow(page, /first\.obj(?! )/).waitFor();
  assert.equal(await page.locator('#request-list li').count(), 0);
});

test('an error notification omits the password and query values of a URL', async (context) => {
  const urlWithSecrets = `${server.origin.replace('//', '//ann:SECRET@')}/?token=SECRET`;
  for (const queryTemplate of ['model=URL', 'wardrobe=URL#view=room']) {
    const page = await openApp(
      context,
      `?${queryTemplate.replace('URL', encodeURIComponent(urlWithSecrets))}`,
    );
    const notificationText = await page.locator('.notification').innerText();
    assert.match(notificationText, /404/);
    assert.doesNotMatch(notificationText, /SECRET/);
  }
});

test('at phone size in Chinese, the samples load without overflow and the language can be switched', async (context) => {
  const page = await openApp(context, '', {
    viewport: { width: 320, height: 568 },
    locale: 'zh-CN',
  });
  await getButton(page, '打开示例').click();
  await getModelRow(page, '角色').waitFor();
  assert.deepEqual(await getModelNames(page), ['tunnel.obj', 'miner']);
  await page.getByText('加载选项').click();
  const countOverflowingElements = () =>
    [...document.querySelectorAll('html, header, #models .sidebar')].filter(
      (element) => element.scrollWidth > element.clientWidth,
    ).length;
  assert.equal(await page.evaluate(countOverflowingElements), 0);
  await getButton(page, 'English').click();
  await getButton(page, 'Remove miner').waitFor();
  assert.doesNotMatch((await page.locator('main').textContent()) ?? '', /\p{Script=Han}/u);
  assert.equal(await page.evaluate(countOverflowingElements), 0);
});
