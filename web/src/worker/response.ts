// Passes the status and headers of an HTTP response to the core's download policy.

import { getErrorMessage } from '../error.js';
import type { Core } from './cores.js';

export type ResponseHead = Pick<Response, 'status' | 'statusText' | 'headers' | 'url'>;

/** The content codings that every supported browser decodes, or else does not request. */
const FETCH_CODINGS = ['gzip', 'deflate', 'br', 'zstd'];

/** Throws unless the body is the whole file, or the range that was requested. */
export function checkStatus(
  core: Core,
  responseHead: ResponseHead,
  isRangeRequested = false,
): void {
  const { status, statusText, headers, url } = responseHead;
  // The handler of an application's URL scheme may report no status.
  if (status === 0 && /^(?!https?:)./.test(url)) return;
  core.checkStatus(status, statusText, headers.get('content-range'), isRangeRequested);
}

/** The body's codings, in order of application. Throws for one not in `supportedCodings`. */
export function getContentCodings(
  core: Core,
  headers: Headers,
  supportedCodings = FETCH_CODINGS,
): string[] {
  return core.parseContentCodings(headers.get('content-encoding') ?? '', supportedCodings);
}

/** Returns `Content-Length`, or 0 if the header is absent or invalid. */
export const getContentLength = (headers: Headers): number =>
  Number(headers.get('content-length')) || 0;

/** The size of the decoded body, or `null` if it is unknown. */
export function getBodySize(core: Core, headers: Headers): number | null {
  return getContentCodings(core, headers).length > 0 ? null : getContentLength(headers) || null;
}

/** `fetch` throws the same `TypeError` for every network failure, and only Node adds a cause. */
export function describeReadError(error: unknown): string {
  if (!(error instanceof TypeError)) return getErrorMessage(error);
  const cause = error.cause
    ? getErrorMessage(error.cause)
    : 'the server cannot be reached, closed the connection, or does not allow this page to read ' +
      'the response (CORS)';
  return `the download failed: ${cause}`;
}
