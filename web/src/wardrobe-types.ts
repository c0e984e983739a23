// The options and results of a wardrobe.

import type { JobOptions } from './load.js';
import type { Binding, Channel, Mesh, Model } from './model.js';
import type { Files, Source } from './source.js';

export type { BakeOptions, Slot } from './wasm/full.js';

/**
 * A model, a manifest or a zip, optionally with a file name from which variant names may derive.
 * `{ files }` is a directory in memory. In Node, the path of a directory is also a source.
 */
export type WardrobeSource =
  Source | { source: Source; name: string } | { files: Files; name?: string };

export interface WardrobeOptions extends JobOptions {
  /** The file that provides the skeleton. By default it is chosen among the pack's files. */
  skeleton?: WardrobeSource;
  /** Files that provide additional clips. */
  clips?: WardrobeSource[];
  /** A pattern for the names of mesh nodes, such as `{variant}_{slot}`. */
  names?: string;
  /** A pattern for the names of files that contain one part each. */
  fileNames?: string;
}

/** An avatar's serializable state. An omitted slot or morph has its default value. */
export interface Outfit {
  version?: number;
  wear: Record<string, string | null>;
  morphs?: Record<string, number>;
  /** A CSS colour for each tinted slot. Results are normalized to `#rrggbb` or `#rrggbbaa`. */
  tints?: Record<string, string>;
}

/** One edit of an outfit. */
export type Change =
  | { wear: [slot: string, variant: string | null] }
  | { next: string }
  /** The seed, an unsigned integer. */
  | { shuffle: number }
  | { morph: [name: string, weight: number | null] }
  | { tint: [slot: string, color: string | null] }
  /** An outfit, its JSON, a name from the manifest, or a list like `coat=003,hat=none`. */
  | { outfit: Outfit | string };

/** The result of a `Change`. */
export interface Dressed {
  /** The resulting outfit, with an entry for every slot. */
  outfit: Outfit;
  /** The parts that are worn and not hidden by another part. */
  visible: [slot: number, variant: number][];
  /** The weight override, if any, for each of the wardrobe's morphs. */
  morphs: (number | null)[];
}

/** One mesh of a part, bound to the wardrobe's skeleton. It uses the wardrobe's materials. */
export interface Fitting {
  name: string;
  mesh: Mesh;
  binding: Binding;
  /** The animation channels of its morph weights. */
  morphCurves: [clip: number, curve: Channel][];
  /** For each of its morphs, an index into the wardrobe's `morphs`. */
  morphIds: (number | null)[];
}

export type Part = Fitting[];

export interface Cost {
  drawCalls: number;
  triangles: number;
}

export interface BakeCost extends Cost {
  /** The memory size of vertices, indices, morph targets, keyframes and encoded images. */
  bytes: number;
  /** The total over all distinct images. */
  texels: number;
}

export interface Baked {
  glb: Uint8Array<ArrayBuffer>;
  before: BakeCost;
  after: BakeCost;
  /** `percent` is below 100 if the textures were downscaled. */
  atlases: { width: number; height: number; percent: number }[];
  /** The materials that could not be merged, each with the reason. */
  apart: { material: string; reason: string; message: string }[];
  /** The data that baking and writing omitted or approximated. */
  warnings: Model['warnings'];
}
