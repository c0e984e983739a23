// The core's instances on the page's thread, for the few synchronous APIs.

import { createError } from './error.js';
import { CoreInstance } from './instance.js';
import { getCompiledModule } from './platform.js';
import * as obj from './wasm/obj.js';
import * as stage from './wasm/stage.js';

export const pageObjCore = new CoreInstance(obj, () => getCompiledModule('obj'));
export const pageStageCore = new CoreInstance(stage, () => getCompiledModule('stage'));

/** Fetches and instantiates the WebAssembly. Only `new Stage()` and `OBJLoader.parse` require it. */
export async function ready(): Promise<void> {
  await Promise.all([pageObjCore.start(), pageStageCore.start()]);
}

export function throwNotReady(apiName: string): never {
  throw createError('invalid_option', `\`await ready()\` must be called before ${apiName}`);
}

const getStageExports = () => pageStageCore.exports ?? throwNotReady('`new Stage()`');

/** Removes the credentials and query values of `url`. It requires that a `Stage` exists. */
export const redactUrl = (url: string): string => getStageExports().redactUrl(String(url));

/** Applies `redactUrl` to each absolute URL in `text`. It requires that a `Stage` exists. */
export const redactUrlsInText = (text: string): string =>
  getStageExports().redactUrlsInText(String(text));
