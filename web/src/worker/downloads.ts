// The downloads of one model and its external resources. This file runs the timers; the core's
// `DownloadBudget` holds the limits.

import { createError, isCoreError } from '../error.js';
import type { Input } from '../input.js';
import type { Chunks } from '../streams.js';
import { getOrigin } from '../url.js';
import type { DownloadBudget } from '../wasm/obj.js';
import type { Core } from './cores.js';
import type { JobScope } from './jobs.js';
import { getActivityCount, recordActivity } from './origin-activity.js';
import { sendRequest } from './request.js';
import { checkStatus, getContentLength, type ResponseHead } from './response.js';

type ChunkReader = (stream: ReadableStream<Uint8Array>, scope: JobScope) => Chunks;

export interface Download {
  responseHead: ResponseHead;
  /** Reads the body with `chunkReader`, and applies the limits to it. */
  readBody(chunkReader: ChunkReader): Chunks;
}

/** Idle time is counted in timer ticks, since a clock would also count this thread's own work. */
const TICKS_PER_IDLE_TIMEOUT = 30;
const MAX_TICK_MILLISECONDS = 1000;

export class DownloadSession {
  readonly #corePromise: Promise<Core>;
  readonly #input: Input;
  readonly #scope: JobScope;
  readonly #startTime = performance.now();
  readonly #abortControllers = new Set<AbortController>();
  /** Created by the first download. */
  #budget?: DownloadBudget;

  constructor(corePromise: Promise<Core>, input: Input, scope: JobScope) {
    this.#corePromise = corePromise;
    this.#input = input;
    this.#scope = scope;
    scope.signal.addEventListener('abort', () => {
      for (const abortController of this.#abortControllers)
        abortController.abort(scope.signal.reason);
    });
  }

  /**
   * Requests `url`, and throws unless the status is a success. `modelUrl` is given for an external
   * resource. An unfinished download is aborted when its job ends.
   */
  async startDownload(url: URL, request?: RequestInit, modelUrl?: URL): Promise<Download> {
    this.#budget?.checkIdleTimeouts();
    this.#scope.signal.throwIfAborted();
    const [abortController, origin] = [new AbortController(), getOrigin(url)];
    this.#abortControllers.add(abortController);
    // The request is sent first, so that its latency overlaps with compiling the core.
    const requestInit = { ...request, signal: abortController.signal };
    const responsePromise = sendRequest(this.#corePromise, url, requestInit, modelUrl);
    responsePromise.catch(() => {});
    const core = await this.#corePromise;
    this.#budget ??= new core.DownloadBudget(this.#input.limits ?? {});
    const budget = this.#budget;

    const response = await this.#waitWithTimeout(responsePromise, budget, abortController, origin);
    recordActivity(origin);
    checkStatus(core, response, new Headers(request?.headers).has('range'));
    budget.recordContentLength(getContentLength(response.headers));
    this.checkLimits();
    return {
      responseHead: response,
      readBody: (chunkReader) => {
        const chunks = chunkReader(response.body ?? new Blob().stream(), this.#scope);
        return this.#applyLimits(chunks, budget, abortController, origin);
      },
    };
  }

  /** Throws if the size or time limit is exceeded, by the model or by any external resource. */
  checkLimits(): void {
    try {
      this.#budget?.checkLimits(performance.now() - this.#startTime);
    } catch (error) {
      throw isCoreError(error) ? createError(error.kind, error.message, this.#input.name) : error;
    }
  }

  async *#applyLimits(
    chunks: Chunks,
    budget: DownloadBudget,
    abortController: AbortController,
    origin: string,
  ): Chunks {
    for (;;) {
      const { done, value } = await this.#waitWithTimeout(chunks.next(), budget, abortController);
      if (done) return;
      budget.consume(value.length);
      this.checkLimits();
      recordActivity(origin);
      yield value;
    }
  }

  /** A browser queues a request behind others to `origin`, so their activity resets the timeout. */
  #waitWithTimeout<T>(
    operation: Promise<T>,
    budget: DownloadBudget,
    abortController: AbortController,
    origin?: string,
  ): Promise<T> {
    const { idleTimeout } = budget;
    const tickMilliseconds = Math.min(idleTimeout / TICKS_PER_IDLE_TIMEOUT, MAX_TICK_MILLISECONDS);
    const getOriginActivityCount = () => origin && getActivityCount(origin);
    return new Promise((resolve, reject) => {
      let [idleMilliseconds, lastActivityCount] = [0, getOriginActivityCount()];
      const tickTimer = setInterval(() => {
        idleMilliseconds =
          getOriginActivityCount() === lastActivityCount ? idleMilliseconds + tickMilliseconds : 0;
        lastActivityCount = getOriginActivityCount();
        try {
          this.checkLimits();
          if (idleMilliseconds >= idleTimeout) budget.throwIdleTimeout();
        } catch (error) {
          clearInterval(tickTimer);
          reject(error);
          abortController.abort();
        }
      }, tickMilliseconds);
      operation.finally(() => clearInterval(tickTimer)).then(resolve, reject);
    });
  }
}
