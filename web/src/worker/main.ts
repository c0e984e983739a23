// The worker's entry point, with every call that the page can make.

import { MeshwrightError } from '../error.js';
import { getMemoryBytes } from '../instance.js';
import { playerService } from '../unity/worker.js';
import { extendedCore, fullCore, objCore } from './cores.js';
import { abortJob, isCrash } from './jobs.js';
import { loadMaterials, loadModel } from './load.js';
import { connectToPage, page } from './page.js';
import { addPickBatch, findNearestHit, removePickTarget } from './pick.js';
import {
  bakeOutfit,
  bindSkins,
  changeOutfit,
  openWardrobe,
  serializePart,
  serializePose,
} from './wardrobe.js';

const workerService = {
  ...{ abortJob, loadModel, loadMaterials, bindSkins },
  ...{ addPickBatch, removePickTarget, findNearestHit },
  ...{ openWardrobe, changeOutfit, serializePart, serializePose, bakeOutfit },
  ...playerService,
};

export type WorkerService = typeof workerService;

/** Redacts the URLs in an error that TypeScript created. The core redacts its own errors. */
function redactError(error: unknown): unknown {
  const core = objCore.exports ?? extendedCore.exports ?? fullCore.exports;
  if (!(core && error instanceof MeshwrightError)) return error;
  const [message, file] = [error.message, error.file ?? ''].map(core.redactUrlsInText);
  return new MeshwrightError({ ...error, message, file: file || null });
}

let reportedMemoryBytes = 0;
let hasCrashed = false;

connectToPage(async (method, parameters) => {
  const handler = workerService[method as keyof WorkerService] as (
    ...parameters: never[]
  ) => unknown;
  const [callOutcome] = await Promise.allSettled([(async () => handler(...parameters))()]);
  // Only the call that crashed gets a response. The page retries the others in another worker.
  if (hasCrashed) return new Promise(() => {});
  if (getMemoryBytes() !== reportedMemoryBytes) {
    reportedMemoryBytes = getMemoryBytes();
    page.call('reportMemorySize', reportedMemoryBytes);
  }
  if (callOutcome.status === 'fulfilled') return callOutcome.value;
  if (isCrash(callOutcome.reason)) {
    hasCrashed = true;
    page.call('deactivateWorker');
    setTimeout(() => page.call('terminateCrashedWorker'));
  }
  throw redactError(callOutcome.reason);
});
