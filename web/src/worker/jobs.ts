// The running jobs, which the page can abort.

export interface JobScope {
  signal: AbortSignal;
  /** Runs `cleanup` when the job ends, whether it succeeds, fails or is aborted. */
  defer(cleanup: () => void): void;
}

const controllersByJobId = new Map<number, AbortController>();

export async function runInScope<T>(
  jobId: number,
  task: (scope: JobScope) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const cleanups: (() => void)[] = [];
  controllersByJobId.set(jobId, controller);
  try {
    return await task({ signal: controller.signal, defer: (cleanup) => cleanups.push(cleanup) });
  } finally {
    controllersByJobId.delete(jobId);
    controller.abort();
    for (const cleanup of cleanups) cleanup();
  }
}

/** Returns a scope that ends with `parentScope`, or earlier on `close`. */
export function createChildScope(parentScope: JobScope): JobScope & { close(): void } {
  const controller = new AbortController();
  const cleanups: (() => void)[] = [];
  const { signal } = controller;
  parentScope.signal.addEventListener('abort', () => controller.abort(parentScope.signal.reason), {
    signal,
  });
  if (parentScope.signal.aborted) controller.abort(parentScope.signal.reason);
  const closeScope = () => {
    controller.abort();
    for (const cleanup of cleanups.splice(0)) cleanup();
  };
  parentScope.defer(closeScope);
  return { signal, defer: (cleanup) => cleanups.push(cleanup), close: closeScope };
}

export const getJobCount = (): number => controllersByJobId.size;

export function abortJob(jobId: number): void {
  controllersByJobId.get(jobId)?.abort();
}

/** Whether `error` may have left an instance unusable. The core's own errors are plain objects. */
export function isCrash(error: unknown): boolean {
  return error instanceof Error && !['MeshwrightError', 'AbortError'].includes(error.name);
}

/** Runs `operation`, and frees `wasmObject` if it fails. */
export async function freeOnError<T>(
  wasmObject: { free(): void },
  operation: () => Promise<T>,
): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    // An object stays borrowed after a trap, and its worker is about to be terminated anyway.
    if (!isCrash(error)) wasmObject.free();
    throw error;
  }
}

/** The limit on concurrent `mapItem` calls. Browsers fail requests when thousands are open. */
const MAX_CONCURRENCY = 16;

export async function mapWithConcurrency<Item, Result>(
  items: Item[],
  mapItem: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const [results, itemQueue] = [new Array<Result>(items.length), items.entries()];
  const drainQueue = async () => {
    for (const [index, item] of itemQueue) results[index] = await mapItem(item);
  };
  await Promise.all(Array.from({ length: MAX_CONCURRENCY }, drainQueue));
  return results;
}
