// Copying a file into WebAssembly memory, and its model out; see crates/meshwright-wasm/src/model.

import { markForTransfer } from './channel.js';
import { SlabCopy } from './wasm/layout.js';
import type { LoadedModel, StreamParser, SerializedModel as WasmModel } from './wasm/obj.js';

/** A model outside WebAssembly memory, which can be transferred to another thread. */
export interface SerializedModel
  extends Pick<WasmModel, 'arrayLocations' | 'pages' | 'metadata' | 'strings'> {
  /** The buffers that hold the model's arrays. */
  slabs: ArrayBuffer[];
}

/**
 * Bytes per `parser.push` call, chosen to fit in the CPU cache. It is not a multiple of 4 KiB,
 * because AMD's Zen 3 copies eight times as slowly between addresses that are slightly more than
 * such a multiple apart.
 */
const PUSH_BYTES = 60_000;

export function pushBytes(parser: StreamParser, bytes: Uint8Array): void {
  for (let offset = 0; offset < bytes.length; offset += PUSH_BYTES) {
    parser.push(bytes.subarray(offset, offset + PUSH_BYTES));
  }
}

/**
 * Frees `model`. Writing to one of `spareBuffers` takes a tenth of the time that the page faults of
 * a new buffer take.
 */
export function serializeModel(
  model: LoadedModel,
  memory: WebAssembly.Memory,
  spareBuffers: ArrayBuffer[] = [],
): SerializedModel {
  const spareBufferSizes = Uint32Array.from(spareBuffers, (buffer) => buffer.byteLength);
  return copyFromMemory(model.serialize(spareBufferSizes), memory, spareBuffers);
}

/** Frees `wasmModel`. `spareBuffers` must be those whose sizes the core was given. */
export function copyFromMemory(
  wasmModel: WasmModel,
  memory: WebAssembly.Memory,
  spareBuffers: ArrayBuffer[] = [],
): SerializedModel {
  try {
    const { copies: copyRecords, slabSizes, arrayLocations, pages, metadata, strings } = wasmModel;
    const slabViews = Array.from(slabSizes, (slabSize, slabIndex) => {
      // Reuse a spare buffer only if `slabSize` exceeds half of it, because the model retains all of it.
      const isReusable =
        slabIndex < spareBuffers.length && 2 * slabSize > spareBuffers[slabIndex].byteLength;
      return new Uint8Array(isReusable ? spareBuffers[slabIndex] : new ArrayBuffer(slabSize));
    });
    const heap = new Uint8Array(memory.buffer);
    for (let recordOffset = 0; recordOffset < copyRecords.length; recordOffset += SlabCopy.stride) {
      const sourceBytes = heap.subarray(
        copyRecords[recordOffset + SlabCopy.start],
        copyRecords[recordOffset + SlabCopy.end],
      );
      slabViews[copyRecords[recordOffset + SlabCopy.slab]].set(
        sourceBytes,
        copyRecords[recordOffset + SlabCopy.offset],
      );
    }
    const slabs = slabViews.map((view) => view.buffer);
    const model = { slabs, arrayLocations, pages, metadata, strings };
    return markForTransfer(model, getModelBuffers(model));
  } finally {
    wasmModel.free();
  }
}

export function getModelBuffers(model: SerializedModel): ArrayBuffer[] {
  return [...model.slabs, model.arrayLocations.buffer, model.metadata.buffer] as ArrayBuffer[];
}
