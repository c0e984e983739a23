// A character whose parts are `SkinnedMesh`es bound to one set of bones.

import { Bone, Object3D, type Object3DEventMap, Skeleton } from 'three';
import { type ColorValue, toCssColor } from '../color.js';
import { createError } from '../error.js';
import type { Baked, BakeOptions, Change, Dressed, Outfit } from '../wardrobe-types.js';
import { applyTransform, type Drawable } from './geometry.js';
import { PartInstance } from './part-instance.js';
import type { Wardrobe } from './wardrobe.js';

export interface AvatarEvents extends Object3DEventMap {
  /** The outfit has changed, and its meshes are attached. */
  dress: { outfit: Outfit };
}

/**
 * Create one with `Wardrobe.createAvatar`, and play its `animations` with an `AnimationMixer`.
 *
 * Outfit changes run in call order and are atomic: the old parts stay until the new ones can be
 * drawn, and an invalid change rejects and leaves the outfit as it was. Playback is not affected.
 */
export class Avatar extends Object3D<AvatarEvents> {
  readonly wardrobe: Wardrobe;
  /** In the order of the wardrobe's skeleton. Outfit changes never alter this list. */
  readonly bones: Bone[] = [];
  /** Contains `bones`. Track binding searches it first, so a part's name cannot shadow a bone's. */
  readonly skeleton: Skeleton;
  /**
   * @internal Two numbers per clip, written by the mixer: its weight, and weight × time.
   * Tracks cannot drive a part's morphs directly, because they keep their first binding after a swap.
   */
  readonly clipStates: number[];
  #outfitState: Dressed | null = null;
  /** Keyed by slot index and variant index. */
  #parts = new Map<string, PartInstance>();
  #colorOverride: string | null = null;
  #changeQueue: Promise<unknown> = Promise.resolve();
  #isDisposed = false;

  /** Creates an avatar with every slot empty. */
  constructor(wardrobe: Wardrobe) {
    super();
    this.wardrobe = wardrobe;
    this.animations = wardrobe.clips;
    this.clipStates = new Array(wardrobe.clips.length * 2).fill(0);
    for (const [index, node] of wardrobe.data.model.nodes.entries()) {
      const bone = Object.assign(new Bone(), { name: wardrobe.boneNames[index] });
      applyTransform(bone, node);
      (node.parent === null ? this : this.bones[node.parent]).add(bone);
      this.bones.push(bone);
    }
    this.updateMatrixWorld();
    this.skeleton = new Skeleton(this.bones);
  }

