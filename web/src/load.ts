// Loading a model in a worker.

import type { ColorValue } from './color.js';
import { toCoreOptions } from './core-options.js';
import { deserializeModel } from './deserialize.js';
import { createInput } from './input.js';
import type { Model, Vec3 } from './model.js';
import { getCompiledModule } from './platform.js';
import { runInPool } from './pool.js';
import {
  getSourceName,
  isReplayable,
  type Progress,
  type Source,
  type SourceOptions,
  toFileMap,
} from './source.js';
import { type Coroutine, runInTimeSlices } from './time-slicing.js';
import type { LoadRequest, LoadResult } from './worker/load.js';
import { type Job, WorkerLostError } from './worker-client.js';

/** `world = scale × file + offset`, in double precision, followed by the rotation to Y up. */
export interface Placement {
  scale?: number;
  offset?: Vec3;
  /** The file's up axis, which becomes Y. */
  up?: 'y' | 'z';
  /** Moves the centre of the model's bounds to the origin, before `offset` is added. */
  recenter?: boolean;
}

export interface ReadOptions extends Placement {
  /** The encoding of names in OBJ, MTL, FBX and zip files, such as `gbk`. The default is UTF-8. */
  encoding?: string | null;
  /** Replaces every base colour. Textures are kept, and multiplied by it. */
  color?: ColorValue | null;
  /** With `file`, flat-shaded triangles store no normals; with `always` they do. */
  normals?: 'file' | 'always' | 'flat' | 'smooth';
  /** Generates MikkTSpace tangents for all triangles that have texture coordinates. */
  tangents?: boolean;
}

export interface JobOptions extends ReadOptions, SourceOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface LoadOptions extends JobOptions {
  /** The file's name for messages, or its path within `files`. It does not select the format. */
  name?: string;
}

export function createLoadRequest(job: Job, options: JobOptions): LoadRequest {
  const { onProgress, tangents, encoding } = options;
  return {
    jobId: job.id,
    options: toCoreOptions(options),
    needsExtendedBuild: !!tangents || !/^utf-?8$/i.test(encoding ?? 'utf-8'),
    onProgress:
      onProgress && job.registerCallback((progress: Progress) => void onProgress(progress)),
  };
}

/**
 * Loads OBJ, glTF, GLB, VRM or FBX, optionally in a `.gz` or `.zip`, with its external resources.
 * An OBJ is parsed while it downloads. A byte source must not be modified until the load ends.
 */
export function load(source: Source, options: LoadOptions = {}): Promise<Model> {
  return loadInWorker('loadModel', source, options);
}

/** Loads an MTL file, as a model that has only materials, images and warnings. */
export function loadMaterials(source: Source, options: LoadOptions = {}): Promise<Model> {
  return loadInWorker('loadMaterials', source, options);
}

async function loadInWorker(
  method: 'loadModel' | 'loadMaterials',
  source: Source,
  options: LoadOptions,
): Promise<Model> {
  // Compile while the worker starts. The worker gets any error when it requests the module.
  getCompiledModule('obj').catch(() => {});
  const files = toFileMap(options.files);
  const name = getSourceName(source, options.name, files);
  const runLoadJob = async (job: Job) => {
    const input = createInput(job, source, name, { ...options, files });
    return job.call(method, input, createLoadRequest(job, options));
  };
  // Retries terminate, because each crash fails the load that caused it.
  for (;;) {
    try {
      const loadResult = await runInPool(runLoadJob, options.signal);
      return await runInTimeSlices(deserializeResult(loadResult), options.signal);
    } catch (error) {
      if (!(error instanceof WorkerLostError && isReplayable(source))) throw error;
    }
  }
}

function* deserializeResult({ model, deferredMaterials }: LoadResult): Coroutine<Model> {
  const geometryModel = yield* deserializeModel(model);
  if (!deferredMaterials) return geometryModel;
  const { materials, images, warnings } = yield* deserializeModel(deferredMaterials);
  return { ...geometryModel, materials, images, warnings };
}
