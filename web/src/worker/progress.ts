// Progress reports to the page.

import type { Progress } from '../source.js';
import type { Chunks } from '../streams.js';
import type { InputStream } from './input.js';
import type { LoadRequest } from './load.js';
import { invokeCallback } from './page.js';

export type ProgressReporter = (progress: Progress, isLast: boolean) => void;

const MIN_REPORT_INTERVAL_MILLISECONDS = 50;

/** The reporter is throttled, but always sends a report for which `isLast` is true. */
export function createProgressReporter({ onProgress }: LoadRequest): ProgressReporter {
  let nextReportTime = 0;
  return (progress, isLast) => {
    if (onProgress === undefined || !(isLast || performance.now() >= nextReportTime)) return;
    nextReportTime = performance.now() + MIN_REPORT_INTERVAL_MILLISECONDS;
    invokeCallback(onProgress, progress).catch(() => {});
  };
}

/** Yields the chunks of a stream, and reports each as it arrives. */
export async function* trackProgress(
  { chunks, size }: InputStream,
  reportProgress: ProgressReporter,
): Chunks {
  let bytesRead = 0;
  for await (const chunk of chunks) {
    bytesRead += chunk.length;
    // A cross-origin response may hide its `Content-Encoding`, in which case `size` is too small.
    reportProgress(
      { done: bytesRead, total: size !== null && bytesRead <= size ? size : null },
      false,
    );
    yield chunk;
  }
  reportProgress({ done: bytesRead, total: bytesRead }, true);
}
