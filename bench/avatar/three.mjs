// `three.mjs CLIP FIRST SECOND` is the three.js equivalent of play.rs.

import { AnimationMixer, Skeleton, Vector3 } from 'three';
import { loadCharacter, measureCall } from './harness.mjs';

const [clipName, ...characterPaths] = process.argv.slice(2);
const [firstCharacter, secondCharacter] = await Promise.all(characterPaths.map(loadCharacter));
const { scene, meshes } = firstCharacter;
const bonesByName = new Map(meshes[0].skeleton.bones.map((bone) => [bone.name, bone]));
const meshParent = meshes[0].parent;

const mixer = new AnimationMixer(scene);
mixer.clipAction(firstCharacter.animations.find(({ name }) => name === clipName)).play();
const skeletons = new Set(meshes.map(({ skeleton }) => skeleton));
const poseSeconds = measureCall(500, () => {
  mixer.update(1 / 60);
  scene.updateMatrixWorld();
  for (const skeleton of skeletons) skeleton.update();
});

mixer.setTime(0.3);
scene.updateMatrixWorld();
const vertexCount = meshes.reduce(
  (sum, { geometry }) => sum + geometry.attributes.position.count,
  0,
);
const [vertexPosition, skinnedPositions] = [new Vector3(), new Float32Array(vertexCount * 3)];
const skinSeconds = measureCall(5, () => {
  let offset = 0;
  for (const mesh of meshes) {
    const { position } = mesh.geometry.attributes;
    for (let vertexIndex = 0; vertexIndex < position.count; vertexIndex++, offset += 3) {
      mesh
        .applyBoneTransform(vertexIndex, vertexPosition.fromBufferAttribute(position, vertexIndex))
        .toArray(skinnedPositions, offset);
    }
  }
});
const meanHeight =
  skinnedPositions.reduce(
    (sum, coordinate, offset) => sum + (offset % 3 === 1 ? coordinate : 0),
    0,
  ) / vertexCount;

// Both outfits are bound by name beforehand, so a swap only exchanges the scene's children.
for (const mesh of secondCharacter.meshes) {
  const { bones: partBones, boneInverses } = mesh.skeleton;
  const matchedBones = partBones.map(({ name }) => bonesByName.get(name));
  mesh.bind(new Skeleton(matchedBones, boneInverses), mesh.bindMatrix);
}
const meshesByOutfit = [meshes, secondCharacter.meshes];
const swapSeconds = measureCall(500, (callIndex) => {
  meshParent.remove(...meshesByOutfit[callIndex % 2]);
  meshParent.add(...meshesByOutfit[1 - (callIndex % 2)]);
});
const rebindSeconds = measureCall(500, (callIndex) => {
  meshParent.remove(...meshesByOutfit[callIndex % 2]);
  for (const mesh of meshesByOutfit[1 - (callIndex % 2)]) {
    const { bones: partBones, boneInverses } = mesh.skeleton;
    const matchedBones = partBones.map(({ name }) => bonesByName.get(name));
    mesh.bind(new Skeleton(matchedBones, boneInverses), mesh.bindMatrix);
    meshParent.add(mesh);
  }
});
const secondsPerVertex = skinSeconds / vertexCount;
console.log(
  JSON.stringify({
    swap: swapSeconds,
    rebind: rebindSeconds,
    pose: poseSeconds,
    skin: secondsPerVertex,
    height: meanHeight,
  }),
);
