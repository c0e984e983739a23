// Loads the files that the core's pack resolver requests. The core decides the role of each file.

import { createError, toErrorData } from '../error.js';
import type { Input } from '../input.js';
import { node } from '../node.js';
import { getDirectory, type Progress } from '../source.js';
import { type Chunks, concatenateChunks, readToEnd } from '../streams.js';
import type {
  FileRequest,
  FileRole,
  LoadedModel,
  LoaderOptions,
  PackResolver,
} from '../wasm/full.js';
import type { FullCore } from './cores.js';
import { DownloadSession } from './downloads.js';
import { type InputStream, openInput } from './input.js';
import {
  createChildScope,
  freeOnError,
  isCrash,
  type JobScope,
  mapWithConcurrency,
} from './jobs.js';
import { finishLoad, type LoadRequest, parseStream, resolveOptions } from './load.js';
import { createProgressReporter, type ProgressReporter, trackProgress } from './progress.js';
import { createSubdirectorySource, openResources, type ResourceSource } from './resources.js';

/**
 * A file, a directory, or a model that is already in the memory of the `full` build.
 * If `isDirectory` is true, `input.localFiles` holds the files of the directory.
 */
export type PackInput = { roles: FileRole[]; name: string } & (
  | { input: Input; isDirectory?: boolean }
  | { model: LoadedModel }
);

export interface PackRequest {
  inputs: PackInput[];
  names?: string;
  fileNames?: string;
}

/** Returns a resolver that has all its files, so that it can build the wardrobe. */
export async function loadPack(
  core: FullCore,
  packRequest: PackRequest,
  loadRequest: LoadRequest,
  scope: JobScope,
): Promise<PackResolver> {
  const options = await resolveOptions(loadRequest);
  const resolver = new core.PackResolver(options, packRequest.names, packRequest.fileNames);
  const loader = new PackLoader(
    core,
    resolver,
    options,
    createProgressReporter(loadRequest),
    scope,
  );
  await freeOnError(resolver, async () => {
    for (const input of packRequest.inputs) await loader.addInput(input);
    for (
      let fileRequests = resolver.takeRequests();
      fileRequests.length > 0;
      fileRequests = resolver.takeRequests()
    ) {
      await mapWithConcurrency(fileRequests, (fileRequest) => loader.handleRequest(fileRequest));
      scope.signal.throwIfAborted();
    }
  });
  return resolver;
}

class PackLoader {
  readonly #core: FullCore;
  readonly #resolver: PackResolver;
  readonly #options: LoaderOptions;
  readonly #reportProgress: ProgressReporter;
  readonly #scope: JobScope;
  /** By input index. */
  readonly #fileInputs = new Map<number, Input>();
  /** By input index: the files of a directory, or the files that a manifest may refer to. */
  readonly #resourceSources = new Map<number, ResourceSource>();
  readonly #progressByRequestId = new Map<number, Progress>();

  constructor(
    core: FullCore,
    resolver: PackResolver,
    options: LoaderOptions,
    reportProgress: ProgressReporter,
    scope: JobScope,
  ) {
    this.#core = core;
    this.#resolver = resolver;
    this.#options = options;
    this.#reportProgress = reportProgress;
    this.#scope = scope;
  }

  async addInput(packInput: PackInput): Promise<void> {
    const {
      name,
      roles: [role, ...additionalRoles],
    } = packInput;
    let inputIndex: number;
    if ('model' in packInput) {
      inputIndex = this.#resolver.addModel(role, name, packInput.model);
    } else {
      const { input, isDirectory } = packInput;
      const directoryInput = isDirectory ? input : await findDirectoryOnDisk(input);
      if (directoryInput) {
        inputIndex = await this.#addDirectory(role, name, directoryInput);
      } else {
        inputIndex = this.#resolver.addFile(role, name);
        this.#fileInputs.set(inputIndex, input);
      }
    }
    for (const additionalRole of additionalRoles)
      this.#resolver.addRole(inputIndex, additionalRole);
  }

