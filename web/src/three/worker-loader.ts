// The base class that implements three.js's `Loader` interface with the package's workers.

import { Loader } from 'three';
import type { LoadOptions, ReadOptions } from '../load.js';
import { type Bytes, type Progress, type Source, toUint8Array } from '../source.js';

type LoaderOptions = ReadOptions & Pick<LoadOptions, 'limits'>;

export const toByteArray = (content: string | Bytes): Uint8Array =>
  typeof content === 'string' ? new TextEncoder().encode(content) : toUint8Array(content);

export abstract class WorkerLoader<T> extends Loader<T> {
  #options: LoaderOptions = {};
  #abortController = new AbortController();

  /** Sets the placement, colour, normals, encoding and limits of subsequent loads. */
  setOptions(options: LoaderOptions): this {
    this.#options = options;
    return this;
  }

  override load(
    url: string,
    onLoad?: (loadedAsset: T) => void,
    onProgress?: (event: ProgressEvent) => void,
    onError?: (error: unknown) => void,
  ): void {
    const { manager } = this;
    const resolvedUrl = manager.resolveURL(this.path + url);
    const reportProgress = ({ done, total }: Progress) => {
      const eventFields = { lengthComputable: total !== null, loaded: done, total: total ?? 0 };
      // Node has no `ProgressEvent`.
      onProgress?.(Object.assign(new Event('progress'), eventFields) as ProgressEvent);
    };
    const managerSignal = (manager as { abortController?: AbortController }).abortController
      ?.signal;
    // This is `AbortSignal.any`, which requires Safari 17.4.
    const loadController = new AbortController();
    for (const signal of [this.#abortController.signal, managerSignal]) {
      const forwardAbort = () => loadController.abort(signal?.reason);
      if (signal?.aborted) forwardAbort();
      signal?.addEventListener('abort', forwardAbort, { signal: loadController.signal });
    }
    const options = {
      ...this.getOptions(),
      signal: loadController.signal,
      onProgress: reportProgress,
    };
    manager.itemStart(resolvedUrl);
    this.loadSource(resolvedUrl, options)
      .then(onLoad)
      .catch((error) => {
        (onError ?? console.error)(error);
        manager.itemError(resolvedUrl);
      })
      .finally(() => {
        // This removes the `forwardAbort` listeners.
        loadController.abort();
        manager.itemEnd(resolvedUrl);
      });
  }

  /** Aborts all loads in progress. */
  override abort(): this {
    this.#abortController.abort();
    this.#abortController = new AbortController();
    return this;
  }

  /** Parses a file's text or bytes in a worker. External resources are relative to `path`. */
  parseAsync(content: string | Bytes, path = ''): Promise<T> {
    const options = this.getParseOptions(content);
    const baseUrl = options.base ?? (path || undefined);
    return this.loadSource(toByteArray(content), { ...options, base: baseUrl });
  }

  protected getOptions(): LoadOptions {
    const credentials = this.withCredentials ? 'include' : 'same-origin';
    const request = { headers: this.requestHeader, credentials } as const;
    return { ...this.#options, base: this.resourcePath || undefined, request };
  }

  /** A string is already decoded, so `encoding` then applies only to its material libraries. */
  protected getParseOptions(content: string | Bytes): LoadOptions {
    const options = this.getOptions();
    if (typeof content !== 'string') return options;
    return { ...options, encoding: null, libraryEncoding: options.encoding };
  }

  protected abstract loadSource(source: Source, options: LoadOptions): Promise<T>;
}
