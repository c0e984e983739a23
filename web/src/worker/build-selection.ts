// Selects the smallest build that can read a file, from the core's classification of that file.

import { type Chunks, concatenateChunks } from '../streams.js';
import { type Core, extendedCore, fullCore, objCore } from './cores.js';
import type { LoadRequest } from './load.js';

/** A larger archive does not fit in WebAssembly memory, where the core reads it whole. */
const MAX_BUFFERED_ZIP_BYTES = 2 ** 31;

export function startObjBuild({ needsExtendedBuild }: LoadRequest): Promise<Core> {
  return (needsExtendedBuild ? extendedCore : objCore).start();
}

/** Reads ahead in `chunks`. The returned `chunks` start again at the beginning of the file. */
export async function selectBuild(
  name: string,
  chunks: Chunks,
  request: LoadRequest,
): Promise<{ core: Core; chunks: Chunks }> {
  const classifierCore = await objCore.start();
  const bufferedChunks: Uint8Array[] = [];
  let bufferedByteCount = 0;
  const bufferUpTo = async (minByteCount: number) => {
    while (bufferedByteCount < minByteCount) {
      // The producer may reuse the previous chunk's buffer for the next one.
      if (bufferedChunks.length > 0)
        bufferedChunks.push((bufferedChunks.pop() as Uint8Array).slice());
      const { done, value } = await chunks.next();
      if (done) return;
      bufferedChunks.push(value);
      bufferedByteCount += value.length;
    }
  };
  async function* replayChunks(): Chunks {
    for (let chunk = bufferedChunks.shift(); chunk; chunk = bufferedChunks.shift()) yield chunk;
    yield* chunks;
  }

  const headSize = classifierCore.getHeadSize();
  await bufferUpTo(headSize);
  const headBytes = concatenateChunks(bufferedChunks.map((chunk) => chunk.subarray(0, headSize)));
  let fileClass = classifierCore.classifyFile(name, headBytes);
  if (fileClass === 'zip') {
    await bufferUpTo(MAX_BUFFERED_ZIP_BYTES);
    fileClass = classifierCore.classifyZip(getTail(bufferedChunks, classifierCore.getTailSize()));
  } else if (fileClass === 'encoded_obj') {
    // The `obj` build has no decoders, so it has classified the file by `name` alone.
    fileClass = (await extendedCore.start()).classifyFile(name, headBytes);
  }
  const largerCore = fileClass === 'encoded_obj' ? extendedCore : fullCore;
  const core = await (fileClass === 'plain_obj' ? startObjBuild(request) : largerCore.start());
  return { core, chunks: replayChunks() };
}

function getTail(chunks: Uint8Array[], tailSize: number): Uint8Array {
  let [startIndex, byteCount] = [chunks.length, 0];
  while (startIndex > 0 && byteCount < tailSize) byteCount += chunks[--startIndex].length;
  return concatenateChunks(chunks.slice(startIndex)).subarray(-tailSize);
}
