// The BVHs for ray queries. A model has one for each batch of its meshes.

import type { Vec3 } from '../model.js';
import type { PickTarget, RayHit } from '../wasm/stage.js';
import { stageCore } from './cores.js';

/** The arguments of the `PickTarget` constructor. */
export interface PickBatch {
  /** The JSON of a `PickNode[]`. */
  nodesJson: string;
  /** Each mesh's vertex count and index count. */
  meshSizes: Uint32Array;
  positions: Float32Array;
  indices: Uint32Array;
}

export interface BatchHit extends RayHit {
  /** The index of the batch, in the order in which the model's batches were added. */
  batchIndex: number;
}

const bvhsByTargetId = new Map<number, PickTarget[]>();

export async function addPickBatch(targetId: number, batch: PickBatch): Promise<void> {
  const { PickTarget } = await stageCore.start();
  const bvh = new PickTarget(batch.nodesJson, batch.meshSizes, batch.positions, batch.indices);
  bvhsByTargetId.set(targetId, [...(bvhsByTargetId.get(targetId) ?? []), bvh]);
}

export function removePickTarget(targetId: number): void {
  for (const bvh of bvhsByTargetId.get(targetId) ?? []) bvh.free();
  bvhsByTargetId.delete(targetId);
}

export function findNearestHit(
  targetId: number,
  origin: Vec3,
  direction: Vec3,
): BatchHit | undefined {
  let nearestHit: BatchHit | undefined;
  bvhsByTargetId.get(targetId)?.forEach((bvh, batchIndex) => {
    const hit = bvh.findNearestHit(Float64Array.from(origin), Float64Array.from(direction));
    if (hit && !(nearestHit && nearestHit.distance <= hit.distance)) {
      nearestHit = { ...hit, batchIndex };
    }
  });
  return nearestHit;
}
