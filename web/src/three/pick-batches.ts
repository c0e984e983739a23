// Partitions a model's triangles into batches, from each of which the worker builds one BVH.

import { markForTransfer } from '../channel.js';
import type { Model, Primitive } from '../model.js';
import type { Coroutine } from '../time-slicing.js';
import type { PickNode } from '../wasm/stage.js';
import type { PickBatch } from '../worker/pick.js';

/** These limits keep main-thread tasks short, and bound the BVH builder's scratch memory. */
const MAX_BATCH_INDEX_COUNT = 3 << 18;
const MAX_BATCH_MESH_COUNT = 2048;

type IndexedTriangles = Pick<Primitive, 'positions' | 'indices'>;

interface BatchMesh extends IndexedTriangles {
  /** The indices of the visible nodes that instance these triangles. */
  instanceNodeIndices: number[];
}

export function* partitionIntoBatches({ nodes, meshes }: Model): Generator<BatchMesh[]> {
  const instanceNodesByMesh = meshes.map((): number[] => []);
  for (const [nodeIndex, { mesh, isHidden }] of nodes.entries()) {
    if (mesh !== null && !isHidden) instanceNodesByMesh[mesh].push(nodeIndex);
  }
  let batchMeshes: BatchMesh[] = [];
  let indexCount = 0;
  for (const [meshIndex, mesh] of meshes.entries()) {
    for (const { positions, indices } of splitPrimitives(mesh.primitives)) {
      batchMeshes.push({ positions, indices, instanceNodeIndices: instanceNodesByMesh[meshIndex] });
      indexCount += indices.length;
      if (indexCount < MAX_BATCH_INDEX_COUNT && batchMeshes.length < MAX_BATCH_MESH_COUNT) continue;
      yield batchMeshes;
      [batchMeshes, indexCount] = [[], 0];
    }
  }
  if (batchMeshes.length > 0) yield batchMeshes;
}

/** Yields the triangles of `primitives` in ranges of at most `MAX_BATCH_INDEX_COUNT` indices. */
function* splitPrimitives(primitives: Primitive[]): Generator<IndexedTriangles> {
  for (const { topology, positions, indices } of primitives) {
    if (topology !== 'triangles') continue;
    if (indices.length <= MAX_BATCH_INDEX_COUNT) {
      yield { positions, indices };
      continue;
    }
    const vertexRemap = new Uint32Array(positions.length / 3);
    for (let startIndex = 0; startIndex < indices.length; startIndex += MAX_BATCH_INDEX_COUNT) {
      yield compactVertices(
        positions,
        indices.slice(startIndex, startIndex + MAX_BATCH_INDEX_COUNT),
        vertexRemap,
      );
    }
  }
}

/**
 * Copies the vertices that `indices` references, and remaps `indices` in place.
 * `vertexRemap` is scratch memory with one element per source vertex. It need not be cleared.
 */
function compactVertices(
  sourcePositions: Float32Array,
  indices: Uint32Array,
  vertexRemap: Uint32Array,
): IndexedTriangles {
  const sourceVertexIndices = new Uint32Array(indices.length);
  const positions = new Float32Array(indices.length * 3);
  let vertexCount = 0;
  for (let cornerIndex = 0; cornerIndex < indices.length; cornerIndex++) {
    const vertexIndex = indices[cornerIndex];
    if (
      vertexRemap[vertexIndex] >= vertexCount ||
      sourceVertexIndices[vertexRemap[vertexIndex]] !== vertexIndex
    ) {
      for (let axis = 0; axis < 3; axis++) {
        positions[vertexCount * 3 + axis] = sourcePositions[vertexIndex * 3 + axis];
      }
      sourceVertexIndices[vertexCount] = vertexIndex;
      vertexRemap[vertexIndex] = vertexCount++;
    }
    indices[cornerIndex] = vertexRemap[vertexIndex];
  }
  return { positions: positions.subarray(0, vertexCount * 3), indices };
}

/** Builds the worker's message. `nodeIndices` maps each node of the batch to a node of `model`. */
export function* serializeBatch(
  model: Model,
  meshes: BatchMesh[],
): Coroutine<{ batch: PickBatch; nodeIndices: number[] }> {
  const batchNodes: PickNode[] = [];
  const nodeIndices: number[] = [];
  const batchIndexByNode = new Map<number, number>();
  const addNodeWithAncestors = (nodeIndex: number): number | undefined => {
    const missingNodeIndices: number[] = [];
    let ancestorIndex: number | null = nodeIndex;
    while (ancestorIndex !== null && !batchIndexByNode.has(ancestorIndex)) {
      missingNodeIndices.push(ancestorIndex);
      ancestorIndex = model.nodes[ancestorIndex].parent;
    }
    for (const missingIndex of missingNodeIndices.reverse()) {
      const { parent, translation, rotation, scale } = model.nodes[missingIndex];
      batchNodes.push([
        batchIndexByNode.get(parent ?? -1) ?? null,
        null,
        translation,
        rotation,
        scale,
      ]);
      batchIndexByNode.set(missingIndex, nodeIndices.push(missingIndex) - 1);
    }
    return batchIndexByNode.get(nodeIndex);
  };
  for (const [meshIndex, { instanceNodeIndices }] of meshes.entries()) {
    for (const nodeIndex of instanceNodeIndices) {
      const parentIndex = addNodeWithAncestors(nodeIndex);
      batchNodes.push([parentIndex ?? null, meshIndex, [0, 0, 0], [0, 0, 0, 1], [1, 1, 1]]);
      nodeIndices.push(nodeIndex);
    }
  }

  const vertexAndIndexCounts = meshes.flatMap((mesh) => [
    mesh.positions.length / 3,
    mesh.indices.length,
  ]);
  const positionArrays = meshes.map((mesh) => mesh.positions);
  const indexArrays = meshes.map((mesh) => mesh.indices);
  const positions = yield* concatenateArrays(Float32Array, positionArrays);
  const indices = yield* concatenateArrays(Uint32Array, indexArrays);
  const batch = {
    nodesJson: JSON.stringify(batchNodes),
    meshSizes: Uint32Array.from(vertexAndIndexCounts),
    positions,
    indices,
  };
  return {
    batch: markForTransfer(batch, [positions.buffer, indices.buffer] as ArrayBuffer[]),
    nodeIndices,
  };
}

function* concatenateArrays<T extends Float32Array | Uint32Array>(
  ArrayClass: new (length: number) => T,
  arrays: T[],
): Coroutine<T> {
  const concatenatedArray = new ArrayClass(
    arrays.reduce((totalLength, array) => totalLength + array.length, 0),
  );
  let offset = 0;
  for (const array of arrays) {
    concatenatedArray.set(array, offset);
    offset += array.length;
    yield;
  }
  return concatenatedArray;
}