  /** A copy of the current outfit, with an entry for every slot. It can be saved as JSON. */
  get outfit(): Outfit {
    if (this.#outfitState) return structuredClone(this.#outfitState.outfit);
    return { wear: Object.fromEntries(this.wardrobe.slots.map(({ name }) => [name, null])) };
  }

  /** The meshes of all visible parts, in slot order. `userData.slot` is the name of the slot. */
  get meshes(): Drawable[] {
    return [...this.#parts.values()].flatMap((part) => part.meshes);
  }

  /** Puts `variant` in `slot`, ignoring letter case. `null` or `none` empties the slot. */
  wear(slot: string, variant: string | null): Promise<void> {
    return this.#enqueueChange({ wear: [slot, variant] });
  }

  /** Selects the next variant of `slot` that can be bound to the skeleton. */
  next(slot: string): Promise<void> {
    return this.#enqueueChange({ next: slot });
  }

  /** Selects a random variant in each slot. One `seed` gives the same outfit on every platform. */
  shuffle(seed = Math.floor(Math.random() * 2 ** 32)): Promise<void> {
    return this.#enqueueChange({ shuffle: seed });
  }

  /** Takes an outfit, its JSON, a name from the manifest, or a list like `coat=003,hat=none`. */
  setOutfit(outfit: Outfit | string): Promise<void> {
    return this.#enqueueChange({ outfit });
  }

  /** Overrides the weight of a morph on all current and future parts. `null` removes the override. */
  setMorph(name: string, weight: number | null): Promise<void> {
    return this.#enqueueChange({ morph: [name, weight] });
  }

  /** Overrides the base colour of any part in `slot`. `null` restores the original colours. */
  async setTint(slot: string, color: ColorValue | null): Promise<void> {
    return this.#enqueueChange({ tint: [slot, toCssColor(color)] });
  }

  /** Waits for queued changes, then bakes the outfit into a GLB file with one draw call. */
  async bake(options?: BakeOptions): Promise<Baked> {
    await this.#changeQueue;
    return this.wardrobe.data.bake(this.outfit, options);
  }

  /** Exports the outfit, the skeleton and the clips as GLB. By default, parts are not merged. */
  async exportGlb(options?: BakeOptions): Promise<Uint8Array<ArrayBuffer>> {
    return (await this.bake({ ...options, merge: options?.merge ?? false })).glb;
  }

  #enqueueChange(change: Change): Promise<void> {
    const changePromise = this.#changeQueue.then(() => this.#applyChange(change));
    this.#changeQueue = changePromise.catch(() => {});
    return changePromise;
  }

  async #applyChange(change: Change): Promise<void> {
    const { wardrobe } = this;
    const outfitState = await wardrobe.data.dress(this.#outfitState?.outfit ?? null, change);
    const meshesByPart = await Promise.all(
      outfitState.visible.map(([slotIndex, variantIndex]) =>
        wardrobe.loadPart(slotIndex, variantIndex),
      ),
    );
    if (this.#isDisposed) throw createError('invalid_option', 'the avatar has been disposed of');

    const parts = new Map<string, PartInstance>();
    for (const [partIndex, [slotIndex, variantIndex]] of outfitState.visible.entries()) {
      const [partKey, { name }] = [`${slotIndex} ${variantIndex}`, wardrobe.slots[slotIndex]];
      parts.set(
        partKey,
        this.#parts.get(partKey) ?? new PartInstance(this, name, meshesByPart[partIndex]),
      );
    }
    this.#replaceParts(parts);
    this.#outfitState = outfitState;
    this.setColorOverride(this.#colorOverride);
    this.#updateMorphWeights();
    this.dispatchEvent({ type: 'dress', outfit: this.outfit });
  }

  #replaceParts(parts: Map<string, PartInstance>): void {
    for (const [partKey, part] of this.#parts) if (!parts.has(partKey)) part.dispose();
    this.#parts = parts;
  }

  #updateMorphWeights(): void {
    const weightOverrides = this.#outfitState?.morphs ?? [];
    for (const part of this.#parts.values())
      part.updateMorphWeights(this.clipStates, weightOverrides);
  }

  override updateMatrixWorld(force?: boolean): void {
    this.#updateMorphWeights();
    super.updateMatrixWorld(force);
  }

  override clone(): never {
    const message = 'Avatar.clone() is not supported; call `wardrobe.createAvatar(avatar.outfit)`';
    throw createError('unsupported', message);
  }

  /** @internal */
  get isDisposed(): boolean {
    return this.#isDisposed;
  }

  /** @internal Sets a colour that takes precedence over the slots' tints. `null` removes it. */
  setColorOverride(hexColor: string | null): void {
    this.#colorOverride = hexColor;
    const tintsBySlot = new Map(Object.entries(this.#outfitState?.outfit.tints ?? {}));
    for (const { materials, slotName } of this.#parts.values()) {
      materials.setColorOverride(hexColor ?? tintsBySlot.get(slotName) ?? null);
    }
  }

  /** Removes all parts permanently, and frees the GPU resources that no other avatar uses. */
  override dispose(): void {
    this.#isDisposed = true;
    this.#replaceParts(new Map());
    // Older three.js releases have no `Object3D.dispose` that would dispatch this event.
    this.dispatchEvent({ type: 'dispose' });
  }
}