  /** The resolver decides whether the failure of a file is a warning or an error. */
  async handleRequest(fileRequest: FileRequest): Promise<void> {
    try {
      if (fileRequest.path === null) await this.#loadInput(fileRequest);
      else await this.#loadResource(fileRequest, fileRequest.path);
    } catch (error) {
      if (isCrash(error)) throw error;
      if (this.#scope.signal.aborted) return;
      this.#resolver.respondWithError(fileRequest.id, toErrorData(error));
    }
  }

  async #addDirectory(role: FileRole, name: string, input: Input): Promise<number> {
    const downloads = new DownloadSession(Promise.resolve(this.#core), input, this.#scope);
    const resources = openResources(this.#core, input, { downloads }, this.#scope);
    const paths = await resources.listing?.listPaths().catch((error) => {
      throw isCrash(error) ? error : createError('io', toErrorData(error).message, name);
    });
    const inputIndex = this.#resolver.addDirectory(role, name, paths ?? []);
    this.#resourceSources.set(inputIndex, resources);
    return inputIndex;
  }

  async #loadInput(fileRequest: FileRequest): Promise<void> {
    const input = this.#fileInputs.get(fileRequest.inputIndex) as Input;
    const inputScope = createChildScope(this.#scope);
    try {
      const stream = await openInput(this.#core, input, inputScope);
      const resources = openResources(this.#core, input, stream, inputScope);
      this.#resourceSources.set(fileRequest.inputIndex, resources);
      await this.#loadStream(fileRequest, stream, resources);
    } catch (error) {
      // The other files still load, and an unread download would occupy one of a few connections.
      inputScope.close();
      throw error;
    }
  }

  async #loadResource(fileRequest: FileRequest, path: string): Promise<void> {
    const resources = this.#resourceSources.get(fileRequest.inputIndex) as ResourceSource;
    const resourceResult = await resources.read(path);
    if (!(resourceResult instanceof Uint8Array)) {
      return this.#resolver.respondWithResourceError(fileRequest.id, resourceResult);
    }
    const stream = { chunks: prependChunk(resourceResult, []), size: resourceResult.length };
    await this.#loadStream(
      fileRequest,
      stream,
      createSubdirectorySource(this.#core, resources, getDirectory(path)),
    );
  }

  /** A manifest or a zip is passed on as bytes. A model is parsed while it downloads. */
  async #loadStream(
    fileRequest: FileRequest,
    stream: InputStream,
    resources: ResourceSource,
  ): Promise<void> {
    const [core, scope] = [this.#core, this.#scope];
    const trackedChunks = trackProgress(stream, (progress, isLast) =>
      this.#updateProgress(fileRequest.id, progress, isLast),
    );
    const headSize = core.getHeadSize();
    const headBytes = await readAtLeast(trackedChunks, headSize);
    const chunks = prependChunk(headBytes, trackedChunks);
    if (fileRequest.needsBytes || core.isArchive(headBytes.subarray(0, headSize))) {
      return this.#resolver.respondWithBytes(fileRequest.id, await readToEnd(chunks));
    }
    const pendingLoad = await parseStream(
      core,
      fileRequest.name,
      { ...stream, chunks },
      this.#options,
      scope,
    );
    this.#resolver.respondWithModel(
      fileRequest.id,
      await finishLoad(pendingLoad, resources, scope),
    );
  }

  /** Reports the sum over all files that have started to load. */
  #updateProgress(requestId: number, progress: Progress, isLast: boolean): void {
    this.#progressByRequestId.set(requestId, progress);
    const totalProgress: Progress = { done: 0, total: 0 };
    for (const { done, total } of this.#progressByRequestId.values()) {
      totalProgress.done += done;
      totalProgress.total =
        totalProgress.total === null || total === null ? null : totalProgress.total + total;
    }
    this.#reportProgress(totalProgress, isLast);
  }
}

/** If `input` is the path of a directory in Node, returns an input whose resources are its files. */
async function findDirectoryOnDisk(input: Input): Promise<Input | undefined> {
  const url = 'url' in input.body ? input.body.url : '';
  if (!node || !url.startsWith('file:')) return undefined;
  const stats = await node.fs.promises.stat(new URL(url)).catch(() => undefined);
  if (!stats?.isDirectory()) return undefined;
  return { ...input, baseUrl: url.replace(/\/?$/, '/'), localFiles: undefined };
}

/** Returns a copy of the first chunks, which has fewer than `minSize` bytes only at the end. */
async function readAtLeast(chunks: Chunks, minSize: number): Promise<Uint8Array> {
  let bytes: Uint8Array = new Uint8Array();
  while (bytes.length < minSize) {
    const iteratorResult = await chunks.next();
    if (iteratorResult.done) break;
    bytes = concatenateChunks([bytes, iteratorResult.value]);
  }
  return bytes;
}

async function* prependChunk(chunk: Uint8Array, chunks: Chunks | Uint8Array[]): Chunks {
  yield chunk;
  yield* chunks;
}
