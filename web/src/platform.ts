// Loads the package's own assets: the worker script and the WebAssembly builds.

import type { Port } from './channel.js';
import { createError, getErrorMessage } from './error.js';
import { node } from './node.js';
import { getOrigin } from './url.js';

/**
 * `obj` loads UTF-8 OBJ, `extended` adds decoders and tangent generation, `full` has every format
 * and wardrobes, and `stage` has the stage and picking.
 */
export type Build = 'obj' | 'extended' | 'stage' | 'full';

export interface Thread extends Port {
  /** Sets whether the thread prevents Node from exiting. */
  setKeepAlive(shouldKeepAlive: boolean): void;
  terminate(): void;
}

const modulesByBuild = new Map<Build, Promise<WebAssembly.Module>>();

/** Workers share the module, so a new one starts with the code that was optimized for earlier ones. */
export function getCompiledModule(build: Build): Promise<WebAssembly.Module> {
  const modulePromise =
    modulesByBuild.get(build) ??
    compileBuild(build).catch((error) => {
      modulesByBuild.delete(build);
      throw createError(
        'io',
        `Meshwright's WebAssembly could not be loaded: ${getErrorMessage(error)}`,
      );
    });
  modulesByBuild.set(build, modulePromise);
  return modulePromise;
}

async function compileBuild(build: Build): Promise<WebAssembly.Module> {
  // Bundlers recognise only URLs whose path is a string literal.
  const wasmUrl = {
    obj: new URL('./wasm/obj_bg.wasm', import.meta.url),
    extended: new URL('./wasm/extended_bg.wasm', import.meta.url),
    stage: new URL('./wasm/stage_bg.wasm', import.meta.url),
    full: new URL('./wasm/full_bg.wasm', import.meta.url),
  }[build];
  if (node) return WebAssembly.compile(await node.fs.promises.readFile(wasmUrl));
  const response = await fetch(wasmUrl);
  if (!response.ok)
    throw new Error(`the request for ${wasmUrl.pathname} returned HTTP ${response.status}`);
  return response.headers.get('content-type') === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

export function spawnWorker(onError: (message: string) => void): Thread {
  // Bundlers copy the script as an asset, and it has no imports. Within `new Worker(...)` they would
  // hide its URL from the origin check below.
  const scriptUrl = new URL('./worker/main.js', import.meta.url);
  if (node) {
    const worker = new node.threads.Worker(scriptUrl, { execArgv: [] });
    worker.on('error', (error) => onError(getErrorMessage(error)));
    return {
      postMessage: (message, transferList) => worker.postMessage(message, transferList),
      addListener: (listener) => worker.on('message', (message) => listener(message as never)),
      setKeepAlive: (shouldKeepAlive) => (shouldKeepAlive ? worker.ref() : worker.unref()),
      terminate: () => worker.terminate(),
    };
  }
  const worker = new Worker(toSameOriginUrl(scriptUrl), { type: 'module' });
  worker.onerror = (event) => onError(event.message ?? 'its script could not be loaded');
  return {
    postMessage: (message, transferList) => worker.postMessage(message, transferList),
    addListener: (listener) =>
      worker.addEventListener('message', ({ data: message }) => listener(message as never)),
    setKeepAlive: () => {},
    terminate: () => worker.terminate(),
  };
}

let workerStubUrl: string | undefined;

/** A worker's script must have the page's origin, but what it imports may come from a CDN. */
function toSameOriginUrl(scriptUrl: URL): URL | string {
  if (getOrigin(scriptUrl) === getOrigin(new URL(location.href))) return scriptUrl;
  const stubScript = new Blob([`import ${JSON.stringify(scriptUrl)}`], { type: 'text/javascript' });
  workerStubUrl ??= URL.createObjectURL(stubScript);
  return workerStubUrl;
}
