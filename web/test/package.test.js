// The packed package, installed in an empty Vite project.

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { build, createServer, preview } from 'vite';
import { launchBrowser, openPage, SAMPLES_DIRECTORY, WEB_DIRECTORY } from './harness.js';

const MAIN_SOURCE = `
  import { load, type Model } from 'meshwright';
  import { Stage, Wardrobe } from 'meshwright/three';

  const model: Model = await load('tunnel/tunnel.obj');
  const stage = await Stage.create();
  const skeleton = 'character/skeleton.glb';
  const avatar = await (await Wardrobe.load('character/wardrobe.glb', { skeleton })).createAvatar();
  await avatar.wear('coat', '003');
  stage.show('miner', avatar);
  document.title = [model.images.length, avatar.outfit.wear.coat, ...stage.modelIds].join(' ');
`;

const projectDirectory = mkdtempSync(join(tmpdir(), 'meshwright-'));
const runCommand = (command, cwd = projectDirectory) =>
  execSync(command, { cwd, encoding: 'utf8' }).trim();
writeFileSync(join(projectDirectory, 'package.json'), '{ "private": true, "type": "module" }');
writeFileSync(
  join(projectDirectory, 'index.html'),
  '<script type="module" src="main.ts"></script>',
);
writeFileSync(join(projectDirectory, 'main.ts'), MAIN_SOURCE);
for (const directory of ['tunnel', 'character']) {
  cpSync(join(SAMPLES_DIRECTORY, directory), join(projectDirectory, 'public', directory), {
    recursive: true,
  });
}
const tarballName = runCommand(
  `npm pack --silent --pack-destination "${projectDirectory}"`,
  WEB_DIRECTORY,
);
runCommand(`npm install --offline --no-audit --no-fund ./${tarballName}`);
for (const peerPackage of ['three', '@types']) {
  symlinkSync(
    join(WEB_DIRECTORY, 'node_modules', peerPackage),
    join(projectDirectory, 'node_modules', peerPackage),
    'junction',
  );
}

const browser = await launchBrowser();
after(() => browser.close().then(() => rmSync(projectDirectory, { recursive: true })));

const listenAddress = { host: '127.0.0.1', port: 0 };
const viteConfig = {
  root: projectDirectory,
  configFile: false,
  logLevel: 'warn',
  server: listenAddress,
  preview: listenAddress,
};

async function assertPageLoads(context, server) {
  context.after(() => server.close());
  const page = await openPage(context, browser, server.resolvedUrls.local[0]);
  await page.waitForFunction(() => document.title, null, { timeout: 90_000 });
  assert.equal(await page.title(), '6 003 miner');
}

test("a model and an avatar load under Vite's development server", async (context) => {
  await assertPageLoads(context, await (await createServer(viteConfig)).listen());
});

test('a model and an avatar load in a Vite build', async (context) => {
  await build(viteConfig);
  await assertPageLoads(context, await preview(viteConfig));
});

test('the package contains each WebAssembly file once', () => {
  const installedPaths = readdirSync(join(projectDirectory, 'node_modules/meshwright'), {
    recursive: true,
  });
  const moduleNames = installedPaths.flatMap((path) => path.match(/(\w+)_bg.*\.wasm$/)?.[1] ?? []);
  assert.deepEqual(moduleNames.sort(), ['extended', 'full', 'obj', 'stage', 'unity']);
  assert.equal(installedPaths.filter((path) => path.endsWith('.wasm')).length, moduleNames.length);
});

test('the types compile in a strict project without @types/node', () => {
  const tscPath = join(WEB_DIRECTORY, 'node_modules/.bin/tsc');
  assert.equal(
    runCommand(`"${tscPath}" --noEmit --strict --module nodenext --types "" main.ts`),
    '',
  );
});
