// Model loading and timing for the three.js drivers.

import { NodeIO } from '@gltf-transform/core';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

export async function loadCharacter(path) {
  const io = new NodeIO();
  const document = await io.read(path);
  // Node cannot decode images, and the benchmarks do not render.
  for (const texture of document.getRoot().listTextures()) texture.dispose();
  const { buffer } = new Uint8Array(await io.writeBinary(document));
  const gltf = await new GLTFLoader().parseAsync(buffer, '');
  return { ...gltf, meshes: gltf.scene.getObjectsByProperty('isSkinnedMesh', true) };
}

/** Returns the mean seconds per call of `callback` in the fastest of 20 batches. */
export function measureCall(callsPerBatch, callback) {
  let bestSeconds = Infinity;
  for (let batchIndex = 0; batchIndex < 20; batchIndex++) {
    const startTime = performance.now();
    for (let callIndex = 0; callIndex < callsPerBatch; callIndex++) callback(callIndex);
    bestSeconds = Math.min(bestSeconds, (performance.now() - startTime) / callsPerBatch / 1000);
  }
  return bestSeconds;
}
