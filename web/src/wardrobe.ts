// An engine-independent wardrobe. It runs in a dedicated worker, and returns indices and arrays.

import { deserializeBinding } from './bind.js';
import { deserializeChannel, deserializeModel, type MergedPages } from './deserialize.js';
import { createError } from './error.js';
import { createLoadRequest } from './load.js';
import type { Model } from './model.js';
import { createPackRequest, toOptionalString } from './pack-request.js';
import { runInTimeSlices } from './time-slicing.js';
import type {
  Baked,
  BakeOptions,
  Change,
  Dressed,
  Outfit,
  Part,
  Slot,
  WardrobeOptions,
  WardrobeSource,
} from './wardrobe-types.js';
import type { FileRole, PartPage, WardrobePage } from './wasm/full.js';
import { WorkerClient } from './worker-client.js';

/** An empty list has no page. */
type Catalog = Partial<MergedPages<WardrobePage>>;

/**
 * Loads a pack: model files, a manifest whose name ends in `.json`, zips or directories.
 * A damaged file of parts or clips is skipped, with a warning of the kind `skipped_file`.
 */
export async function loadWardrobe(
  parts: WardrobeSource | WardrobeSource[],
  options: WardrobeOptions = {},
): Promise<WardrobeData> {
  const { skeleton, clips = [], signal } = options;
  const assignRole = (role: FileRole, sources: WardrobeSource[]) =>
    sources.map((source): [FileRole, WardrobeSource] => [role, source]);
  const sourcesWithRoles = [
    ...assignRole('parts', Array.isArray(parts) ? parts : [parts]),
    ...assignRole('skeleton', skeleton ? [skeleton] : []),
    ...assignRole('clips', clips),
  ];
  const worker = new WorkerClient();
  try {
    const serializedCatalog = await worker.runJob(async (job) => {
      const packRequest = createPackRequest(job, sourcesWithRoles, options);
      return job.call('openWardrobe', packRequest, createLoadRequest(job, options));
    }, signal);
    const catalog = await runInTimeSlices(deserializeModel<Catalog>(serializedCatalog), signal);
    return new WardrobeData(worker, catalog);
  } catch (error) {
    worker.terminate();
    throw error;
  }
}

/** Parts grouped into slots, with the skeleton and the clips that they share. */
export class WardrobeData {
  readonly slots: Slot[];
  /** The names of the morph targets of all parts. */
  readonly morphs: string[];
  /** The names of the manifest's outfits. */
  readonly outfits: string[];
  /** The skeleton's bones as nodes, its clips, the materials of all parts, and the warnings. */
  readonly model: Model;
  readonly #worker: WorkerClient;

  /** @internal */
  constructor(worker: WorkerClient, catalog: Model & Catalog) {
    const { slots = [], morphs = [], outfits = [], ...model } = catalog;
    this.#worker = worker;
    this.slots = slots;
    this.morphs = morphs;
    this.outfits = outfits;
    this.model = model;
  }

  /** Applies `change` to `outfit`, or with `null` to empty slots. An invalid change rejects. */
  async dress(outfit: Outfit | null, change: Change): Promise<Dressed> {
    const outfitText = outfit ? JSON.stringify(outfit) : undefined;
    const changeJson = JSON.stringify(
      'outfit' in change ? { outfit: toOutfitText(change.outfit) } : change,
    );
    const { outfitJson, visible, morphs } = await this.#worker.runJob((job) =>
      job.call('changeOutfit', outfitText, changeJson),
    );
    return { outfit: JSON.parse(outfitJson), visible, morphs };
  }

  /** Returns the meshes of a part. `slot` indexes `slots`, and `variant` that slot's `variants`. */
  async part(slot: number, variant: number): Promise<Part> {
    const serializedPart = await this.#worker.runJob((job) =>
      job.call('serializePart', slot, variant),
    );
    const { meshes, fittings = [] } = await runInTimeSlices(
      deserializeModel<Partial<PartPage>>(serializedPart),
    );
    return fittings.map((fitting, index) => ({
      ...fitting,
      mesh: meshes[index],
      binding: deserializeBinding(fitting.binding),
      morphCurves: fitting.morphCurves.map(([clipIndex, channel]) => [
        clipIndex,
        deserializeChannel(serializedPart, channel),
      ]),
    }));
  }

  /** Returns `outfit` as a static model, skinned at `seconds` into `clip`, or in the rest pose. */
  async pose(outfit: Outfit | string, clip?: string, seconds = 0): Promise<Model> {
    const [outfitText, clipName] = [toOutfitText(outfit), toOptionalString(clip)];
    const serializedPose = await this.#worker.runJob((job) =>
      job.call('serializePose', outfitText, clipName, seconds),
    );
    return runInTimeSlices(deserializeModel(serializedPose));
  }

  /** Bakes `outfit` into a GLB file with one draw call, and reports the cost before and after. */
  async bake(outfit: Outfit | string, options: BakeOptions = {}): Promise<Baked> {
    const outfitText = toOutfitText(outfit);
    const { glb, reportJson } = await this.#worker.runJob((job) =>
      job.call('bakeOutfit', outfitText, { ...options }),
    );
    return { glb, ...JSON.parse(reportJson) };
  }

  /** Terminates the wardrobe's worker. Arrays that it has returned stay valid. */
  dispose(): void {
    this.#worker.terminate();
  }
}

function toOutfitText(outfit: Outfit | string): string {
  if (typeof outfit === 'string') return outfit;
  if (typeof outfit === 'object') return JSON.stringify(outfit);
  const message = `\`outfit\` has type ${typeof outfit}: expected an object or a string`;
  throw createError('invalid_option', message);
}
