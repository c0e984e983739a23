// A replacement for three.js's `MTLLoader`.

import type { Material } from 'three';
import { type LoadOptions, loadMaterials } from '../load.js';
import type { Model } from '../model.js';
import { pageObjCore } from '../ready.js';
import type { Source } from '../source.js';
import { MaterialCache } from './material-cache.js';
import type { VertexLayout } from './materials.js';
import { TextureCache } from './texture-cache.js';
import { WorkerLoader } from './worker-loader.js';

/** Loads a standalone MTL file. `OBJLoader` does not need it, because it follows `mtllib`. */
export class MTLLoader extends WorkerLoader<MaterialLibrary> {
  protected override async loadSource(
    source: Source,
    options: LoadOptions,
  ): Promise<MaterialLibrary> {
    // Instantiate the OBJ parser too, because callers often continue with `OBJLoader.parse`.
    const [model] = await Promise.all([loadMaterials(source, options), pageObjCore.start()]);
    const textureCache = new TextureCache(model, true);
    await textureCache.decodeImages(model.images.keys());
    return new MaterialLibrary(model, textureCache);
  }
}

const SMOOTH_TRIANGLE_LAYOUT: VertexLayout = {
  topology: 'triangles',
  normals: new Float32Array(),
  tangents: null,
  colors: null,
};

/** The materials of an MTL file. They may be edited or replaced before a model uses them. */
export class MaterialLibrary {
  readonly materials: Record<string, Material> = Object.create(null);
  readonly warnings: Model['warnings'];
  readonly #textureCache: TextureCache;

  /** @internal */
  constructor(model: Model, textureCache: TextureCache) {
    const materialCache = new MaterialCache(model.materials, textureCache);
    for (const [index, { name }] of model.materials.entries()) {
      this.materials[name] = materialCache.getMaterial(index, SMOOTH_TRIANGLE_LAYOUT);
    }
    this.warnings = model.warnings;
    this.#textureCache = textureCache;
  }

  /** Has no effect, since the textures are already loaded. three.js's loader has this method. */
  preload(): void {}

  create(name: string): Material | undefined {
    return this.materials[name];
  }

  getAsArray(): Material[] {
    return Object.values(this.materials);
  }

  dispose(): void {
    for (const material of this.getAsArray()) material.dispose();
    this.#textureCache.dispose();
  }
}
