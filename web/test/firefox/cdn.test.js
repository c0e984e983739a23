// The package in Firefox, served from another origin than the page's, as by a CDN.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createSquareObj } from '../fixtures.js';
import { createBlankPage, startServer } from '../harness.js';
import { respondWith } from '../responses.js';
import { evaluateInFirefox } from './runner.js';

const [pageServer, cdnServer] = await Promise.all([
  startServer(),
  startServer({}, { 'access-control-allow-headers': '*' }),
]);
after(() => [pageServer, cdnServer].map((server) => server.close()));

const pageConfig = { pageServer, html: createBlankPage(cdnServer.origin) };
const TEST_OPTIONS = { timeout: 300_000 };

async function loadModelAndAvatar() {
  const { OBJLoader, Stage, Wardrobe } = await import('meshwright/three');
  const tunnelObject = await new OBJLoader().loadAsync('samples/tunnel/tunnel.obj');
  const textureImages = new Set();
  tunnelObject.traverse(({ material }) => material?.map && textureImages.add(material.map.image));

  const skeletonUrl = 'samples/character/skeleton.glb';
  const wardrobe = await Wardrobe.load('samples/character/wardrobe.glb', { skeleton: skeletonUrl });
  const avatar = await wardrobe.createAvatar('coat=001');
  await avatar.wear('coat', '003');
  const stage = await Stage.create();
  stage.show('miner', avatar);
  const coatMesh = avatar.meshes.find((mesh) => mesh.userData.slot === 'coat');
  return {
    imageCount: tunnelObject.model.images.length,
    hasDecodedTextures:
      textureImages.size > 0 && [...textureImages].every((image) => image.width > 0),
    warnings: tunnelObject.model.warnings,
    coat: [coatMesh.name, coatMesh.isSkinnedMesh],
    modelIds: stage.modelIds,
  };
}

const EXPECTED_SUMMARY = {
  imageCount: 6,
  hasDecodedTextures: true,
  warnings: [],
  coat: ['coat-003', true],
  modelIds: ['miner'],
};

test('a model and an avatar load', TEST_OPTIONS, async (context) => {
  assert.deepEqual(
    await evaluateInFirefox(context, pageConfig, loadModelAndAvatar),
    EXPECTED_SUMMARY,
  );
  assert.ok(cdnServer.requests.includes('/dist/worker/main.js'));
  assert.ok(!pageServer.requests.some((path) => path.startsWith('/dist/')));
});

test('a model and an avatar load with all cookies blocked', TEST_OPTIONS, async (context) => {
  const preferences = { 'network.cookie.cookieBehavior': 2 };
  assert.deepEqual(
    await evaluateInFirefox(context, { ...pageConfig, preferences }, loadModelAndAvatar),
    EXPECTED_SUMMARY,
  );
});

test(
  "the element's bundle loads a model, and sends no headers to another origin",
  TEST_OPTIONS,
  async (context) => {
    const receivedApiKeys = [];
    pageServer.routes.set(
      '/moved.obj',
      respondWith(302, { location: `${cdnServer.origin}/final.obj` }),
    );
    cdnServer.routes.set('/final.obj', (response, request) => {
      receivedApiKeys.push(request.headers['x-api-key']);
      response.end(createSquareObj());
    });
    const loadInViewer = async (origin) => {
      await import(`${origin}/dist/app/meshwright-viewer.js`);
      const stage = await document.createElement('meshwright-viewer').ready;
      const outcome = await stage.load('moved.obj', { request: { headers: { 'x-api-key': 'a' } } });
      return outcome.message ?? outcome.status;
    };
    assert.equal(
      await evaluateInFirefox(context, pageConfig, loadInViewer, cdnServer.origin),
      'loaded',
    );
    assert.deepEqual(receivedApiKeys, [undefined]);
  },
);
