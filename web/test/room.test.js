// The viewer app's dressing room, in Chromium.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { load } from 'meshwright';
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { launchBrowser, SAMPLES_DIRECTORY, startServer } from './harness.js';
import { MISMATCHED_RIG_FILES, PACKS } from './pack-fixtures.js';
import { createTempDirectory } from './temp-directory.js';
import { dropFiles, getButton, openWindow, readColorAt } from './user-actions.js';

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
after(() => Promise.all([server.close(), browser.close()]));

const ROOM_URL = `${server.origin}/dist/app/index.html#view=room`;
const getVariantRadio = (page, slot, name) =>
  page.getByRole('radiogroup', { name: slot, exact: true }).getByRole('radio', { name });

/** Defines the page global `getAvatar()`, which returns the avatar on the stage. */
async function openRoom(context, url = ROOM_URL) {
  const page = await openWindow(context, browser, url);
  await page.locator('.slot').first().waitFor();
  await page.evaluate(async () => {
    const stage = await document.querySelector('#room meshwright-viewer').ready;
    window.getAvatar = () => stage.entries[0].object;
  });
  return page;
}

const waitForVariant = (page, slot, variant) =>
  page.waitForFunction(
    ([slot, variant]) => getAvatar().outfit.wear[slot] === variant,
    [slot, variant],
  );

async function downloadModel(page, buttonName) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    getButton(page, buttonName).click(),
  ]);
  return load(readFileSync(await download.path()));
}

test("a thumbnail click swaps its part in mid-clip, and the vertices match the core's", async (context) => {
  const page = await openRoom(context);
  await page.getByLabel('Clip').selectOption('wave');
  // Capture the frame callback, so that the test controls the clip's time.
  await page.evaluate(() => {
    const viewer = document.querySelector('#room meshwright-viewer');
    viewer.play = (frameCallback) => {
      window.advanceClip = frameCallback;
      return () => {};
    };
  });
  await getButton(page, 'Play').click();
  for (const [index, slot] of ['coat', 'pant', 'foot', 'hand', 'head', 'hair'].entries()) {
    await page.evaluate(() => advanceClip(0.11));
    await getVariantRadio(page, slot, '003').check();
    await waitForVariant(page, slot, '003');
    const vertexError = await page.evaluate(
      async (clipTimeSeconds) => {
        const { computeMaxVertexError } = await import('/test/pose-error.js');
        const { wardrobe, outfit } = getAvatar();
        return computeMaxVertexError(
          getAvatar(),
          await wardrobe.data.pose(outfit, 'wave', clipTimeSeconds),
        );
      },
      0.11 * (index + 1),
    );
    assert.ok(vertexError < 1e-4, `${slot} has a vertex error of ${vertexError} m`);
  }
  const thumbnails = page.getByRole('radiogroup', { name: 'hair' }).locator('canvas.is-rendered');
  await thumbnails.nth(1).waitFor();
  const dataUrls = await thumbnails.evaluateAll((canvases) =>
    canvases.map((canvas) => canvas.toDataURL()),
  );
  assert.ok(dataUrls[0] !== dataUrls[1] && dataUrls.every((dataUrl) => dataUrl.length > 3000));
});

test('an outfit chosen by keyboard is stored in the URL and exported in the download', async (context) => {
  const page = await openWindow(context, browser, ROOM_URL.replace('room', 'models'));
  for (const key of ['Tab', 'ArrowRight']) await page.keyboard.press(key);
  await getVariantRadio(page, 'coat', '001').press('ArrowRight');
  await getVariantRadio(page, 'hair', '003').press('Space');
  await page.keyboard.press('ArrowRight');
  await page.waitForURL(/wear\.coat=003.*wear\.hair=&/);
  const outfitUrl = page.url();
  await page.close();

  const reopenedPage = await openRoom(context, outfitUrl);
  assert.ok(await getVariantRadio(reopenedPage, 'hair', 'None').isChecked());
  const { nodes, clips } = await downloadModel(reopenedPage, 'Download GLB');
  const partNames = nodes.map((node) => node.name).filter((name) => /^(coat|hair)-/.test(name));
  assert.deepEqual([partNames, clips.length], [['coat-003'], 3]);

  await reopenedPage.evaluate(() => Object.assign(Math, { random: () => 0.5 }));
  await getButton(reopenedPage, 'Shuffle').click();
  await reopenedPage.waitForURL((url) => url.href !== outfitUrl);
  const hairVariant = await reopenedPage.evaluate(() => getAvatar().outfit.wear.hair);
  assert.ok(await getVariantRadio(reopenedPage, 'hair', hairVariant ?? 'None').isChecked());
});

