// Wrappers around the platform's `URL`.

import { node } from './node.js';

/** Unlike `url.origin`, this is not `null` for an application's scheme, such as `tauri:`. */
export const getOrigin = (url: URL): string => `${url.protocol}//${url.host}`;

/** A single letter is a Windows drive, not a scheme. */
export const hasScheme = (url: string): boolean => /^[a-z][a-z\d+.-]+:/i.test(url);

/** Returns `undefined` if `url` is invalid. `URL.parse` needs newer browsers. */
export function parseUrl(url: string | URL, base: string | URL | undefined): URL | undefined {
  try {
    return new URL(url, base);
  } catch {
    return undefined;
  }
}

/** Resolves `url` against the document, or in Node as a path. Returns `undefined` if it is invalid. */
export function resolveUrl(url: string | URL): string | undefined {
  if (node && !hasScheme(String(url))) return node.url.pathToFileURL(String(url)).href;
  return parseUrl(url, globalThis.document?.baseURI ?? globalThis.location?.href)?.href;
}
