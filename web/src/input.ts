// Converts a source to a message from which a worker can read it.

import { markForTransfer } from './channel.js';
import { createError, getErrorMessage } from './error.js';
import {
  type Bytes,
  type FileMap,
  getDirectory,
  isBytes,
  isUrlSource,
  type Limits,
  type Source,
  type SourceOptions,
  toUint8Array,
} from './source.js';
import { CHUNK_BYTES, readChunks } from './streams.js';
import { getOrigin, resolveUrl } from './url.js';
import type { ResponseHead } from './worker/response.js';
import type { CallbackId, Job } from './worker-client.js';

/** Returns the next chunk of a stream, in `spareBuffer` if it fits. An empty chunk is the end. */
export type PullChunk = (spareBuffer?: ArrayBuffer) => Promise<Uint8Array<ArrayBuffer>>;

/** Copies `length` bytes from `offset`, into `spareBuffer` if they fit. */
type CopyRange = (
  offset: number,
  length: number,
  spareBuffer?: ArrayBuffer,
) => Uint8Array<ArrayBuffer>;

/** Bytes that stay on the page. `firstChunk` is sent inline, to avoid a round trip. */
export type BytesBody = { firstChunk: Uint8Array; copyRange: CallbackId<CopyRange>; size: number };

type StreamBody = {
  pullChunk: CallbackId<PullChunk>;
  /** Present if the stream is the body of a `Response`. */
  responseHead?: Omit<ResponseHead, 'headers'> & { headers: [string, string][] };
};

export interface LocalFiles {
  paths: string[];
  modelDirectory: string;
  readFile: CallbackId<(path: string) => Blob | Uint8Array>;
}

/** A file to load, in a form that can be sent to a worker. */
export interface Input {
  name: string;
  body: { url: string } | { blob: Blob } | BytesBody | StreamBody;
  request?: RequestInit;
  limits?: Limits;
  libraryEncoding?: string | null;
  baseUrl?: string;
  onResource?: CallbackId<(path: string, bytes: Uint8Array) => void>;
  localFiles?: LocalFiles;
}

const FIRST_CHUNK_BYTES = 256 << 10;

export function createInput(
  job: Job,
  source: Source,
  name: string,
  options: Omit<SourceOptions, 'files'> & { files?: FileMap },
): Input {
  const { files, base, request, limits, libraryEncoding, onSideFile } = options;
  validateLimits(limits);
  const baseUrl = base ?? (source instanceof Response ? source.url : undefined);
  // A `Response` does not expose the origin that it was requested from, to which `request` applies.
  const mayHaveLeftOrigin =
    source instanceof Response &&
    source.redirected &&
    !base &&
    getOrigin(new URL(source.url)) !== globalThis.origin;
  const requestInit = request && { ...request, headers: [...new Headers(request.headers)] };
  return {
    name,
    body: createBody(job, source, name),
    request: mayHaveLeftOrigin ? undefined : requestInit,
    limits: limits ?? undefined,
    libraryEncoding,
    baseUrl: baseUrl ? requireUrl(baseUrl, 'base') : undefined,
    onResource:
      onSideFile &&
      job.registerCallback((path: string, bytes: Uint8Array) => void onSideFile(path, bytes)),
    localFiles: files && createLocalFiles(job, files, name),
  };
}

function validateLimits(limits: Limits | undefined): void {
  for (const [limitName, limit] of Object.entries(limits ?? {})) {
    if (limit <= 0 || Number.isNaN(limit)) {
      const message = `invalid \`limits.${limitName}\` ${limit}: expected a number above zero`;
      throw createError('invalid_option', message);
    }
  }
}

function requireUrl(url: string | URL, parameterName: string): string {
  const absoluteUrl = resolveUrl(url);
  // The message omits `url`, since the password of an invalid URL cannot be located.
  if (!absoluteUrl) throw createError('invalid_option', `\`${parameterName}\` is not a valid URL`);
  return absoluteUrl;
}

function createLocalFiles(job: Job, files: FileMap, modelPath: string): LocalFiles {
  const readFile = job.registerCallback((path: string) => {
    const content = files.get(path) as Blob | Bytes;
    return content instanceof Blob ? content : copyChunk(toUint8Array(content));
  });
  return { paths: [...files.keys()], modelDirectory: getDirectory(modelPath), readFile };
}

function createBody(job: Job, source: Source, name: string): Input['body'] {
  if (isUrlSource(source)) return { url: requireUrl(source, 'source') };
  if (source instanceof Blob) return { blob: source };
  if (isBytes(source)) return createBytesBody(job, toUint8Array(source));
  if (source instanceof Response) {
    const { status, statusText, url, headers, body } = source;
    const responseHead = { status, statusText, url, headers: [...headers] };
    return { ...createStreamBody(job, name, body ? readChunks(body, job) : []), responseHead };
  }
  if (source instanceof ReadableStream) return createStreamBody(job, name, readChunks(source, job));
  if (Symbol.asyncIterator in Object(source)) return createStreamBody(job, name, source);
  const message = 'invalid `source`: expected a URL, a file, bytes, a Response or a stream';
  throw createError('invalid_option', message);
}

/** The caller's buffers must not be detached, so a copy is transferred. The worker returns it. */
function copyChunk(chunk: Uint8Array, spareBuffer?: ArrayBuffer): Uint8Array<ArrayBuffer> {
  const chunkCopy =
    spareBuffer && spareBuffer.byteLength >= chunk.length
      ? new Uint8Array(spareBuffer, 0, chunk.length)
      : new Uint8Array(chunk.length);
  chunkCopy.set(chunk);
  return markForTransfer(chunkCopy, [chunkCopy.buffer]);
}

function createBytesBody(job: Job, bytes: Uint8Array): BytesBody {
  const copyRange: CopyRange = (offset, length, spareBuffer) =>
    copyChunk(bytes.subarray(offset, offset + length), spareBuffer);
  const firstChunk = copyRange(0, FIRST_CHUNK_BYTES);
  return { firstChunk, copyRange: job.registerCallback(copyRange), size: bytes.length };
}

function createStreamBody(
  job: Job,
  name: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): StreamBody {
  const spareBuffers: ArrayBuffer[] = [];
  async function* copyChunks(): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    try {
      for await (const chunk of chunks) {
        if (!isBytes(chunk)) {
          throw new Error(`invalid chunk in the stream: expected bytes, got ${typeof chunk}`);
        }
        const bytes = toUint8Array(chunk);
        for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
          yield copyChunk(bytes.subarray(offset, offset + CHUNK_BYTES), spareBuffers.pop());
        }
      }
    } catch (error) {
      throw createError('io', getErrorMessage(error), name);
    }
  }
  const copiedChunks = copyChunks();
  job.defer(() => copiedChunks.return(undefined).catch(() => {}));
  const pullChunk: PullChunk = async (spareBuffer) => {
    if (spareBuffer) spareBuffers.push(spareBuffer);
    return (await copiedChunks.next()).value ?? new Uint8Array();
  };
  return { pullChunk: job.registerCallback(pullChunk) };
}
