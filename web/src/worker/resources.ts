// Reads a model's external resources: from the `files` option, its directory, or its origin.

import { isCoreError } from '../error.js';
import type { Input, LocalFiles } from '../input.js';
import { node } from '../node.js';
import { readChunks, readToEnd } from '../streams.js';
import { getOrigin, parseUrl } from '../url.js';
import type { ResourceError } from '../wasm/obj.js';
import type { Core, FullCore } from './cores.js';
import { openDirectory } from './directory.js';
import type { DownloadSession } from './downloads.js';
import type { OpenedInput } from './input.js';
import type { JobScope } from './jobs.js';
import { invokeCallback } from './page.js';
import { describeReadError, getContentLength } from './response.js';

export type ResourceResult = Uint8Array | ResourceError;
type ReadResource = (path: string) => Promise<ResourceResult>;

export interface ResourceSource {
  read: ReadResource;
  /** Whether `read` also takes a glTF URI, which it requests verbatim. */
  acceptsUris?: boolean;
  /** `modelDirectory` is relative to the same root as the listed paths. */
  listing?: { modelDirectory: string; listPaths(): Promise<string[]> };
}

/** The resources of `input`. Each path is read once, and only an exceeded limit or a trap rejects. */
export function openResources(
  core: Core,
  input: Input,
  { url, downloads }: Pick<OpenedInput, 'url' | 'downloads'>,
  scope: JobScope,
): ResourceSource {
  const source = selectSource(core, input, input.baseUrl ?? url, downloads, scope);
  const readUncached: ReadResource = async (requestedPath) => {
    try {
      const resourceResult = await source.read(requestedPath);
      if (!(resourceResult instanceof Uint8Array)) return resourceResult;
      const [path, { onResource, libraryEncoding }] = [core.toResourcePath(requestedPath), input];
      if (onResource) await invokeCallback(onResource, path, resourceResult);
      const isMaterialLibrary = /\.mtl$/i.test(path);
      return libraryEncoding && isMaterialLibrary
        ? transcodeToUtf8(core, resourceResult, libraryEncoding)
        : resourceResult;
    } catch (error) {
      downloads.checkLimits();
      return toResourceError(error);
    }
  };
  const resultsByPath = new Map<string, Promise<ResourceResult>>();
  const readResource: ReadResource = (path) => {
    const resultPromise = resultsByPath.get(path) ?? readUncached(path);
    resultsByPath.set(path, resultPromise);
    return resultPromise;
  };
  return { ...source, read: readResource };
}

/** The resources of a model in `directory`, which is empty or ends in a slash, within `source`. */
export function createSubdirectorySource(
  core: FullCore,
  { read, acceptsUris, listing }: ResourceSource,
  directory: string,
): ResourceSource {
  return {
    read: (path) => read(core.joinResourcePath(directory, path)),
    acceptsUris,
    listing: listing && { ...listing, modelDirectory: listing.modelDirectory + directory },
  };
}

/** Rethrows a trap, which must fail the load. */
export function toResourceError(error: unknown): ResourceError {
  if (error instanceof WebAssembly.RuntimeError) throw error;
  return (isCoreError(error) && error.resourceError) || { unreadable: describeReadError(error) };
}

function selectSource(
  core: Core,
  input: Input,
  baseUrl: string | undefined,
  downloads: DownloadSession,
  scope: JobScope,
): ResourceSource {
  if (input.localFiles) return openLocalFiles(core, input.localFiles, scope);
  if (node && baseUrl?.startsWith('file:')) return openDirectory(core, baseUrl);
  // Nothing is relative to a URL without a hierarchical path, such as `data:` or `blob:`.
  if (!baseUrl || !/^[^:]+:\//.test(baseUrl)) return { read: async () => 'missing' };
  return openOrigin(core, input, new URL(baseUrl), downloads);
}

/** Material names are matched as bytes, so a library must have the encoding of its model. */
function transcodeToUtf8(core: Core, bytes: Uint8Array, encoding: string): Uint8Array {
  if (core.hasByteOrderMark(bytes.subarray(0, core.getHeadSize()))) return bytes;
  return new TextEncoder().encode(new TextDecoder(encoding).decode(bytes));
}

function openLocalFiles(core: Core, files: LocalFiles, scope: JobScope): ResourceSource {
  const { paths, modelDirectory, readFile } = files;
  const pathIndex = new core.PathIndex(paths);
  scope.defer(() => pathIndex.free());
  const readResource: ReadResource = async (requestedPath) => {
    const path = pathIndex.findPath(modelDirectory, requestedPath);
    if (path === undefined) return 'missing';
    const content = await invokeCallback(readFile, path);
    return content instanceof Blob ? new Uint8Array(await content.arrayBuffer()) : content;
  };
  return { read: readResource, listing: { modelDirectory, listPaths: async () => paths } };
}

function openOrigin(
  core: Core,
  { body, request }: Input,
  baseUrl: URL,
  downloads: DownloadSession,
): ResourceSource {
  const requestedUrl = 'url' in body ? new URL(body.url) : baseUrl;
  // After a redirect to another origin, the caller's credentials must not be sent.
  const isRequestedOrigin = getOrigin(requestedUrl) === getOrigin(baseUrl);
  const headers = new Headers(request?.headers);
  headers.delete('range');
  const requestInit = isRequestedOrigin ? { ...request, headers } : undefined;
  const readResource: ReadResource = async (path) => {
    const url = parseUrl(core.toUrlReference(path), baseUrl);
    if (!url) return 'outside';
    core.checkResourceUrl(baseUrl.href, url.href);
    // A response's URL omits the credentials that the requested URL had.
    if (isRequestedOrigin && !baseUrl.username && !baseUrl.password) {
      Object.assign(url, { username: requestedUrl.username, password: requestedUrl.password });
    }
    const { responseHead, readBody } = await downloads.startDownload(url, requestInit, baseUrl);
    core.checkResourceSize(getContentLength(responseHead.headers));
    const bytes = await readToEnd(readBody(readChunks));
    const checkedBytes = bytes.subarray(0, core.getCheckedBodySize());
    core.checkResourceBody(responseHead.headers.get('content-type'), checkedBytes);
    return bytes;
  };
  return { read: readResource, acceptsUris: true };
}
