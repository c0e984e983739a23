import { type LoadOptions, load } from '../load.js';
import type { Source } from '../source.js';
import { ModelObject } from './model-object.js';

/** Loads a model as the package's `load` does, and converts it to three.js objects. */
export async function loadModel(source: Source, options: LoadOptions = {}): Promise<ModelObject> {
  return ModelObject.from(await load(source, options), { signal: options.signal });
}
