// GET over Node's own HTTP client. Its `fetch` reports a connection reset and a truncated gzip
// stream as the end of the body, and forwards custom headers to other origins.

import type { IncomingMessage } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { getErrorMessage } from '../error.js';
import { parseUrl } from '../url.js';
import type { Core } from './cores.js';
import type { HttpRequest, HttpResponse } from './request.js';
import { getContentCodings } from './response.js';

const DEFAULT_HEADERS = { accept: '*/*', 'accept-encoding': 'gzip, br', 'user-agent': 'node' };
const UNCACHED_MODES = ['no-store', 'no-cache', 'reload'];

/** `getConnectionError` is valid once `message` has ended. */
type Exchange = { message: IncomingMessage; getConnectionError(): Error | undefined };

/** See `sendRequest`. */
export async function sendNodeRequest(
  corePromise: Promise<Core>,
  initialUrl: URL,
  request: HttpRequest,
  modelUrl?: URL,
): Promise<HttpResponse> {
  const cacheHeaders = UNCACHED_MODES.includes(request.cache ?? '') && {
    'cache-control': 'no-cache',
  };
  let [url, callerHeaders] = [initialUrl, Object.fromEntries(request.headers)];
  for (let redirectCount = 0; ; redirectCount++) {
    const headers = { ...DEFAULT_HEADERS, ...cacheHeaders, ...callerHeaders };
    const exchange = await openExchange(url, headers, request.signal);
    const core = await corePromise;
    const { statusCode = 0, headers: responseHeaders } = exchange.message;
    if (!core.isRedirect(statusCode) || !responseHeaders.location) {
      return createResponse(core, url, exchange);
    }
    exchange.message.destroy();
    if (request.redirect === 'error') throw createDownloadError('unexpected redirect');
    // Node reads header bytes as Latin-1, and servers write paths in UTF-8.
    const location = Buffer.from(responseHeaders.location, 'latin1').toString();
    const redirectUrl = parseUrl(location, url);
    if (!redirectUrl) throw createDownloadError('the `Location` of a redirect is not a valid URL');
    core.checkRedirect(url.href, redirectUrl.href, redirectCount);
    if (modelUrl) core.checkResourceUrl(modelUrl.href, redirectUrl.href);
    if (redirectUrl.origin !== url.origin) {
      callerHeaders = callerHeaders.range ? { range: callerHeaders.range } : {};
    }
    url = redirectUrl;
  }
}

const createDownloadError = (cause: string): Error => new Error(`the download failed: ${cause}`);

function openExchange(
  url: URL,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<Exchange> {
  const httpModule = process.getBuiltinModule(
    url.protocol === 'https:' ? 'node:https' : 'node:http',
  );
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const clientRequest = httpModule.get(url, { headers });
    // The `signal` option destroys with an error, which is uncaught once the socket is in the pool.
    const onAbort = () => clientRequest.destroy();
    signal.addEventListener('abort', onAbort);
    clientRequest.on('close', () => signal.removeEventListener('abort', onAbort));

    let hasResponse = false;
    let connectionError: Error | undefined;
    clientRequest.on('error', (error: NodeJS.ErrnoException) => {
      // The server may close a kept-alive connection while a request is in transit.
      const isStaleConnection =
        clientRequest.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
      if (hasResponse) connectionError = error;
      else if (isStaleConnection) resolve(openExchange(url, headers, signal));
      else reject(createDownloadError(error.message || String(error.code)));
    });
    clientRequest.on('response', (message) => {
      hasResponse = true;
      const { socket, headers } = message;
      const isCloseDelimited = !headers['content-length'] && !headers['transfer-encoding'];
      if (isCloseDelimited && !message.complete) {
        // libuv reports a reset that arrives together with data as the end of the stream. After a
        // reset, unlike after a FIN, the socket has no peer.
        socket.prependOnceListener('end', () => {
          if (!socket.remoteAddress) connectionError = new Error('ECONNRESET');
        });
      }
      // Node itself fails a body that is shorter than its `Content-Length`, or lacks its last chunk.
      resolve({
        message,
        getConnectionError: () => (isCloseDelimited ? connectionError : undefined),
      });
    });
  });
}

function createResponse(
  core: Core,
  url: URL,
  { message, getConnectionError }: Exchange,
): HttpResponse {
  const { statusCode: status = 0, statusMessage: statusText = '' } = message;
  const headers = new Headers();
  for (const [name, value] of Object.entries(message.headers)) headers.set(name, String(value));
  const responseHead = { status, statusText, headers, url: url.href };
  if (status >= 300) {
    // This body is not read, and draining it frees the connection for the next request.
    message.resume();
    return { ...responseHead, body: null };
  }
  const chunks = decodeBody(core, message, headers)[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      try {
        const { done, value } = await chunks.next();
        if (!done) return controller.enqueue(value);
        const error = getConnectionError();
        if (error) throw error;
        controller.close();
      } catch (error) {
        throw createDownloadError(`the body is truncated or damaged (${getErrorMessage(error)})`);
      }
    },
    cancel: () => void message.destroy(),
  });
  return { ...responseHead, body };
}

function decodeBody(core: Core, message: IncomingMessage, headers: Headers): Readable {
  const zlib = process.getBuiltinModule('node:zlib');
  const { pipeline } = process.getBuiltinModule('node:stream');
  const decoderFactories: Record<string, () => Transform> = {
    gzip: zlib.createGunzip,
    deflate: zlib.createInflate,
    br: zlib.createBrotliDecompress,
    zstd: zlib.createZstdDecompress,
  };
  // Node has zstd only from version 22.15.
  const supportedCodings = Object.keys(decoderFactories).filter(
    (coding) => decoderFactories[coding],
  );
  // The callback is empty because an error destroys the decoder, and so propagates to its reader.
  const addDecoder = (encodedStream: Readable, coding: string) =>
    pipeline(encodedStream, decoderFactories[coding](), () => {});
  return getContentCodings(core, headers, supportedCodings).reduceRight(addDecoder, message);
}
