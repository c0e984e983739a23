// Skeletons and skin weights in the form that three.js requires.

import { type Bone, Matrix4, type Object3D, Skeleton, SkinnedMesh } from 'three';
import type { Primitive } from '../model.js';

type InfluenceSet = Primitive['influences'][number];

/** `inverseBinds` holds one column-major matrix per bone. */
export function createSkeleton(bones: Bone[], inverseBinds: Float32Array): Skeleton {
  const boneInverses = bones.map((_, jointIndex) =>
    new Matrix4().fromArray(inverseBinds, jointIndex * 16),
  );
  return new Skeleton(bones, boneInverses);
}

/** The bind matrix is the identity, because inverse binds map from the mesh's local space. */
export function bindSkeleton(objects: Object3D[], skeleton: Skeleton): void {
  for (const object of objects) {
    if (object instanceof SkinnedMesh) object.bind(skeleton, new Matrix4());
  }
}

/** Discards the bounds that three.js has cached for an earlier pose. */
export function invalidateBounds(mesh: SkinnedMesh): void {
  Object.assign(mesh, { boundingBox: null, boundingSphere: null });
}

/** Keeps the four largest weights of each vertex, renormalized: three.js supports no more. */
export function limitToFourInfluences(influenceSets: InfluenceSet[]): InfluenceSet {
  if (influenceSets.length === 1) return influenceSets[0];
  const { length } = influenceSets[0].weights;
  const limitedSet = { joints: new Uint16Array(length), weights: new Float32Array(length) };
  for (let vertexOffset = 0; vertexOffset < length; vertexOffset += 4) {
    const componentIndices = [vertexOffset, vertexOffset + 1, vertexOffset + 2, vertexOffset + 3];
    const influences = influenceSets.flatMap(({ joints, weights }) =>
      componentIndices.map((index) => ({ jointIndex: joints[index], weight: weights[index] })),
    );
    const largestInfluences = influences
      .sort((left, right) => right.weight - left.weight)
      .slice(0, 4);
    const totalWeight = largestInfluences.reduce((sum, { weight }) => sum + weight, 0);
    for (const [rank, { jointIndex, weight }] of largestInfluences.entries()) {
      limitedSet.joints[vertexOffset + rank] = jointIndex;
      limitedSet.weights[vertexOffset + rank] = weight / totalWeight;
    }
  }
  return limitedSet;
}
