// Ray casts against models and avatars. A static model gets a BVH in a worker when a ray first
// intersects its bounds. Animated objects use three.js's raycaster, which has their current pose.

import { Matrix3, Mesh, type Object3D, type Ray, Raycaster, SkinnedMesh, Vector3 } from 'three';
import type { Model } from '../model.js';
import { runInTimeSlices } from '../time-slicing.js';
import { activeWorkers, WorkerClient } from '../worker-client.js';
import { Avatar } from './avatar.js';
import { toBox } from './geometry.js';
import type { ModelObject } from './model-object.js';
import { partitionIntoBatches, serializeBatch } from './pick-batches.js';
import { invalidateBounds } from './skinning.js';

/** A ray hit, in scene space. */
export interface Hit {
  point: Vector3;
  normal: Vector3;
  object: Object3D;
  partName: string;
}

/** A model whose BVHs exist, or are being built, in the worker. */
interface PickTarget {
  id: number;
  /** For each batch, the model's node index for each of the batch's nodes. */
  nodeIndicesByBatch: Promise<number[][]>;
}

export class Picker {
  #worker?: WorkerClient;
  readonly #targetsByObject = new Map<ModelObject, PickTarget>();
  #lastTargetId = 0;

  /** `ray` is in scene space. */
  async findNearestHit(object: ModelObject | Avatar, ray: Ray): Promise<Hit | undefined> {
    object.updateWorldMatrix(true, false);
    if (object instanceof Avatar || isAnimated(object.model)) return raycastPose(object, ray);

    // Model space stays valid if the floating origin moves before the worker responds.
    const localRay = ray.clone().applyMatrix4(object.matrixWorld.clone().invert());
    const { bounds, maxError } = object.model;
    const localBounds = bounds && toBox(bounds);
    const boundsMargin = maxError + (localBounds?.getSize(new Vector3()).length() ?? 0) * 1e-6;
    if (!localBounds || !localRay.intersectsBox(localBounds.expandByScalar(boundsMargin)))
      return undefined;

    const target = this.prepareTarget(object);
    const [worker, nodeIndicesByBatch] = [
      this.#worker as WorkerClient,
      await target.nodeIndicesByBatch,
    ];
    const [origin, direction] = [localRay.origin.toArray(), localRay.direction.toArray()];
    const hit = await worker.runJob((job) =>
      job.call('findNearestHit', target.id, origin, direction),
    );
    if (!hit) return undefined;
    const nodeIndex = nodeIndicesByBatch[hit.batchIndex][hit.node];
    object.updateWorldMatrix(true, false);
    return {
      point: localRay.at(hit.distance, new Vector3()).applyMatrix4(object.matrixWorld),
      normal: new Vector3(...hit.normal).transformDirection(object.matrixWorld),
      object: object.nodes[nodeIndex],
      partName: getPartName(object.model, nodeIndex),
    };
  }

  /** Starts to send the triangles of `object` to the worker, unless that has already begun. */
  prepareTarget(object: ModelObject): PickTarget {
    if (!this.#worker || !activeWorkers.has(this.#worker)) {
      this.#targetsByObject.clear();
      this.#worker = new WorkerClient();
    }
    let target = this.#targetsByObject.get(object);
    if (!target) {
      const id = ++this.#lastTargetId;
      const uploadPromise = this.#worker.runJob(async (job) => {
        const nodeIndicesByBatch: number[][] = [];
        for (const batchMeshes of partitionIntoBatches(object.model)) {
          const { batch, nodeIndices } = await runInTimeSlices(
            serializeBatch(object.model, batchMeshes),
          );
          if (this.#targetsByObject.get(object)?.id !== id) break;
          await job.call('addPickBatch', id, batch);
          nodeIndicesByBatch.push(nodeIndices);
        }
        return nodeIndicesByBatch;
      });
      target = { id, nodeIndicesByBatch: uploadPromise };
      this.#targetsByObject.set(object, target);
    }
    return target;
  }

  removeTarget(object: Object3D): void {
    const target = this.#targetsByObject.get(object as ModelObject);
    if (!target) return;
    this.#targetsByObject.delete(object as ModelObject);
    if (this.#targetsByObject.size === 0) this.#worker?.terminate();
    // The call fails only if the worker has terminated, which frees its BVHs anyway.
    else this.#worker?.runJob((job) => job.call('removePickTarget', target.id)).catch(() => {});
  }
}

export function isAnimated({ clips, skins, meshes }: Model): boolean {
  return clips.length > 0 || skins.length > 0 || meshes.some((mesh) => mesh.morphs.length > 0);
}

/** A node that results from splitting a large mesh reports the name of its parent. */
function getPartName({ nodes }: Model, nodeIndex: number): string {
  const { isPiece, parent } = nodes[nodeIndex];
  return nodes[isPiece ? (parent ?? nodeIndex) : nodeIndex].name;
}

function raycastPose(root: ModelObject | Avatar, ray: Ray): Hit | undefined {
  root.updateMatrixWorld(true);
  const meshes: Mesh[] = [];
  root.traverseVisible((object) => {
    if (object instanceof SkinnedMesh) invalidateBounds(object);
    if (object instanceof Mesh) meshes.push(object);
  });
  const raycaster = new Raycaster(ray.origin, ray.direction);
  raycaster.layers.enableAll();
  const [hit] = raycaster.intersectObjects(meshes, false);
  if (!hit?.face) return undefined;

  const { object, point } = hit;
  const normalMatrix = new Matrix3().getNormalMatrix(object.matrixWorld);
  const normal = hit.face.normal.applyNormalMatrix(normalMatrix);
  if (normal.dot(ray.direction) > 0) normal.negate();
  if (root instanceof Avatar)
    return { point, normal, object, partName: object.userData.slot ?? '' };
  const nodeIndex = [object, object.parent]
    .map((candidate) => root.nodes.indexOf(candidate as Object3D))
    .find((index) => index >= 0);
  const partName = nodeIndex === undefined ? '' : getPartName(root.model, nodeIndex);
  return { point, normal, object, partName };
}
