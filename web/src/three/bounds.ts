// Bounding boxes of models and avatars.

import { Box3, Matrix4, SkinnedMesh } from 'three';
import type { Avatar } from './avatar.js';
import { toBox } from './geometry.js';
import { ModelObject } from './model-object.js';
import { invalidateBounds } from './skinning.js';

/** Returns a model's bounds as loaded, or an avatar's in its current pose, in the parent's space. */
export function computeBounds(object: ModelObject | Avatar): Box3 {
  object.updateWorldMatrix(true, false);
  if (object instanceof ModelObject) {
    const { bounds } = object.model;
    return bounds ? toBox(bounds).applyMatrix4(object.matrix) : new Box3();
  }
  object.updateMatrixWorld(true);
  for (const mesh of object.meshes) if (mesh instanceof SkinnedMesh) invalidateBounds(mesh);
  const sceneToParent = object.parent?.matrixWorld.clone().invert() ?? new Matrix4();
  return new Box3().setFromObject(object).applyMatrix4(sceneToParent);
}
