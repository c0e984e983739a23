// Runs in the browser. Compares three.js's skinning with the core's.

/** Returns the maximum distance between a vertex of `avatar` and that of the static `expectedModel`. */
export function computeMaxVertexError(avatar, expectedModel) {
  avatar.updateMatrixWorld(true);
  const primitives = expectedModel.meshes.flatMap((mesh) => mesh.primitives);
  if (primitives.length !== avatar.meshes.length) return Infinity;
  const [actualPosition, expectedPosition] = [avatar.position.clone(), avatar.position.clone()];
  let maxError = 0;
  for (const [meshIndex, mesh] of avatar.meshes.entries()) {
    const { positions } = primitives[meshIndex];
    for (let vertexIndex = 0; vertexIndex < positions.length / 3; vertexIndex++) {
      mesh.getVertexPosition(vertexIndex, actualPosition).applyMatrix4(mesh.matrixWorld);
      maxError = Math.max(
        maxError,
        actualPosition.distanceTo(expectedPosition.fromArray(positions, vertexIndex * 3)),
      );
    }
  }
  return maxError;
}
