// The `meshwright-view` program.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { createSquareObj, createTga } from './fixtures.js';
import { launchBrowser, WEB_DIRECTORY } from './harness.js';
import { createTempDirectory } from './temp-directory.js';
import { openWindow, readColorAt } from './user-actions.js';

const PROGRAM_PATH = join(WEB_DIRECTORY, 'dist/bin/view.js');

/** Returns the URL that the program prints. */
async function startProgram(context, ...programArguments) {
  const childProcess = spawn(process.execPath, [PROGRAM_PATH, '--no-open', ...programArguments]);
  context.after(() => childProcess.kill());
  return new URL(String((await once(childProcess.stdout, 'data'))[0]));
}

/** Returns the path of a model whose directory also has files that must not be served. */
function writeModelFiles(context) {
  const directory = createTempDirectory(context, {
    'outside.tga': 'private',
    'site/巷道 #1.obj': createSquareObj({ material: 'paint' }),
    'site/Paint.MTL': [
      'newmtl paint',
      'map_Kd maps\\wall.tga',
      'map_Ke ../outside.tga',
      'norm link.tga',
      'map_Pr ../site/maps/roughness.tga',
    ].join('\n'),
    'site/maps/wall.tga': createTga(0, 200, 0),
    'site/maps/roughness.tga': createTga(128, 128, 128),
    'site/maps/unused.tga': 'private',
    'site/notes.txt': 'private',
  });
  symlinkSync(join(directory, 'outside.tga'), join(directory, 'site/link.tga'));
  return join(directory, 'site/巷道 #1.obj');
}

test('a model is served with its materials and textures', async (context) => {
  const [pageUrl, browser] = await Promise.all([
    startProgram(context, '--up', 'z', '--encoding', 'gbk', writeModelFiles(context)),
    launchBrowser(),
  ]);
  try {
    const page = await openWindow(context, browser, pageUrl.href);
    await page.locator('#model-list').getByText('巷道 #1.obj').waitFor();
    const [red, green, blue] = await readColorAt(page, [0.5, 0, -0.5]);
    assert.ok(green > 2 * Math.max(red, blue), `${[red, green, blue]} is not green`);
    assert.equal(await page.getByLabel('Encoding').inputValue(), 'gbk');
  } finally {
    context.after(() => browser.close());
  }
});

test('files that the model does not reference are not served', async (context) => {
  const { hostname, port, searchParams } = await startProgram(context, writeModelFiles(context));
  assert.equal(hostname, '127.0.0.1');
  const [modelUrlPrefix] = searchParams.get('model').split('/');
  // `fetch` would normalize `..` segments before sending the request.
  const getStatus = async (path) => {
    const [response] = await once(get({ hostname, port, path }), 'response');
    return response.resume().statusCode;
  };
  assert.equal(await getStatus(`/${modelUrlPrefix}/maps/wall.tga`), 200);
  assert.equal(await getStatus(`/${modelUrlPrefix}/roughness.tga`), 200);
  const unlistedPaths = [
    '',
    'notes.txt',
    'maps/unused.tga',
    'link.tga',
    '../outside.tga',
    '..%2Foutside.tga',
    '%',
  ];
  for (const path of [
    ...unlistedPaths.map((path) => `/${modelUrlPrefix}/${path}`),
    '/../index.js',
    '/maps/wall.tga',
  ]) {
    assert.equal(await getStatus(path), 404, path);
  }
});

test('a missing file is reported with its path, and no server starts', () => {
  const { status, stdout, stderr } = spawnSync(process.execPath, [PROGRAM_PATH, 'missing.obj']);
  assert.deepEqual(
    [status, `${stdout}`, `${stderr}`],
    [1, '', 'error: missing.obj: no such file\n'],
  );
});
