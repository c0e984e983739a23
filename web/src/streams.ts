// Reading and joining byte chunks.

/** The chunk size, chosen so that a chunk is parsed while it is in the CPU cache. */
export const CHUNK_BYTES = 1 << 20;

export type Chunks = AsyncGenerator<Uint8Array>;

/** Safari cannot iterate over a stream, and an iterator cannot be cancelled while a read is pending. */
export async function* readChunks(
  stream: ReadableStream<Uint8Array>,
  scope: { defer(cleanup: () => void): void },
): Chunks {
  const reader = stream.getReader();
  scope.defer(() => reader.cancel().catch(() => {}));
  for (let readResult = await reader.read(); !readResult.done; readResult = await reader.read()) {
    yield readResult.value;
  }
}

/** Each chunk is copied, because its producer may reuse the buffer. */
export async function readToEnd(chunks: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunkCopies: Uint8Array[] = [];
  for await (const chunk of chunks) chunkCopies.push(chunk.slice());
  return concatenateChunks(chunkCopies);
}

export function concatenateChunks(chunks: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(
    chunks.reduce((totalLength, chunk) => totalLength + chunk.length, 0),
  );
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
