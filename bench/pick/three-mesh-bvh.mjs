// Times three-mesh-bvh, with its default options, on the triangles and rays that cast.rs dumped.

import { readFileSync } from 'node:fs';
import { BufferAttribute, BufferGeometry, DoubleSide, Ray } from 'three';
import { MeshBVH } from 'three-mesh-bvh';

const { buffer } = new Uint8Array(readFileSync(process.argv[2]));
const [positionFloatCount, indexCount, rayFloatCount] = new Uint32Array(buffer, 0, 3);
const positions = new Float32Array(buffer, 12, positionFloatCount);
const indices = new Uint32Array(buffer, 12 + positionFloatCount * 4, indexCount);
const rayFloats = new Float32Array(
  buffer,
  12 + (positionFloatCount + indexCount) * 4,
  rayFloatCount,
);

function measurePicking() {
  const geometry = new BufferGeometry();
  geometry.setAttribute('position', new BufferAttribute(positions, 3));
  geometry.setIndex(new BufferAttribute(indices.slice(), 1));
  const startTime = performance.now();
  const bvh = new MeshBVH(geometry);
  const buildEndTime = performance.now();

  const ray = new Ray();
  let [hitCount, distanceSum] = [0, 0];
  for (let offset = 0; offset < rayFloatCount; offset += 6) {
    ray.origin.fromArray(rayFloats, offset);
    ray.direction.fromArray(rayFloats, offset + 3);
    const hit = bvh.raycastFirst(ray, DoubleSide);
    hitCount += hit ? 1 : 0;
    distanceSum += hit?.distance ?? 0;
  }
  const millisecondsPerRay = (performance.now() - buildEndTime) / (rayFloatCount / 6);
  return {
    build: (buildEndTime - startTime) / 1000,
    ray: millisecondsPerRay / 1000,
    hits: hitCount,
    distance: distanceSum,
  };
}

// The first round warms up the JIT compiler.
measurePicking();
console.log(JSON.stringify(measurePicking()));
