// The root entry point: models and wardrobes as typed arrays, for any engine, in a page or in Node.

export { type BindOptions, bind, type Rig } from './bind.js';
export type { ColorValue } from './color.js';
export { type ErrorKind, MeshwrightError } from './error.js';
export { type LoadOptions, load, loadMaterials, type Placement, type ReadOptions } from './load.js';
export type * from './model.js';
export { listModelPaths } from './model-paths.js';
export { wasmMemory } from './pool.js';
export { ready } from './ready.js';
export type { Bytes, Files, Limits, Progress, Source } from './source.js';
export { loadWardrobe, type WardrobeData } from './wardrobe.js';
export type * from './wardrobe-types.js';
