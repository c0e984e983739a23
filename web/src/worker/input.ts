// Reads the bytes of an `Input`, from the page, the disk or the network.

import { markForTransfer } from '../channel.js';
import { createError, isCoreError, MeshwrightError } from '../error.js';
import type { BytesBody, Input, PullChunk } from '../input.js';
import { node } from '../node.js';
import { CHUNK_BYTES, type Chunks, concatenateChunks, readChunks } from '../streams.js';
import type { CallbackId } from '../worker-client.js';
import type { Core } from './cores.js';
import { DownloadSession } from './downloads.js';
import { getJobCount, type JobScope } from './jobs.js';
import { invokeCallback } from './page.js';
import { checkStatus, describeReadError, getBodySize } from './response.js';

export interface InputStream {
  /** A chunk is valid only until the next one is requested. */
  chunks: Chunks;
  size: number | null;
  /** The file's URL after redirects. */
  url?: string;
  /** The buffers of the last chunks, which can be reused once `chunks` has ended. */
  spareBuffers?: ArrayBuffer[];
}

/** `downloads` counts the file and its external resources against their shared limits. */
export type OpenedInput = InputStream & { downloads: DownloadSession };

/** Chunks are requested ahead, so that parsing continues while the page renders a frame. */
const PREFETCHED_CHUNK_COUNT = 8;
/** The maximum size of one `copyRange` call, which blocks the page for about 2 ms. */
const MAX_RANGE_BYTES = 4 << 20;

/** Starts to read `input`. A download does not wait for `core` to send its request. */
export async function openInput(
  core: Core | Promise<Core>,
  input: Input,
  scope: JobScope,
): Promise<OpenedInput> {
  const corePromise = Promise.resolve(core);
  const downloads = new DownloadSession(corePromise, input, scope);
  try {
    const stream = await openStream(corePromise, input, downloads, scope);
    return { ...stream, chunks: convertErrors(stream.chunks, input.name), downloads };
  } catch (error) {
    // The error may quote a URL, which only a running core can redact.
    await corePromise;
    throw toInputError(error, input.name);
  }
}

async function openStream(
  corePromise: Promise<Core>,
  { body, request }: Input,
  downloads: DownloadSession,
  scope: JobScope,
): Promise<InputStream> {
  if ('copyRange' in body) {
    const spareBuffers: ArrayBuffer[] = [];
    return { chunks: readPageBytes(body, spareBuffers), size: body.size, spareBuffers };
  }
  if ('blob' in body) {
    return { chunks: readWithReusedBuffer(body.blob.stream(), scope), size: body.blob.size };
  }
  if ('pullChunk' in body) {
    const chunks = readPageStream(body.pullChunk);
    if (!body.responseHead) return { chunks, size: null };
    const [core, headers] = [await corePromise, new Headers(body.responseHead.headers)];
    checkStatus(core, { ...body.responseHead, headers });
    // The browser has already decoded the body, whatever its coding.
    const bodySize = headers.has('content-encoding') ? null : getBodySize(core, headers);
    return { chunks: rejectHtmlPage(core, chunks), size: bodySize };
  }
  if (node && body.url.startsWith('file:')) {
    const fileHandle = await node.fs.promises.open(new URL(body.url));
    scope.defer(() => fileHandle.close());
    return {
      chunks: readFileChunks(fileHandle),
      size: (await fileHandle.stat()).size,
      url: body.url,
    };
  }
  const { responseHead, readBody } = await downloads.startDownload(new URL(body.url), request);
  const core = await corePromise;
  const chunks = rejectHtmlPage(core, readBody(readWithReusedBuffer));
  return {
    chunks,
    size: getBodySize(core, responseHead.headers),
    url: responseHead.url || body.url,
  };
}

function toInputError(error: unknown, name: string): unknown {
  if (error instanceof MeshwrightError || error instanceof WebAssembly.RuntimeError) return error;
  return createError(isCoreError(error) ? error.kind : 'io', describeReadError(error), name);
}

async function* convertErrors(chunks: Chunks, name: string): Chunks {
  try {
    yield* chunks;
  } catch (error) {
    throw toInputError(error, name);
  }
}

async function* rejectHtmlPage(core: Core, chunks: Chunks): Chunks {
  const headSize = core.getHeadSize();
  let headBytes: Uint8Array = new Uint8Array();
  for await (const chunk of chunks) {
    if (headBytes.length < headSize) {
      headBytes = concatenateChunks([headBytes, chunk.subarray(0, headSize)]);
      core.checkModelHead(headBytes);
    }
    yield chunk;
  }
}

/** Reads every chunk into the same buffer, if the platform supports it, to avoid page faults. */
async function* readWithReusedBuffer(stream: ReadableStream<Uint8Array>, scope: JobScope): Chunks {
  let reader: ReadableStreamBYOBReader;
  try {
    reader = stream.getReader({ mode: 'byob' });
  } catch {
    return yield* readChunks(stream, scope);
  }
  scope.defer(() => reader.cancel().catch(() => {}));
  for (let buffer = new ArrayBuffer(CHUNK_BYTES); ; ) {
    const { done, value } = await reader.read(new Uint8Array(buffer));
    if (done) return;
    yield value;
    buffer = value.buffer;
  }
}

async function* readFileChunks(fileHandle: {
  read(buffer: Uint8Array): Promise<{ bytesRead: number }>;
}): Chunks {
  const buffer = new Uint8Array(CHUNK_BYTES);
  for (;;) {
    const { bytesRead } = await fileHandle.read(buffer);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}

/** Prevents an unhandled rejection if a prefetched chunk is awaited late, or never. */
function markHandled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

const transferBuffer = (buffer?: ArrayBuffer) => buffer && markForTransfer(buffer, [buffer]);

/** Each range is twice as long as the previous one, so the page copies it while that is parsed. */
async function* readPageBytes(
  { firstChunk, copyRange, size }: BytesBody,
  spareBuffers: ArrayBuffer[],
): Chunks {
  const pendingChunks: Promise<Uint8Array<ArrayBuffer>>[] = [];
  let [rangeOffset, rangeLength] = [firstChunk.length, firstChunk.length];
  const requestRange = (spareBuffer?: ArrayBuffer) => {
    rangeLength = Math.min(2 * rangeLength, MAX_RANGE_BYTES, size - rangeOffset);
    const chunkPromise = invokeCallback(
      copyRange,
      rangeOffset,
      rangeLength,
      transferBuffer(spareBuffer),
    );
    pendingChunks.push(markHandled(chunkPromise));
    rangeOffset += rangeLength;
  };
  // Concurrent loads already keep the worker busy, so they share the prefetch count.
  while (rangeOffset < size && pendingChunks.length < PREFETCHED_CHUNK_COUNT / getJobCount()) {
    requestRange();
  }
  yield firstChunk;
  for (let chunk = await pendingChunks.shift(); chunk; chunk = await pendingChunks.shift()) {
    yield chunk;
    if (rangeOffset < size) requestRange(chunk.buffer);
    else spareBuffers.push(chunk.buffer);
  }
}

async function* readPageStream(pullChunk: CallbackId<PullChunk>): Chunks {
  const requestChunk = (spareBuffer?: ArrayBuffer) =>
    markHandled(invokeCallback(pullChunk, transferBuffer(spareBuffer)));
  const pendingChunks = Array.from({ length: PREFETCHED_CHUNK_COUNT }, () => requestChunk());
  for (
    let chunk = await pendingChunks.shift();
    chunk?.length;
    chunk = await pendingChunks.shift()
  ) {
    yield chunk;
    pendingChunks.push(requestChunk(chunk.buffer));
  }
}
