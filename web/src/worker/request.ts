// One GET request. The caller's headers are sent only to the origin of its URL.

import { node } from '../node.js';
import { getOrigin } from '../url.js';
import type { Core } from './cores.js';
import { sendNodeRequest } from './node-http.js';
import { getContentCodings, type ResponseHead } from './response.js';

export type HttpResponse = ResponseHead & { body: ReadableStream<Uint8Array> | null };
export type HttpRequest = Omit<RequestInit, 'headers' | 'signal'> & {
  headers: Headers;
  signal: AbortSignal;
};

/** Non-secret headers, and `authorization`, which `fetch` removes on a cross-origin redirect. */
const REDIRECT_SAFE_HEADERS = ['accept', 'accept-language', 'authorization', 'range'];

/**
 * Sends the request without waiting for `corePromise`. For an external resource, no redirect may
 * leave the origin of `modelUrl`.
 */
export async function sendRequest(
  corePromise: Promise<Core>,
  requestedUrl: URL,
  requestInit: RequestInit & { signal: AbortSignal },
  modelUrl?: URL,
): Promise<HttpResponse> {
  const [url, headers] = [new URL(requestedUrl), new Headers(requestInit.headers)];
  // `fetch` rejects a URL that has credentials.
  if (url.username || url.password) {
    const credentials = decodeToLatin1(`${url.username}:${url.password}`);
    if (!headers.has('authorization')) headers.set('authorization', `Basic ${btoa(credentials)}`);
    url.username = url.password = '';
  }
  const request = { ...requestInit, headers };
  if (node && /^https?:$/.test(url.protocol)) {
    return sendNodeRequest(corePromise, url, request, modelUrl);
  }
  const response = await (modelUrl ? fetchWithinOrigin : fetchWithHeaders)(url, request);
  if (response.ok) checkBodyIsDecoded(await corePromise, response.headers);
  return response;
}

const decodeToLatin1 = (text: string): string =>
  text.replace(/%([\da-f]{2})/gi, (_, hexDigits) =>
    String.fromCharCode(Number.parseInt(hexDigits, 16)),
  );

/** Chromium decodes nothing if `Content-Encoding` also has an entry such as `identity`. */
function checkBodyIsDecoded(core: Core, headers: Headers): void {
  const codingTokens = headers.get('content-encoding')?.match(/[^,\s]+/g) ?? [];
  const codingCount = getContentCodings(core, headers).length;
  if (codingCount > 0 && codingCount < codingTokens.length) {
    throw new Error(`unsupported Content-Encoding "${codingTokens.join(', ')}"`);
  }
}

/** Follows same-origin redirects if `url` has the page's origin, and otherwise none. */
function fetchWithinOrigin(url: URL, request: HttpRequest): Promise<Response> {
  const isPageOrigin = getOrigin(url) === globalThis.origin;
  return fetch(url, {
    ...request,
    ...(isPageOrigin ? { mode: 'same-origin' } : { redirect: 'error' }),
  });
}

/** A browser forwards custom headers to any origin, and hides the target of a manual redirect. */
async function fetchWithHeaders(url: URL, request: HttpRequest): Promise<Response> {
  const headerEntries = [...request.headers];
  const safeHeaders = headerEntries.filter(([name]) => REDIRECT_SAFE_HEADERS.includes(name));
  const isConfined = request.redirect === 'error' || request.mode === 'same-origin';
  if (isConfined || safeHeaders.length === headerEntries.length) return fetch(url, request);

  const directResponse = await fetch(url, { ...request, redirect: 'manual' });
  if (directResponse.type !== 'opaqueredirect') return directResponse;
  if (getOrigin(url) === globalThis.origin) {
    const sameOriginResponse = await fetchWithinOrigin(url, request).catch(() => undefined);
    if (sameOriginResponse) return sameOriginResponse;
  }
  const anonymousResponse = await fetch(url, { ...request, headers: safeHeaders });
  if (!anonymousResponse.redirected) {
    throw new Error(
      'the server redirects only a request that has `request.headers`, and a browser cannot ' +
        'follow that redirect without sending them to its target; load the final URL instead',
    );
  }
  if (getOrigin(new URL(anonymousResponse.url)) !== getOrigin(url)) return anonymousResponse;
  await anonymousResponse.body?.cancel();
  return fetch(anonymousResponse.url, { ...request, redirect: 'error' });
}
