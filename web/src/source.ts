// The kinds of source that a model can be loaded from.

import { node } from './node.js';
import { hasScheme, parseUrl } from './url.js';
import type { Limits } from './wasm/obj.js';

export type { Limits };

export type Bytes = ArrayBuffer | ArrayBufferView;

/** A string is a URL. In Node, a string without a scheme is a path. */
export type Source =
  string | URL | Blob | Bytes | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** Local files: keyed by path, or as `File`s, which have their own path. */
export type Files =
  Record<string, Blob | Bytes> | Iterable<File | readonly [path: string, content: Blob | Bytes]>;

/** Counts bytes of the file as it is stored. */
export interface Progress {
  done: number;
  total: number | null;
}

export interface SourceOptions {
  /** External resources to use instead of those relative to a URL. They may include the model. */
  files?: Files;
  /** The URL that external resources are relative to. The default is the model's URL. */
  base?: string | URL;
  /** Applies to the model's request, and to requests for resources at the same origin. */
  request?: Pick<RequestInit, 'cache' | 'credentials' | 'headers'>;
  limits?: Limits;
  /** @internal The encoding of material libraries, if the model itself was given as a string. */
  libraryEncoding?: string | null;
  /** Called for each external resource that is read, with its path relative to the model. */
  onSideFile?: (path: string, bytes: Uint8Array) => void;
}

export type FileMap = Map<string, Blob | Bytes>;

export function toFileMap(files: Files | undefined): FileMap | undefined {
  if (!files) return undefined;
  const fileEntries = Symbol.iterator in files ? Array.from(files) : Object.entries(files);
  return new Map(
    fileEntries.map((entry) => (entry instanceof Blob ? [getFilePath(entry), entry] : entry)),
  );
}

const getFilePath = (file: File): string => file.webkitRelativePath || file.name;

/** The directory of `path` with its trailing slash, or an empty string. */
export const getDirectory = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

/** Whether `source` can be read a second time. */
export function isReplayable(source: Source): boolean {
  return isUrlSource(source) || source instanceof Blob || isBytes(source);
}

export const isUrlSource = (source: Source): source is string | URL =>
  typeof source === 'string' || source instanceof URL;

export const isBytes = (source: Source): source is Bytes =>
  ArrayBuffer.isView(source) || (source as ArrayBuffer)?.[Symbol.toStringTag] === 'ArrayBuffer';

export function toUint8Array(bytes: Bytes): Uint8Array {
  if (!ArrayBuffer.isView(bytes)) return new Uint8Array(bytes);
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/**
 * The name of `source` in messages: `name`, or its path in `files`, or its file name. The first two
 * are not redacted; the core does that.
 */
export function getSourceName(source: Source, name: string | undefined, files?: FileMap): string {
  // wasm-bindgen's glue does not check that a string argument is one, and would corrupt memory.
  return String(name ?? getDefaultName(source, files));
}

function getDefaultName(source: Source, files?: FileMap): string {
  for (const [path, content] of files ?? []) if (content === source) return path;
  if (source instanceof Response) return getDefaultName(source.url);
  if (source instanceof File) return getFilePath(source);
  if (!isUrlSource(source) || /^(data|blob):|^$/.test(String(source))) return 'model';
  if (node && !hasScheme(String(source))) return node.path.basename(String(source));
  // Only the path is used, since the other components may hold secrets.
  const encodedName = parseUrl(source, 'https://localhost/')?.pathname.replace(/.*\//s, '') ?? '';
  try {
    return decodeURIComponent(encodedName) || 'model';
  } catch {
    return encodedName;
  }
}
