// Positions a camera so that a bounding box fills its view.

import { type Box3, MathUtils, type PerspectiveCamera, Vector3 } from 'three';
import type { Stage } from '../three/stage.js';

/** From the target to the camera: in front, slightly to the right and above. */
export const DEFAULT_VIEW_DIRECTION = new Vector3(0.42, 0.3, 1).normalize();

/** A model is too small to see if the framed box is over this many times its size. */
const MAX_SIZE_RATIO = 300;

/** Frames `box`, scaled by `marginFactor`, from `viewDirection`. Returns the look-at target. */
export function frameBox(
  camera: PerspectiveCamera,
  box: Box3,
  viewDirection: Vector3,
  marginFactor: number,
): Vector3 {
  const center = box.getCenter(new Vector3());
  camera.position.copy(center).add(viewDirection);
  camera.lookAt(center);
  const viewRotation = camera.quaternion.clone().invert();
  const halfFovTangent = Math.tan(MathUtils.degToRad(camera.fov / 2)) / marginFactor;
  const halfSize = box.getSize(new Vector3()).divideScalar(2);
  let distance = 0;
  for (let cornerIndex = 0; cornerIndex < 8; cornerIndex++) {
    const cornerSigns = new Vector3(
      cornerIndex & 1 ? 1 : -1,
      cornerIndex & 2 ? 1 : -1,
      cornerIndex & 4 ? 1 : -1,
    );
    const { x, y, z } = cornerSigns.multiply(halfSize).applyQuaternion(viewRotation);
    distance = Math.max(
      distance,
      z + Math.max(Math.abs(x) / camera.aspect, Math.abs(y)) / halfFovTangent,
    );
  }
  // The box of a single point has zero size.
  distance ||= 1;
  camera.position.copy(center).addScaledVector(viewDirection, distance);
  setDepthRange(camera, distance);
  return center;
}

/** Scales the clip planes with `targetDistance`, because the near plane sets depth precision. */
export function setDepthRange(camera: PerspectiveCamera, targetDistance: number): void {
  camera.near = targetDistance / 100;
  camera.far = targetDistance * 1e4;
  camera.updateProjectionMatrix();
  camera.updateMatrixWorld();
}

/** Returns the bounds of all visible models or, if each would be too small to see, of the last. */
export function computeOverviewBounds(stage: Stage): Box3 {
  const getDiagonal = (box: Box3) => box.getSize(new Vector3()).length();
  const totalBounds = stage.bounds();
  const visibleIds = stage.entries.filter((entry) => entry.visible).map((entry) => entry.id);
  const isLargeEnough = (id: string) =>
    getDiagonal(stage.bounds(id)) * MAX_SIZE_RATIO >= getDiagonal(totalBounds);
  return visibleIds.some(isLargeEnough) ? totalBounds : stage.bounds(visibleIds.at(-1));
}
