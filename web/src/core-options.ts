// The load options that the core applies.

import { toCssColor } from './color.js';
import { createError } from './error.js';
import type { ReadOptions } from './load.js';
import type { Vec4 } from './model.js';
import type { LoaderOptions } from './wasm/obj.js';
import type { parseColor } from './wasm/stage.js';

export interface CoreOptions extends Omit<LoaderOptions, 'color'> {
  /** A CSS colour, which only the `stage` build can parse. */
  color: string | null;
}

/** Copies the core's options into an object that can be sent to a worker. */
export function toCoreOptions(options: ReadOptions): CoreOptions {
  const { scale, offset, up, recenter, encoding, normals, tangents } = options;
  const color = toCssColor(options.color);
  if (!Number.isFinite(scale ?? 1)) {
    throw createError('invalid_option', `invalid \`scale\` ${scale}: expected a finite number`);
  }
  const offsetCoordinates = [...(offset ?? [0, 0, 0])];
  if (offsetCoordinates.length !== 3 || !offsetCoordinates.every(Number.isFinite)) {
    const message = `invalid \`offset\` [${offsetCoordinates}]: expected three finite numbers`;
    throw createError('invalid_option', message);
  }
  const [x, y, z] = offsetCoordinates;
  return { scale, offset: [x, y, z], up, recenter, encoding, color, normals, tangents };
}

/** Parses the colour of `options`. `stageCore` is required only if there is one. */
export function toLoaderOptions(
  options: CoreOptions,
  stageCore?: { parseColor: typeof parseColor },
): LoaderOptions {
  const rgbaChannels = options.color ? stageCore?.parseColor(options.color) : undefined;
  return { ...options, color: rgbaChannels && ([...rgbaChannels] as Vec4) };
}
