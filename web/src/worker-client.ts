// The page's handle to one worker.

import { RpcChannel } from './channel.js';
import { createError, getErrorMessage, MeshwrightError } from './error.js';
import { type Build, getCompiledModule, spawnWorker } from './platform.js';
import type { WorkerService } from './worker/main.js';

export type Callback = (...parameters: never[]) => unknown;

/** The number by which a worker calls a function of the page, branded with that function's type. */
export type CallbackId<F extends Callback> = number & { signature?: F };

/** The calls that a worker can make to the page. */
export type PageService = {
  getCompiledModule(build: Build): Promise<WebAssembly.Module>;
  invokeCallback(id: number, ...parameters: unknown[]): unknown;
  /** Reports the total size of the worker's WebAssembly memories. */
  reportMemorySize(byteCount: number): void;
  /** An instance has crashed, so the worker must get no new job. The failed call returns next. */
  deactivateWorker(): void;
  /** The failed call has returned, and no other call will. */
  terminateCrashedWorker(): void;
};

/** One task in a worker, which may consist of several calls. */
export interface Job {
  id: number;
  call: RpcChannel<WorkerService>['call'];
  /** Lets the worker call `callback` until the job ends. */
  registerCallback<F extends Callback>(callback: F): CallbackId<F>;
  /** Runs `cleanup` when the job ends, whether it succeeds, fails or is aborted. */
  defer(cleanup: () => void): void;
}

/** The error of a job whose worker was crashed by another job. */
export class WorkerLostError extends MeshwrightError {}

/** The workers that can accept jobs. */
export const activeWorkers = new Set<WorkerClient>();

export class WorkerClient {
  jobCount = 0;
  /** The size of the worker's WebAssembly memories, which never shrink. */
  memoryBytes = 0;
  readonly #callbacksById = new Map<number, Callback>();
  #lastId = 0;
  readonly #thread = spawnWorker((cause) =>
    this.terminate(createError('internal', `the worker failed: ${cause}`)),
  );
  readonly #channel: RpcChannel<WorkerService>;

  constructor() {
    const pageService: PageService = {
      getCompiledModule,
      invokeCallback: (id, ...parameters) => {
        try {
          return this.#callbacksById.get(id)?.(...(parameters as never[]));
        } catch (error) {
          // The user's exception must not be classified as one of the core's.
          throw new Error(getErrorMessage(error));
        }
      },
      reportMemorySize: (byteCount) => {
        this.memoryBytes = byteCount;
      },
      deactivateWorker: () => void activeWorkers.delete(this),
      terminateCrashedWorker: () => {
        const message = 'the worker ran out of memory';
        this.terminate(new WorkerLostError({ kind: 'too_large', message }));
      },
    };
    this.#channel = new RpcChannel(this.#thread, (method, parameters) =>
      (pageService[method as keyof PageService] as Callback)(...parameters),
    );
    this.#thread.setKeepAlive(false);
    activeWorkers.add(this);
  }

  /** An abort rejects immediately with the signal's reason, and cancels the job in the worker. */
  async runJob<T>(task: (job: Job) => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const cleanups: (() => void)[] = [];
    const job: Job = {
      id: ++this.#lastId,
      call: this.#channel.call.bind(this.#channel),
      defer: (cleanup) => cleanups.push(cleanup),
      registerCallback: (callback) => {
        const id = ++this.#lastId;
        this.#callbacksById.set(id, callback);
        job.defer(() => this.#callbacksById.delete(id));
        return id;
      },
    };
    this.#thread.setKeepAlive(++this.jobCount > 0);
    try {
      return await new Promise((resolve, reject) => {
        const onAbort = () => {
          reject(signal?.reason);
          job.call('abortJob', job.id).catch(() => {});
        };
        signal?.addEventListener('abort', onAbort);
        job.defer(() => signal?.removeEventListener('abort', onAbort));
        task(job).then(resolve, reject);
      });
    } finally {
      for (const cleanup of cleanups) cleanup();
      this.#thread.setKeepAlive(--this.jobCount > 0);
    }
  }

  /** Terminates the worker, which is the only way to release its WebAssembly memory. */
  terminate(
    reason: Error = createError('invalid_option', 'the object has been disposed of'),
  ): void {
    activeWorkers.delete(this);
    this.#channel.close(reason);
    this.#thread.terminate();
  }
}
