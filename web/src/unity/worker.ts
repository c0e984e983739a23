// The workers' side of a WebGL player's jobs; see `crates/meshwright-wasm/src/player`.

import { markForTransfer } from '../channel.js';
import type { Input } from '../input.js';
import type { PlayerWardrobe } from '../wasm/full.js';
import { extendedCore, type FullCore, fullCore } from '../worker/cores.js';
import { runInScope } from '../worker/jobs.js';
import { type LoadRequest, loadUnserialized } from '../worker/load.js';
import { loadPack, type PackInput, type PackRequest } from '../worker/pack.js';

export interface Reply {
  message: Uint8Array;
  payload: Uint8Array;
}

let wardrobe: PlayerWardrobe;

function toReply([message, payload]: Uint8Array[]): Reply {
  return markForTransfer({ message, payload }, [message.buffer, payload.buffer] as ArrayBuffer[]);
}

function loadPlayerModel(input: Input, loadRequest: LoadRequest, requestBytes: Uint8Array) {
  return runInScope(loadRequest.jobId, async (scope) => {
    // The `obj` build has no functions for a player; `extended` and `full` both do.
    const { core, loadedModel } = await loadUnserialized(
      input,
      { ...loadRequest, needsExtendedBuild: true },
      scope,
    );
    return toReply((core as FullCore).serializePlayerModel(loadedModel, requestBytes));
  });
}

async function decodePlayerImage(bytes: Uint8Array, requestBytes: Uint8Array): Promise<Reply> {
  const core = fullCore.exports ?? (await extendedCore.start());
  return toReply(core.decodePlayerImage(bytes, requestBytes));
}

/** Converts a rig to a model, and returns any other input unchanged. */
async function resolveRig(core: FullCore, packInput: PackInput): Promise<PackInput> {
  if (!('input' in packInput && 'blob' in packInput.input.body)) return packInput;
  const requestBytes = new Uint8Array(await packInput.input.body.blob.arrayBuffer());
  return { roles: packInput.roles, name: packInput.name, model: core.createRigModel(requestBytes) };
}

function openPlayerWardrobe(
  packRequest: PackRequest,
  loadRequest: LoadRequest,
  requestBytes: Uint8Array,
) {
  return runInScope(loadRequest.jobId, async (scope) => {
    const core = await fullCore.start();
    const inputs = await Promise.all(packRequest.inputs.map((input) => resolveRig(core, input)));
    const resolver = await loadPack(core, { ...packRequest, inputs }, loadRequest, scope);
    wardrobe = new core.PlayerWardrobe(resolver, requestBytes);
    return toReply(wardrobe.describe());
  });
}

function callPlayerWardrobe(requestBytes: Uint8Array): Reply {
  return toReply(wardrobe.handleRequest(requestBytes));
}

export const playerService = {
  loadPlayerModel,
  decodePlayerImage,
  openPlayerWardrobe,
  callPlayerWardrobe,
};
