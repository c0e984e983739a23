// Default ids for stage requests that specify none. They depend on JavaScript object identity.

import { isUrlSource, type Source } from '../source.js';
import { resolveUrl } from '../url.js';

/** An id that is in use. `sourceKey` is absent if the caller chose the id. */
export interface IdClaim {
  id: string;
  sourceKey?: unknown;
}

/** Returns a key that is equal for two loads of one file: its URL, else `name`, else its identity. */
export function getSourceKey(source: Source, name: string | undefined): unknown {
  if (isUrlSource(source)) return resolveUrl(source) ?? String(source);
  if (source instanceof Response && source.url) return source.url;
  return name === undefined ? getObjectKey(source) : `name ${name}`;
}

const objectKeys = new WeakMap<object, symbol>();

/** Using `source` itself as the key would retain the file's bytes while the model is on the stage. */
function getObjectKey(source: object): symbol {
  const key = objectKeys.get(source) ?? Symbol();
  if (source === Object(source)) objectKeys.set(source, key);
  return key;
}

/**
 * Returns the id that `sourceKey` already has, or else the first unused one of `name`, `name (2)`
 * and so on. A repeated id replaces its model, so two sources must never share one.
 */
export function chooseDefaultId(name: string, sourceKey: unknown, claims: IdClaim[]): string {
  const claimsOfOtherSources = claims.filter((claim) => claim.sourceKey !== sourceKey);
  const usedIds = new Set(claimsOfOtherSources.map((claim) => claim.id));
  const existingClaim = claims.find(
    (claim) => claim.sourceKey === sourceKey && !usedIds.has(claim.id),
  );
  let id = existingClaim?.id ?? name;
  for (let suffix = 2; usedIds.has(id); suffix++) id = `${name} (${suffix})`;
  return id;
}

/** Parses a `LoadObjModel` argument that has a URL and no id. The core reports invalid ones. */
export function parseUnnamedLoad(json: string): { url: string } | undefined {
  try {
    const { url, id } = JSON.parse(json);
    return (id ?? '') === '' ? { url: url.trim() } : undefined;
  } catch {
    return undefined;
  }
}
