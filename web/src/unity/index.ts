// `meshwright.h` for a WebGL player, which has no native library. The Unity package's `.jslib` adds
// this script to the page, and forwards each call to the WebAssembly build of `meshwright-ffi`.

import instantiate, { type InitOutput } from '../wasm/unity.js';
import { type Player, setPlayer } from './imports.js';

type CallExport = (exportName: string, parameters: ArrayLike<number>) => number;

/** All players on a page share one instance. */
let exportsPromise: Promise<InitOutput> | undefined;

async function connectPlayer(player: Player): Promise<CallExport> {
  const wasmUrl = new URL('../wasm/unity_bg.wasm', import.meta.url);
  exportsPromise ??= instantiate({ module_or_path: wasmUrl }).catch((error) => {
    exportsPromise = undefined;
    throw error;
  });
  const wasmExports = await exportsPromise;
  return (exportName, parameters) => {
    setPlayer(player);
    return Reflect.apply(Reflect.get(wasmExports, exportName), undefined, parameters);
  };
}

Object.assign(globalThis, { connectMeshwright: connectPlayer });
