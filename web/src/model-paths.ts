import { callCore } from './error.js';
import { pageStageCore } from './ready.js';

/** Returns the paths of models and zips among `paths`, sorted, without those of hidden files. */
export async function listModelPaths(paths: Iterable<string>): Promise<string[]> {
  const core = await pageStageCore.start();
  return callCore(() => core.listModelPaths(Array.from(paths, String)));
}
