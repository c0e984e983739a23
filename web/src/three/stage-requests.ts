// The stage's pending requests: it runs their loads, and reports the results to the core.

import { getErrorMessage } from '../error.js';
import { load } from '../load.js';
import type { Progress, Source } from '../source.js';
import { computeBounds } from './bounds.js';
import type { IdClaim } from './default-ids.js';
import { ModelObject } from './model-object.js';
import type { StageCore } from './stage-core.js';
import type { StageContent } from './stage-item.js';
import type { Outcome, RequestOptions, Settings } from './stage-types.js';

export interface RequestHandlers extends IdClaim {
  /** Starts the work with the `settings` that the core captured. `signal` aborts on completion. */
  onStart(requestId: number, settings: Settings, signal: AbortSignal): void;
  onComplete?(outcome: Outcome): void;
}

interface PendingRequest extends RequestHandlers {
  abortController: AbortController;
  /** The loaded object, until the stage takes ownership of it. */
  content?: StageContent;
  error?: unknown;
}

type ProgressListener = (progress: Progress & { id: string; request: number }) => void;

export class PendingRequests {
  readonly #requestsById = new Map<number, PendingRequest>();
  readonly #core: StageCore;
  readonly #onProgress: ProgressListener;

  constructor(core: StageCore, onProgress: ProgressListener) {
    this.#core = core;
    this.#onProgress = onProgress;
  }

  get size(): number {
    return this.#requestsById.size;
  }

  get claims(): IdClaim[] {
    return [...this.#requestsById.values()];
  }

  /** Returns the requests for the model `id`, or all requests. */
  findRequestIds(id?: string): number[] {
    const matchingEntries = [...this.#requestsById].filter(
      ([, request]) => id === undefined || request.id === id,
    );
    return matchingEntries.map(([requestId]) => requestId);
  }

  hasContent(content: StageContent): boolean {
    return [...this.#requestsById.values()].some((request) => request.content === content);
  }

  getError(requestId: number): unknown {
    return this.#requestsById.get(requestId)?.error;
  }

  addRequest(requestId: number, handlers: RequestHandlers): void {
    this.#requestsById.set(requestId, { ...handlers, abortController: new AbortController() });
  }

  /** A request that comes from a page message is not registered yet, and uses `defaultHandlers`. */
  startRequest(requestId: number, settings: Settings, defaultHandlers: RequestHandlers): void {
    if (!this.#requestsById.has(requestId)) this.addRequest(requestId, defaultHandlers);
    const { onStart, abortController } = this.#getRequest(requestId);
    onStart(requestId, settings, abortController.signal);
  }

  async loadContent(requestId: number, source: Source, options: RequestOptions): Promise<void> {
    const request = this.#getRequest(requestId);
    const { signal } = request.abortController;
    const onProgress = (progress: Progress) =>
      this.#onProgress({ id: request.id, request: requestId, ...progress });
    let object: ModelObject;
    try {
      // The colour is applied later as an override, so that the file's colours can be restored.
      const model = await load(source, { ...options, color: null, signal, onProgress });
      object = await ModelObject.from(model, { signal });
    } catch (error) {
      request.error = error;
      return this.#core.execute((core) => core.fail(requestId, getErrorMessage(error)));
    }
    if (signal.aborted) object.dispose();
    else this.submitContent(requestId, object);
  }

  /** Reports success to the core, which decides whether `content` is added to the stage. */
  submitContent(requestId: number, content: StageContent): void {
    this.#getRequest(requestId).content = content;
    const { min, max } = computeBounds(content);
    const boundsCoordinates = Number.isFinite(min.x) ? [...min, ...max] : [0, 0, 0];
    this.#core.execute((core) => core.succeed(requestId, Float64Array.from(boundsCoordinates)));
  }

  /** Transfers ownership of the request's content to the caller. */
  takeContent(requestId: number): { claim: IdClaim; content: StageContent } {
    const request = this.#getRequest(requestId);
    const content = request.content as StageContent;
    request.content = undefined;
    return { claim: request, content };
  }

  /** Aborts the request's load, and disposes of content that the stage has not taken. */
  completeRequest(requestId: number, outcome: Outcome): void {
    const { abortController, content, onComplete } = this.#getRequest(requestId);
    this.#requestsById.delete(requestId);
    abortController.abort();
    content?.dispose();
    onComplete?.(outcome);
  }

  #getRequest(requestId: number): PendingRequest {
    return this.#requestsById.get(requestId) as PendingRequest;
  }
}
