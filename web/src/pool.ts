// The pool of workers that loads share.

import { getMemoryBytes } from './instance.js';
import { activeWorkers, type Job, WorkerClient } from './worker-client.js';

const MAX_WORKERS = Math.min(4, globalThis.navigator?.hardwareConcurrency ?? 2);
/** Reusing an idle worker saves its startup and its page faults. */
const IDLE_TIMEOUT_MILLISECONDS = 10_000;
const LARGE_WORKER_BYTES = 192 << 20;
/** Lets deserialization finish first, since freeing a large memory stalls every thread. */
const LARGE_WORKER_IDLE_TIMEOUT_MILLISECONDS = 2000;

/** Each worker, with the timer that terminates it if it is idle. */
const idleTimersByWorker = new Map<WorkerClient, ReturnType<typeof setTimeout> | undefined>();

/** Jobs are never queued: a worker interleaves its jobs, so a stalled download blocks no other. */
export async function runInPool<T>(
  task: (job: Job) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  const worker = selectWorker();
  clearTimeout(idleTimersByWorker.get(worker));
  try {
    return await worker.runJob(task, signal);
  } finally {
    if (worker.jobCount === 0) releaseWorker(worker, !!signal?.aborted);
  }
}

/** An idle worker, or else a new one, or else the one with the fewest jobs. */
function selectWorker(): WorkerClient {
  for (const worker of idleTimersByWorker.keys())
    if (!activeWorkers.has(worker)) idleTimersByWorker.delete(worker);
  const [leastBusyWorker] = [...idleTimersByWorker.keys()].sort(
    (left, right) => left.jobCount - right.jobCount,
  );
  if (leastBusyWorker && (leastBusyWorker.jobCount === 0 || idleTimersByWorker.size >= MAX_WORKERS))
    return leastBusyWorker;
  const worker = new WorkerClient();
  idleTimersByWorker.set(worker, undefined);
  return worker;
}

function releaseWorker(worker: WorkerClient, wasAborted: boolean): void {
  clearTimeout(idleTimersByWorker.get(worker));
  if (wasAborted) {
    // The worker may be in a long synchronous call, which only termination interrupts.
    worker.terminate();
  } else {
    const isLarge = worker.memoryBytes > LARGE_WORKER_BYTES;
    const idleTimeout = isLarge
      ? LARGE_WORKER_IDLE_TIMEOUT_MILLISECONDS
      : IDLE_TIMEOUT_MILLISECONDS;
    const idleTimer = setTimeout(() => worker.terminate(), idleTimeout);
    idleTimer.unref?.();
    idleTimersByWorker.set(worker, idleTimer);
  }
}

/** The current size in bytes of the package's WebAssembly memories, on this thread and in workers. */
export function wasmMemory(): number {
  return [...activeWorkers].reduce(
    (totalBytes, worker) => totalBytes + worker.memoryBytes,
    getMemoryBytes(),
  );
}
