// A load, from the first byte to the serialized model.

import { markForTransfer } from '../channel.js';
import { type CoreOptions, toLoaderOptions } from '../core-options.js';
import type { Input } from '../input.js';
import {
  getModelBuffers,
  pushBytes,
  type SerializedModel,
  serializeModel,
} from '../serialized-model.js';
import type { Progress } from '../source.js';
import { readToEnd } from '../streams.js';
import type { LoadedModel, LoaderOptions, PendingLoad } from '../wasm/obj.js';
import type { CallbackId } from '../worker-client.js';
import { selectBuild, startObjBuild } from './build-selection.js';
import { type Core, extendedCore, objCore, stageCore } from './cores.js';
import { type InputStream, openInput } from './input.js';
import { freeOnError, type JobScope, mapWithConcurrency, runInScope } from './jobs.js';
import { createProgressReporter, trackProgress } from './progress.js';
import { openResources, type ResourceSource, toResourceError } from './resources.js';

export interface LoadRequest {
  jobId: number;
  options: CoreOptions;
  /** Whether `options` require a feature that the `obj` build lacks. */
  needsExtendedBuild: boolean;
  onProgress?: CallbackId<(progress: Progress) => void>;
}

export interface LoadResult {
  model: SerializedModel;
  /** The materials, images and warnings, if the build that read `model` could not create them. */
  deferredMaterials?: SerializedModel;
}

/** A model in the memory of `core`. */
interface UnserializedLoad {
  core: Core;
  loadedModel: LoadedModel;
  resources: ResourceSource;
  spareBuffers?: ArrayBuffer[];
}

export function loadModel(input: Input, request: LoadRequest): Promise<LoadResult> {
  return runInScope(request.jobId, async (scope) =>
    createResult(await loadUnserialized(input, request, scope), input.name, request, scope),
  );
}

/** Loads `input` and its external resources with the smallest build that can read it. */
export async function loadUnserialized(
  input: Input,
  request: LoadRequest,
  scope: JobScope,
): Promise<UnserializedLoad> {
  const corePromise = objCore.start();
  const [openedInput] = await Promise.all([openInput(corePromise, input, scope), corePromise]);
  const trackedChunks = trackProgress(openedInput, createProgressReporter(request));
  const { core, chunks } = await selectBuild(input.name, trackedChunks, request);
  const resources = openResources(core, input, openedInput, scope);
  const options = await resolveOptions(request);
  const pendingLoad = await parseStream(
    core,
    input.name,
    { ...openedInput, chunks },
    options,
    scope,
  );
  const loadedModel = await finishLoad(pendingLoad, resources, scope);
  return { core, loadedModel, resources, spareBuffers: openedInput.spareBuffers };
}

export function loadMaterials(input: Input, request: LoadRequest): Promise<LoadResult> {
  const LIBRARY_PATH = 'library.mtl';
  return runInScope(request.jobId, async (scope) => {
    const corePromise = startObjBuild(request);
    const [openedInput, core] = await Promise.all([
      openInput(corePromise, input, scope),
      corePromise,
    ]);
    const libraryBytes = await readToEnd(openedInput.chunks);
    const textureSource = openResources(core, input, openedInput, scope);
    const readResource = async (path: string) =>
      path === LIBRARY_PATH ? libraryBytes : textureSource.read(path);
    const resources = { ...textureSource, read: readResource };
    const options = await resolveOptions(request);
    const pendingLoad = core.PendingLoad.fromMaterialLibrary(LIBRARY_PATH, options);
    const loadedModel = await finishLoad(pendingLoad, resources, scope);
    return createResult({ core, loadedModel, resources }, input.name, request, scope);
  });
}

/** The request's options, with the colour parsed. */
export async function resolveOptions({ options }: LoadRequest): Promise<LoaderOptions> {
  return toLoaderOptions(options, options.color ? await stageCore.start() : undefined);
}

export async function parseStream(
  core: Core,
  name: string,
  { chunks, size }: InputStream,
  options: LoaderOptions,
  { signal }: JobScope,
): Promise<PendingLoad> {
  const parser = new core.StreamParser(name, size, options);
  await freeOnError(parser, async () => {
    for await (const chunk of chunks) {
      signal.throwIfAborted();
      pushBytes(parser, chunk);
    }
    signal.throwIfAborted();
  });
  return parser.end();
}

/** Reads the external resources that `pendingLoad` requests, in batches, and builds the model. */
export async function finishLoad(
  pendingLoad: PendingLoad,
  { read, acceptsUris, listing }: ResourceSource,
  scope: JobScope,
): Promise<LoadedModel> {
  await freeOnError(pendingLoad, async () => {
    if (acceptsUris) pendingLoad.acceptUris();
    if (listing) pendingLoad.enableListing(listing.modelDirectory);
    for (;;) {
      const requestedPaths = pendingLoad.getRequestedPaths();
      if (listing && pendingLoad.needsListing()) {
        await listing.listPaths().then(
          (listedPaths) => pendingLoad.setListing(listedPaths),
          (error) => pendingLoad.setListingError(toResourceError(error)),
        );
      } else if (requestedPaths.length === 0) {
        return;
      }
      const resourceResults = await mapWithConcurrency(requestedPaths, read);
      scope.signal.throwIfAborted();
      for (const [index, resourceResult] of resourceResults.entries()) {
        if (resourceResult instanceof Uint8Array)
          pendingLoad.setResource(requestedPaths[index], resourceResult);
        else pendingLoad.setResourceError(requestedPaths[index], resourceResult);
      }
    }
  });
  return pendingLoad.finish();
}

/** Serializes the model. If its materials need an image decoder, the `extended` build loads them. */
async function createResult(
  { core, loadedModel, resources, spareBuffers }: UnserializedLoad,
  name: string,
  request: LoadRequest,
  scope: JobScope,
): Promise<LoadResult> {
  const materialList = loadedModel.getDeferredMaterials();
  const loadResult: LoadResult = { model: serializeModel(loadedModel, core.memory, spareBuffers) };
  if (materialList !== undefined) {
    const { PendingLoad, memory } = await extendedCore.start();
    const options = await resolveOptions(request);
    const pendingLoad = PendingLoad.fromDeferredMaterials(name, materialList, options);
    loadResult.deferredMaterials = serializeModel(
      await finishLoad(pendingLoad, resources, scope),
      memory,
    );
  }
  return markForTransfer(loadResult, Object.values(loadResult).flatMap(getModelBuffers));
}
