// The three.js materials of one model or part: one per source material and vertex layout.

import type { Material } from 'three';
import type * as schema from '../model.js';
import {
  type ColoredMaterial,
  copyMaterialForLayout,
  createDefaultMaterial,
  createMaterial,
  supportsLayout,
  type VertexLayout,
} from './materials.js';
import type { TextureCache } from './texture-cache.js';
import { addUserData } from './user-data.js';

/** The properties that a colour override modifies. */
type ColorState = Pick<ColoredMaterial, 'color' | 'opacity' | 'transparent'>;

const LAYOUT_KEY_COUNT = 24;

/** Returns a number below `LAYOUT_KEY_COUNT`, equal for layouts that can share a material. */
function getLayoutKey({ topology, normals, tangents, colors }: VertexLayout): number {
  const topologyBits = topology === 'triangles' ? 0 : topology === 'lines' ? 8 : 16;
  return topologyBits + (normals ? 1 : 0) + (tangents ? 2 : 0) + (colors ? 4 : 0);
}

export class MaterialCache {
  readonly #sourceMaterials: schema.Material[];
  readonly #textureCache: TextureCache;
  readonly #materialsByKey = new Map<number, ColoredMaterial>();
  /** Copies of callers' materials, keyed by the original's UUID and the layout key. */
  readonly #adaptedMaterials = new Map<string, Material>();
  readonly #originalColorStates = new Map<ColoredMaterial, ColorState>();

  constructor(sourceMaterials: schema.Material[], textureCache: TextureCache) {
    this.#sourceMaterials = sourceMaterials;
    this.#textureCache = textureCache;
  }

  /** Returns the material for source material `materialIndex`, or the default material for `null`. */
  getMaterial(materialIndex: number | null, layout: VertexLayout): Material {
    const cacheKey = (materialIndex ?? -1) * LAYOUT_KEY_COUNT + getLayoutKey(layout);
    let material = this.#materialsByKey.get(cacheKey);
    if (material) return material;
    if (materialIndex === null) {
      material = createDefaultMaterial(layout);
    } else {
      material = createMaterial(this.#sourceMaterials[materialIndex], layout, this.#textureCache);
      addUserData(material, this.#sourceMaterials[materialIndex].extras);
    }
    this.#materialsByKey.set(cacheKey, material);
    return material;
  }

  /** Returns a caller's `material`, or a modified copy if it does not support `layout`. */
  adaptMaterial(material: Material, layout: VertexLayout): Material {
    if (supportsLayout(material, layout)) return material;
    const cacheKey = `${material.uuid} ${getLayoutKey(layout)}`;
    const materialCopy =
      this.#adaptedMaterials.get(cacheKey) ?? copyMaterialForLayout(material, layout);
    this.#adaptedMaterials.set(cacheKey, materialCopy);
    return materialCopy;
  }

  /** Deep-copies the cache without its colour override. `copyByOriginal` maps each original to its copy. */
  clone(): { cache: MaterialCache; copyByOriginal: Map<Material, Material> } {
    const cache = new MaterialCache(this.#sourceMaterials, this.#textureCache);
    const copyByOriginal = new Map<Material, Material>();
    for (const [cacheKey, material] of this.#materialsByKey) {
      const materialCopy = material.clone();
      const originalState = this.#originalColorStates.get(material);
      if (originalState) cache.#originalColorStates.set(materialCopy, originalState);
      cache.#materialsByKey.set(cacheKey, materialCopy);
      copyByOriginal.set(material, materialCopy);
    }
    cache.setColorOverride(null);
    return { cache, copyByOriginal };
  }

  /** Replaces every base colour with `#rrggbb` or `#rrggbbaa`. `null` restores the originals. */
  setColorOverride(hexColor: string | null): void {
    if (hexColor === null && this.#originalColorStates.size === 0) return;
    const alpha = Number.parseInt(hexColor?.slice(7) || 'ff', 16) / 255;
    for (const material of this.#materialsByKey.values()) {
      const { color, opacity, transparent } = material;
      const originalState = this.#originalColorStates.get(material) ?? {
        color: color.clone(),
        opacity,
        transparent,
      };
      this.#originalColorStates.set(material, originalState);
      color.set(hexColor?.slice(0, 7) ?? originalState.color);
      material.opacity = originalState.opacity * alpha;
      material.transparent = originalState.transparent || alpha < 1;
      material.depthWrite = !material.transparent;
      if (material.transparent !== transparent) material.needsUpdate = true;
    }
  }

  [Symbol.iterator](): Iterator<Material> {
    return this.#materialsByKey.values();
  }

  dispose(): void {
    for (const material of [...this, ...this.#adaptedMaterials.values()]) material.dispose();
  }
}
