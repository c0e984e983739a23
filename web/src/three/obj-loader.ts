// A replacement for three.js's `OBJLoader`.

import type { Material } from 'three';
import { toCoreOptions, toLoaderOptions } from '../core-options.js';
import { deserializeModel } from '../deserialize.js';
import { callCore, createError } from '../error.js';
import { type LoadOptions, load } from '../load.js';
import type { Model } from '../model.js';
import { pageObjCore, pageStageCore, throwNotReady } from '../ready.js';
import { pushBytes, serializeModel } from '../serialized-model.js';
import type { Bytes, Source } from '../source.js';
import { runSynchronously } from '../time-slicing.js';
import { type MaterialOverride, ModelObject } from './model-object.js';
import { MaterialLibrary } from './mtl-loader.js';
import { TextureCache } from './texture-cache.js';
import { toByteArray, WorkerLoader } from './worker-loader.js';

/** The result of three.js's own `MTLLoader`. */
interface MaterialCreator {
  materialsInfo: object;
  create(name: string): Material;
}

/** Loads OBJ with its materials and textures, and also glTF, FBX, `.gz` and `.zip`. */
export class OBJLoader extends WorkerLoader<ModelObject> {
  #materialOverride?: MaterialOverride;

  /**
   * Uses the materials from an `MTLLoader`, this package's or three.js's, instead of the file's.
   * After `null`, subsequent loads use the file's materials again.
   */
  setMaterials(library: MaterialLibrary | MaterialCreator | null | undefined): this {
    if (!library) {
      this.#materialOverride = undefined;
    } else if (library instanceof MaterialLibrary) {
      this.#materialOverride = (name) => library.create(name);
    } else {
      this.#materialOverride = (name) =>
        Object.hasOwn(library.materialsInfo, name) ? library.create(name) : undefined;
    }
    return this;
  }

  /** Parses OBJ on the calling thread, without external resources. It requires `await ready()`. */
  parse(content: string | Bytes): ModelObject {
    const core = pageObjCore.exports ?? throwNotReady('`parse`; `parseAsync` does not require it');
    const bytes = toByteArray(content);
    if (core.classifyFile('', bytes.subarray(0, core.getHeadSize())) !== 'plain_obj') {
      throw createError('unsupported', '`parse` reads only OBJ in UTF-8; use `parseAsync`');
    }
    const options = this.getParseOptions(content);
    if (options.tangents) {
      throw createError('unsupported', '`parse` does not support `tangents`; use `parseAsync`');
    }
    // `MTLLoader` instantiates only the OBJ build, which is enough unless a colour must be parsed.
    const coreOptions = toCoreOptions(options);
    const stageCore = coreOptions.color
      ? (pageStageCore.exports ?? throwNotReady('`parse` with a `color`'))
      : undefined;
    const serializedModel = callCore(() => {
      const loaderOptions = toLoaderOptions(coreOptions, stageCore);
      const parser = new core.StreamParser('model', bytes.length, loaderOptions);
      pushBytes(parser, bytes);
      return serializeModel(parser.end().finish(), core.memory);
    });
    const materialOverride = this.#materialOverride;
    const model = dropMissingFileWarnings(
      runSynchronously(deserializeModel(serializedModel)),
      materialOverride,
    );
    return runSynchronously(
      ModelObject.buildHierarchy(model, new TextureCache(model, true), materialOverride),
    );
  }

  /** three.js's loader gives every mesh normals, and materials such as matcaps require them. */
  protected override getOptions(): LoadOptions {
    const options = super.getOptions();
    return { ...options, normals: options.normals ?? 'always' };
  }

  protected override async loadSource(source: Source, options: LoadOptions): Promise<ModelObject> {
    const materialOverride = this.#materialOverride;
    const isObj = typeof source !== 'string' || !/\.(gltf|fbx)([?#]|$)/i.test(source);
    // Empty `files` prevent a second download of the library that `setMaterials` has supplied.
    const files = materialOverride && isObj ? {} : undefined;
    const model = dropMissingFileWarnings(
      await load(source, { ...options, files }),
      materialOverride,
    );
    return ModelObject.from(model, {
      signal: options.signal,
      substitute: materialOverride,
      isVUp: true,
    });
  }
}

/** With a `materialOverride`, the file's material library is deliberately not fetched. */
function dropMissingFileWarnings(
  model: Model,
  materialOverride: MaterialOverride | undefined,
): Model {
  if (!materialOverride) return model;
  return { ...model, warnings: model.warnings.filter(({ kind }) => kind !== 'missing_file') };
}
