// The worker's calls for wardrobes and bindings. A worker holds at most one wardrobe.

import { markForTransfer } from '../channel.js';
import { copyFromMemory, type SerializedModel } from '../serialized-model.js';
import type { AvatarState, BakeOptions, BindingDescription, Wardrobe } from '../wasm/full.js';
import { type FullCore, fullCore } from './cores.js';
import { runInScope } from './jobs.js';
import type { LoadRequest } from './load.js';
import { loadPack, type PackRequest } from './pack.js';

let core: FullCore;
let wardrobe: Wardrobe;

export function openWardrobe(
  packRequest: PackRequest,
  request: LoadRequest,
): Promise<SerializedModel> {
  return runInScope(request.jobId, async (scope) => {
    core = await fullCore.start();
    wardrobe = (await loadPack(core, packRequest, request, scope)).buildWardrobe();
    return copyFromMemory(wardrobe.serializeCatalog(), core.memory);
  });
}

export function changeOutfit(outfitText: string | undefined, changeJson: string): AvatarState {
  return wardrobe.changeOutfit(outfitText, changeJson);
}

export function serializePart(slotIndex: number, variantIndex: number): SerializedModel {
  return copyFromMemory(wardrobe.serializePart(slotIndex, variantIndex), core.memory);
}

export function serializePose(
  outfitText: string,
  clipName: string | undefined,
  seconds: number,
): SerializedModel {
  return copyFromMemory(wardrobe.serializePose(outfitText, clipName, seconds), core.memory);
}

export function bakeOutfit(
  outfitText: string,
  options: BakeOptions,
): { glb: Uint8Array<ArrayBuffer>; reportJson: string } {
  const bakeResult = wardrobe.bakeOutfit(outfitText, options);
  const reportJson = bakeResult.getReportJson();
  const glb = bakeResult.intoGlb() as Uint8Array<ArrayBuffer>;
  return markForTransfer({ glb, reportJson }, [glb.buffer]);
}

export async function bindSkins(requestJson: string): Promise<BindingDescription[]> {
  return (await fullCore.start()).bindSkins(requestJson);
}
