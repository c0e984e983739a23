// Serves the app, the given models, and the external resources that those reference.
// A request path is only used as a map key: no part of it becomes a file system path.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { ModelMount, type ResponseBody } from './model-mount.js';

const APP_DIRECTORY = fileURLToPath(new URL('../app/', import.meta.url));

const APP_CONTENT_TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** Maps URL paths to the app's files. */
async function listAppRoutes(): Promise<Map<string, ResponseBody>> {
  const bodiesByUrlPath = new Map<string, ResponseBody>();
  for (const relativePath of await readdir(APP_DIRECTORY, { recursive: true })) {
    const filePath = join(APP_DIRECTORY, relativePath);
    if (!(await stat(filePath)).isFile()) continue;
    const urlPath = relativePath === 'index.html' ? '' : relativePath.replaceAll(sep, '/');
    bodiesByUrlPath.set(`/${urlPath}`, {
      filePath,
      contentType: APP_CONTENT_TYPES[extname(relativePath)],
    });
  }
  return bodiesByUrlPath;
}

async function sendBody(body: ResponseBody, response: ServerResponse): Promise<void> {
  response.writeHead(200, {
    'content-type': ('contentType' in body && body.contentType) || 'application/octet-stream',
    'content-length': 'bytes' in body ? body.bytes.length : (await stat(body.filePath)).size,
    'cache-control': 'no-store',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  });
  await pipeline('bytes' in body ? [body.bytes] : createReadStream(body.filePath), response);
}

/** Listens on the loopback interface, and returns the URL of the page that opens `modelPaths`. */
export async function startServer(
  modelPaths: string[],
  port: number,
  encoding?: string,
): Promise<URL> {
  for (const modelPath of modelPaths) {
    const stats = await stat(modelPath).catch(() => undefined);
    if (!stats) throw new Error(`${modelPath}: no such file`);
    if (!stats.isFile()) throw new Error(`${modelPath}: not a file`);
  }
  const appRoutes = await listAppRoutes();
  // Other local users, and pages of other origins, cannot guess a random path prefix.
  const mountsByPrefix = new Map(
    modelPaths.map((modelPath) => [
      randomBytes(9).toString('base64url'),
      new ModelMount(modelPath, encoding),
    ]),
  );

  const handleRequest = async ({ method, url = '' }: IncomingMessage, response: ServerResponse) => {
    if (method !== 'GET' && method !== 'HEAD') return void response.writeHead(405).end();
    const urlPath = decodeURIComponent(url.split('?')[0]);
    const [, prefix, ...pathSegments] = urlPath.split('/');
    const body =
      appRoutes.get(urlPath) ??
      (await mountsByPrefix.get(prefix)?.findBody(pathSegments.join('/')));
    if (body) await sendBody(body, response);
    else response.writeHead(404).end();
  };
  const server = createServer((request, response) => {
    handleRequest(request, response).catch(() => {
      if (response.headersSent) response.destroy();
      else response.writeHead(404).end();
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const pageUrl = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  for (const [prefix, { fileName }] of mountsByPrefix) {
    pageUrl.searchParams.append('model', `${prefix}/${encodeURIComponent(fileName)}`);
  }
  if (modelPaths.length === 0) pageUrl.search = 'samples';
  return pageUrl;
}
