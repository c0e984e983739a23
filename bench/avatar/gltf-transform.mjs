// `gltf-transform.mjs FIRST SECOND OUT` exports FIRST with the head of SECOND. It prints the seconds
// from reading to writing, which exclude Node's startup.

import { NodeIO } from '@gltf-transform/core';
import { copyToDocument, prune, unpartition } from '@gltf-transform/functions';

const [firstPath, secondPath, outputPath] = process.argv.slice(2);
const startTime = performance.now();
const io = new NodeIO();
const [targetDocument, sourceDocument] = await Promise.all([
  io.read(firstPath),
  io.read(secondPath),
]);
targetDocument.getLogger().info = () => {};

const listNodes = (document) => document.getRoot().listNodes();
const findHeadNode = (document) =>
  listNodes(document).find((node) => node.getName().endsWith('_Head'));
const bonesByName = new Map(listNodes(targetDocument).map((node) => [node.getName(), node]));
const [headMesh, sourceSkin] = [
  findHeadNode(sourceDocument).getMesh(),
  findHeadNode(sourceDocument).getSkin(),
];
const copiesBySource = copyToDocument(targetDocument, sourceDocument, [
  headMesh,
  sourceSkin.getInverseBindMatrices(),
]);
const skin = targetDocument
  .createSkin()
  .setInverseBindMatrices(copiesBySource.get(sourceSkin.getInverseBindMatrices()));
for (const joint of sourceSkin.listJoints()) skin.addJoint(bonesByName.get(joint.getName()));
findHeadNode(targetDocument).setMesh(copiesBySource.get(headMesh)).setSkin(skin);

await targetDocument.transform(
  prune({ keepAttributes: true, keepSolidTextures: true }),
  unpartition(),
);
await io.write(outputPath, targetDocument);
console.log(JSON.stringify({ seconds: (performance.now() - startTime) / 1000 }));
