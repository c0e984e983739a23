// `meshwright/three`: models, the stage and avatars as three.js objects.

export type {
  Baked,
  BakeOptions,
  ColorValue,
  LoadOptions,
  Outfit,
  Slot,
  WardrobeOptions,
} from '../index.js';
export { MeshwrightError, ready } from '../index.js';
export { Avatar, type AvatarEvents } from './avatar.js';
export { loadModel } from './load-model.js';
export { ModelObject } from './model-object.js';
export { MaterialLibrary, MTLLoader } from './mtl-loader.js';
export { OBJLoader } from './obj-loader.js';
export { Stage } from './stage.js';
export type * from './stage-types.js';
export { Wardrobe } from './wardrobe.js';
