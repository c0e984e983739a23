// Converts primitives to three.js geometries and drawable objects, without copying their arrays.

import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  LineSegments,
  type Material,
  Mesh,
  type Object3D,
  Points,
  SkinnedMesh,
  Sphere,
  Vector3,
} from 'three';
import type * as schema from '../model.js';
import type { Coroutine } from '../time-slicing.js';
import { limitToFourInfluences } from './skinning.js';

export type Drawable = Mesh | LineSegments | Points;

/** The fields of a morph target, each with its three.js attribute name. */
const MORPH_ATTRIBUTES = [
  ['positions', 'position'],
  ['normals', 'normal'],
] as const;

/** The number of floats that `flipTextureV` processes between two yields. */
const FLIP_CHUNK_LENGTH = 1 << 18;

export function createGeometry(primitive: schema.Primitive): BufferGeometry {
  const { indices, positions, normals, tangents, colors, uvs, influences, targets } = primitive;
  const geometry = new BufferGeometry();
  const setAttribute = (
    attributeName: string,
    array: Float32Array | Uint16Array | null,
    itemSize: number,
  ) => array && geometry.setAttribute(attributeName, new BufferAttribute(array, itemSize));
  geometry.setIndex(new BufferAttribute(indices, 1));
  setAttribute('position', positions, 3);
  setAttribute('normal', normals, 3);
  setAttribute('tangent', tangents, 4);
  setAttribute('color', colors, 4);
  for (const [index, uvSet] of uvs.entries()) setAttribute(index ? `uv${index}` : 'uv', uvSet, 2);
  if (influences.length > 0) {
    const { joints, weights } = limitToFourInfluences(influences);
    setAttribute('skinIndex', joints, 4);
    setAttribute('skinWeight', weights, 4);
  }

  if (targets.length > 0) {
    geometry.morphTargetsRelative = true;
    for (const [targetField, attributeName] of MORPH_ATTRIBUTES) {
      if (attributeName === 'normal' && !(normals && targets.some((target) => target.normals)))
        continue;
      const deltaArrays = targets.map(
        (target) => target[targetField] ?? new Float32Array(positions.length),
      );
      geometry.morphAttributes[attributeName] = deltaArrays.map(
        (array) => new BufferAttribute(array, 3),
      );
    }
  } else {
    // Otherwise three.js iterates over every vertex to compute these in the first frame.
    geometry.boundingBox = toBox(primitive.bounds);
    geometry.boundingSphere = geometry.boundingBox.getBoundingSphere(new Sphere());
  }
  return geometry;
}

/** Replaces V with 1 − V in every UV set, in place. */
export function* flipTextureV({ meshes }: schema.Model): Coroutine<void> {
  // glTF primitives may use overlapping ranges of one buffer, which must be flipped only once.
  const uvSets = meshes.flatMap((mesh) => mesh.primitives.flatMap((primitive) => primitive.uvs));
  const flippedLengthsByBuffer = new Map<ArrayBufferLike, number>();
  for (const uvs of uvSets.sort((left, right) => left.byteOffset - right.byteOffset)) {
    const bufferOffset = uvs.byteOffset / 4;
    const firstIndex = Math.max(0, (flippedLengthsByBuffer.get(uvs.buffer) ?? 0) - bufferOffset);
    for (let startIndex = firstIndex; startIndex < uvs.length; startIndex += FLIP_CHUNK_LENGTH) {
      const endIndex = Math.min(uvs.length, startIndex + FLIP_CHUNK_LENGTH);
      for (let index = startIndex + 1; index < endIndex; index += 2) uvs[index] = 1 - uvs[index];
      flippedLengthsByBuffer.set(uvs.buffer, bufferOffset + endIndex);
      yield;
    }
  }
}

export function toBox({ min, max }: schema.Bounds): Box3 {
  return new Box3(new Vector3(...min), new Vector3(...max));
}

export function createDrawable(
  { topology }: schema.Primitive,
  geometry: BufferGeometry,
  material: Material,
  { morphs, isSkinned }: { morphs: schema.Mesh['morphs']; isSkinned: boolean },
): Drawable {
  const MeshClass = isSkinned && geometry.hasAttribute('skinIndex') ? SkinnedMesh : Mesh;
  const DrawableClass = { triangles: MeshClass, lines: LineSegments, points: Points }[topology];
  const drawable = new (DrawableClass as typeof Mesh)(geometry, material);
  if (morphs.length > 0) {
    drawable.morphTargetInfluences = morphs.map((morph) => morph.weight);
    const dictionaryEntries = morphs.map((morph, index) => [morph.name || index, index]);
    drawable.morphTargetDictionary = Object.fromEntries(dictionaryEntries);
  }
  // three.js computes the bounds of a skinned mesh only once, in the pose of its first frame.
  drawable.frustumCulled = !(drawable instanceof SkinnedMesh);
  return drawable;
}

export function applyTransform(object: Object3D, transform: schema.Transform): void {
  const { translation, rotation, scale } = transform;
  object.position.fromArray(translation);
  object.scale.fromArray(scale);
  // The identity is skipped, because setting a quaternion also computes Euler angles.
  if (rotation[0] || rotation[1] || rotation[2]) object.quaternion.fromArray(rotation);
}
