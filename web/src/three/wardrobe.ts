// A wardrobe's geometries, textures and clips, which all its avatars share.

import { AnimationClip, type BufferGeometry, NumberKeyframeTrack } from 'three';
import type { Warning } from '../model.js';
import { loadWardrobe, type WardrobeData } from '../wardrobe.js';
import type { Fitting, Outfit, Slot, WardrobeOptions, WardrobeSource } from '../wardrobe-types.js';
import { Avatar } from './avatar.js';
import { createNameAllocator, createTrack } from './clips.js';
import { createGeometry } from './geometry.js';
import { listTextures, TextureCache } from './texture-cache.js';

/** One mesh of a part, with a geometry per primitive. */
export type PartMesh = Fitting & { geometries: BufferGeometry[] };

/** A geometry or a texture. */
export type GpuResource = { dispose(): void };

export class Wardrobe {
  /** The engine-independent form of this wardrobe. */
  readonly data: WardrobeData;
  /** The animation clips, which all avatars of this wardrobe share. */
  readonly clips: AnimationClip[];
  /** @internal */
  readonly boneNames: string[];
  /** @internal */
  readonly textures: TextureCache;
  readonly #partCache = new Map<string, Promise<PartMesh[]>>();
  /** The number of part instances that use each resource. */
  readonly #referenceCounts = new Map<GpuResource, number>();

  /** Loads a pack. The sources and options are those of `loadWardrobe`. */
  static async load(
    parts: WardrobeSource | WardrobeSource[],
    options?: WardrobeOptions,
  ): Promise<Wardrobe> {
    return new Wardrobe(await loadWardrobe(parts, options));
  }

  constructor(data: WardrobeData) {
    const allocateName = createNameAllocator();
    this.data = data;
    this.boneNames = data.model.nodes.map((bone) => allocateName(bone.name));
    this.textures = new TextureCache(data.model);
    this.clips = data.model.clips.map(({ name, duration, channels }, clipIndex) => {
      const tracks = channels.map((channel) => createTrack(channel, this.boneNames[channel.node]));
      if (data.morphs.length > 0) {
        // These tracks write `Avatar.clipStates`.
        const endTime = Math.max(duration, 1e-6);
        tracks.push(
          new NumberKeyframeTrack(`.clipStates[${clipIndex * 2}]`, [0], [1]),
          new NumberKeyframeTrack(`.clipStates[${clipIndex * 2 + 1}]`, [0, endTime], [0, endTime]),
        );
      }
      return new AnimationClip(name, duration, tracks);
    });
  }

  get slots(): Slot[] {
    return this.data.slots;
  }

  /** The names of the morph targets of all parts. */
  get morphs(): string[] {
    return this.data.morphs;
  }

  /** The names of the manifest's outfits. */
  get outfits(): string[] {
    return this.data.outfits;
  }

  get warnings(): Warning[] {
    return this.data.model.warnings;
  }

  /** Creates an avatar in the default outfit, or in `outfit` as `Avatar.setOutfit` accepts it. */
  async createAvatar(outfit: Outfit | string = ''): Promise<Avatar> {
    const avatar = new Avatar(this);
    await avatar.setOutfit(outfit);
    return avatar;
  }

  /** @internal Fetches a part from the worker and decodes its images. The result is cached. */
  loadPart(slotIndex: number, variantIndex: number): Promise<PartMesh[]> {
    const partKey = `${slotIndex} ${variantIndex}`;
    const partPromise = this.#partCache.get(partKey) ?? this.#fetchPart(slotIndex, variantIndex);
    this.#partCache.set(partKey, partPromise);
    return partPromise;
  }

  async #fetchPart(slotIndex: number, variantIndex: number): Promise<PartMesh[]> {
    const fittings = await this.data.part(slotIndex, variantIndex);
    const imageIndices = fittings
      .flatMap(({ mesh }) => mesh.primitives.flatMap((primitive) => primitive.material ?? []))
      .flatMap((materialIndex) => listTextures(this.data.model.materials[materialIndex]))
      .map((texture) => texture.image);
    await this.textures.decodeImages(imageIndices);
    return fittings.map((fitting) => ({
      ...fitting,
      geometries: fitting.mesh.primitives.map(createGeometry),
    }));
  }

  /** @internal An unreferenced resource is freed on the GPU, and uploaded again when next drawn. */
  adjustReferenceCounts(resources: Iterable<GpuResource>, delta: 1 | -1): void {
    for (const resource of resources) {
      const referenceCount = (this.#referenceCounts.get(resource) ?? 0) + delta;
      this.#referenceCounts.set(resource, referenceCount);
      if (referenceCount === 0) resource.dispose();
    }
  }

  /** Terminates the worker, and frees the geometries and textures. Dispose of the avatars first. */
  dispose(): void {
    for (const resource of this.#referenceCounts.keys()) resource.dispose();
    this.#referenceCounts.clear();
    this.#partCache.clear();
    this.textures.dispose();
    this.data.dispose();
  }
}
