// `batch.mjs PACK OUTFITS.json MESHWRIGHT_OUT OUT` builds the first outfits of a batch with
// glTF-Transform, and prints the seconds per outfit after a warm-up. It fails unless each file in
// MESHWRIGHT_OUT has the same number of triangles, in one primitive.

import { readFileSync } from 'node:fs';
import { Logger, NodeIO } from '@gltf-transform/core';
import { copyToDocument, prune, unpartition } from '@gltf-transform/functions';

const [WARM_UP_COUNT, TIMED_COUNT] = [20, 100];
const [packDirectory, outfitListPath, meshwrightDirectory, outputDirectory] = process.argv.slice(2);
const outfits = JSON.parse(readFileSync(outfitListPath)).outfits.slice(
  0,
  WARM_UP_COUNT + TIMED_COUNT,
);
const io = new NodeIO().setLogger(new Logger(Logger.Verbosity.ERROR));
const listNodes = (document) => document.getRoot().listNodes();

async function exportOutfit({ name, wear }) {
  const wornEntries = Object.entries(wear).filter(([, variant]) => variant);
  const partNames = new Set(wornEntries.map(([slot, variant]) => `${variant}_${slot}`));
  const partPaths = [
    ...new Set(wornEntries.map(([, variant]) => `${packDirectory}/${variant}.glb`)),
  ];
  const [targetDocument, ...sourceDocuments] = await Promise.all(
    partPaths.map((path) => io.read(path)),
  );
  const bonesByName = new Map(listNodes(targetDocument).map((node) => [node.getName(), node]));
  for (const node of listNodes(targetDocument))
    if (node.getMesh() && !partNames.has(node.getName())) node.dispose();
  for (const sourceDocument of sourceDocuments) {
    const partNodes = listNodes(sourceDocument).filter((node) => partNames.has(node.getName()));
    const sourceSkin = partNodes[0].getSkin();
    const inverseBinds = sourceSkin.getInverseBindMatrices();
    const copiesBySource = copyToDocument(targetDocument, sourceDocument, [
      inverseBinds,
      ...partNodes.map((node) => node.getMesh()),
    ]);
    const skin = targetDocument
      .createSkin()
      .setInverseBindMatrices(copiesBySource.get(inverseBinds));
    for (const joint of sourceSkin.listJoints()) skin.addJoint(bonesByName.get(joint.getName()));
    for (const node of partNodes) {
      const nodeCopy = targetDocument
        .createNode(node.getName())
        .setMesh(copiesBySource.get(node.getMesh()));
      targetDocument.getRoot().listScenes()[0].addChild(nodeCopy.setSkin(skin));
    }
  }
  await targetDocument.transform(
    prune({ keepAttributes: true, keepSolidTextures: true }),
    unpartition(),
  );
  await io.write(`${outputDirectory}/${name}.glb`, targetDocument);
}

for (const outfit of outfits.slice(0, WARM_UP_COUNT)) await exportOutfit(outfit);
const startTime = performance.now();
for (const outfit of outfits.slice(WARM_UP_COUNT)) await exportOutfit(outfit);
const secondsPerOutfit = (performance.now() - startTime) / 1000 / TIMED_COUNT;

async function listIndexCounts(path) {
  const meshes = listNodes(await io.read(path)).flatMap((node) => node.getMesh() ?? []);
  return meshes.flatMap((mesh) =>
    mesh.listPrimitives().map((primitive) => primitive.getIndices().getCount()),
  );
}
for (const { name } of outfits.slice(0, WARM_UP_COUNT)) {
  const [meshwrightIndexCounts, peerIndexCounts] = [
    await listIndexCounts(`${meshwrightDirectory}/${name}.glb`),
    await listIndexCounts(`${outputDirectory}/${name}.glb`),
  ];
  const expectedIndexCount = peerIndexCounts.reduce((sum, count) => sum + count);
  if (String(meshwrightIndexCounts) !== String(expectedIndexCount)) {
    throw new Error(
      `${name} has the index counts [${meshwrightIndexCounts}]: expected [${expectedIndexCount}]`,
    );
  }
}
console.log(JSON.stringify({ seconds: secondsPerOutfit }));
