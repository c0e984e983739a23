// Skin binding for engines that own their meshes. Only bone names and poses are sent to the core.

import type { Binding, SkinBinding, Transform } from './model.js';
import { runInPool } from './pool.js';
import type { BindingDescription } from './wasm/full.js';

/** A skeleton, with the skins that define its bind pose. */
export interface Rig {
  /** Each parent precedes its children. */
  bones: (Transform & { name: string; parent: number | null })[];
  skins?: {
    name?: string;
    /** Indices into `bones`. */
    joints: ArrayLike<number>;
    /** One column-major matrix per joint, concatenated. */
    inverseBinds: ArrayLike<number>;
    /** For each joint, whether it has vertex weights. An unweighted joint never causes an error. */
    weighted?: boolean[];
  }[];
}

export interface BindOptions {
  /** Maps bone names of the part to bone names of the skeleton. */
  aliases?: Record<string, string>;
}

/** `JSON.stringify` alone would write a typed array as an object. */
const serializeWithArrays = (root: unknown): string =>
  JSON.stringify(root, (_key, value) =>
    ArrayBuffer.isView(value) ? Array.from(value as Float32Array) : value,
  );

/** Binds each skin of `part` to `skeleton`. On a mismatch, it rejects with the bone's name. */
export async function bind(
  part: Rig,
  skeleton: Rig,
  { aliases = {} }: BindOptions = {},
): Promise<SkinBinding[]> {
  const requestJson = serializeWithArrays({ part, skeleton, aliases: Object.entries(aliases) });
  const bindingDescriptions = await runInPool((job) => job.call('bindSkins', requestJson));
  return bindingDescriptions.map(deserializeBinding) as SkinBinding[];
}

export function deserializeBinding(description: BindingDescription): Binding {
  if ('bone' in description) return description;
  const joints = Uint32Array.from(description.joints);
  return { ...description, joints, inverseBinds: Float32Array.from(description.inverseBinds) };
}
