// The worker's instances of the core. Each is instantiated on first use.

import { type CoreExports, CoreInstance } from '../instance.js';
import * as extended from '../wasm/extended.js';
import * as full from '../wasm/full.js';
import * as obj from '../wasm/obj.js';
import * as stage from '../wasm/stage.js';
import { page } from './page.js';

/** Any of the builds that load models. */
export type Core = CoreExports<Omit<typeof obj, 'default' | 'initSync'>>;
export type FullCore = CoreExports<typeof full>;

export const objCore = new CoreInstance(obj, () => page.call('getCompiledModule', 'obj'));
export const extendedCore = new CoreInstance(extended, () =>
  page.call('getCompiledModule', 'extended'),
);
export const stageCore = new CoreInstance(stage, () => page.call('getCompiledModule', 'stage'));
export const fullCore = new CoreInstance(full, () => page.call('getCompiledModule', 'full'));