test('a dropped wardrobe replaces the sample, also after an invalid link and a damaged file', async (context) => {
  const page = await openRoom(context, `${ROOM_URL}&version=1&wear.coat=999`);
  assert.match(
    await page.locator('.notification').innerText(),
    /Could not change the outfit.*999/s,
  );
  await dropFiles(page, createTempDirectory(context, { 'coat.glb': 'glTF, truncated' }));
  await page.getByText('Could not load coat.glb').waitFor();
  await waitForVariant(page, '@Head', 'HardHat');

  const characterDirectory = join(SAMPLES_DIRECTORY, 'character');
  await dropFiles(page, characterDirectory);
  await waitForVariant(page, '@Head', null);
  assert.deepEqual(await page.locator('#clip-select option').allInnerTexts(), [
    'idle',
    'walk',
    'wave',
  ]);

  const manifestJson = JSON.stringify({ defaults: { coat: '003' } });
  await dropFiles(
    page,
    characterDirectory,
    join(createTempDirectory(context, { 'wardrobe.json': manifestJson }), 'wardrobe.json'),
  );
  await waitForVariant(page, 'coat', '003');
});

test('a tint is rendered, stored in the URL, and baked into one draw call', async (context) => {
  const page = await openRoom(context, `${ROOM_URL}&version=1&wear.coat=003&tint.hair=lime`);
  assert.equal(await page.getByLabel('Colour of hair').inputValue(), '#00ff00');
  const isRed = ([red, green, blue]) => red > 80 && red > 1.5 * Math.max(green, blue);
  const chestPoint = [0.05, 1.1, 0.1];
  assert.equal(isRed(await readColorAt(page, chestPoint)), false);
  await page.getByLabel('Colour of coat').fill('#ff0000');
  await page.waitForURL(/tint\.coat=%23ff0000&tint\.hair=%2300ff00/);
  assert.equal(isRed(await readColorAt(page, chestPoint)), true);

  const readRenderStats = async () =>
    (await page.locator('.render-stats dd').allInnerTexts()).map((text) =>
      text.replaceAll(',', '').split('→').map(Number),
    );
  const countDrawCalls = (model) => model.meshes.flatMap((mesh) => mesh.primitives).length;
  const unmergedModel = await downloadModel(page, 'Download GLB');
  assert.ok(unmergedModel.materials.some(({ baseColor }) => `${baseColor}` === '1,0,0,1'));
  await page.getByLabel('Cull hidden triangles').check();
  await getButton(page, 'Bake').click();
  const bakedModel = await downloadModel(page, 'Download baked');
  assert.equal(countDrawCalls(bakedModel), 1);
  assert.ok(bakedModel.counts.triangles < unmergedModel.counts.triangles);
  assert.deepEqual(await readRenderStats(), [
    [countDrawCalls(unmergedModel), 1],
    [unmergedModel.counts.triangles, bakedModel.counts.triangles],
  ]);

  await getButton(page, 'Restore the colours of coat').click();
  await getButton(page, 'Bake').waitFor();
  assert.deepEqual(await readRenderStats(), [
    [countDrawCalls(unmergedModel)],
    [unmergedModel.counts.triangles],
  ]);
  await page.waitForURL((url) => !url.hash.includes('tint.coat'));
});

const getTextContents = (page, selector) => page.locator(selector).allTextContents();

for (const packForm of ['zip', 'directory']) {
  test(`each test pack resolves when it is dropped as a ${packForm}`, async (context) => {
    const page = await openRoom(context);
    for (const [description, { files, expected }] of Object.entries(PACKS)) {
      const directory = createTempDirectory(
        context,
        packForm === 'zip' ? { 'pack.zip': zipSync(files) } : files,
      );
      const previousAvatarId = await page.evaluate(() => getAvatar().id);
      await dropFiles(page, packForm === 'zip' ? join(directory, 'pack.zip') : directory);
      await page.waitForFunction(
        (id) => getAvatar().id !== id || document.querySelector('.notification'),
        previousAvatarId,
      );
      assert.deepEqual(await getTextContents(page, '.notification'), [], description);

      const slotEntries = await page.locator('.variants').evaluateAll((radioGroups) =>
        radioGroups.map((radioGroup) => {
          const radioButtons = [...radioGroup.querySelectorAll('input[title]')];
          return [radioGroup.ariaLabel, radioButtons.map(({ title }) => title).sort()];
        }),
      );
      const warningTexts = await getTextContents(page, '#wardrobe-warnings li:visible');
      const actual = {
        slots: Object.fromEntries(slotEntries),
        clips: (await getTextContents(page, '#playback-controls:visible option')).sort(),
        skippedFiles: warningTexts.map((text) => /could not be used.*?(\w+\.glb)/.exec(text)?.[1]),
      };
      assert.deepEqual(actual, expected, description);
    }
  });
}

test('a dropped file of another rig is listed as a warning, and the other parts are worn', async (context) => {
  const page = await openRoom(context);
  await dropFiles(page, createTempDirectory(context, MISMATCHED_RIG_FILES));
  await waitForVariant(page, 'coat', 'red');
  assert.match(await page.locator('#wardrobe-warnings').innerText(), /scales.*Fin/s);
});
