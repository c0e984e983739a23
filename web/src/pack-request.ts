// Converts the sources of a pack to a message from which a worker can load them.

import { createInput } from './input.js';
import {
  type FileMap,
  type Files,
  getDirectory,
  getSourceName,
  isUrlSource,
  type Source,
  toFileMap,
} from './source.js';
import { resolveUrl } from './url.js';
import type { WardrobeOptions, WardrobeSource } from './wardrobe-types.js';
import type { FileRole } from './wasm/full.js';
import type { PackInput, PackRequest } from './worker/pack.js';
import type { Job } from './worker-client.js';

/** wasm-bindgen's glue does not check that a string argument is one, and would corrupt memory. */
export const toOptionalString = (value: unknown): string | undefined =>
  value === undefined || value === null ? undefined : String(value);

/** A source that occurs more than once is loaded once, and gets all its roles. */
export function createPackRequest(
  job: Job,
  sources: [role: FileRole, source: WardrobeSource][],
  options: WardrobeOptions,
): PackRequest {
  const inputOptions = { ...options, files: toFileMap(options.files) };
  const inputsBySourceKey = new Map<unknown, PackInput>();
  const urlsByUnnamedInput = new Map<PackInput, string>();
  for (const [role, packSource] of sources) {
    const { source, name, files } = normalizeSource(packSource);
    const sourceKey = files ?? (isUrlSource(source) ? (resolveUrl(source) ?? source) : source);
    const existingInput = inputsBySourceKey.get(sourceKey);
    if (existingInput) {
      existingInput.roles.push(role);
    } else if (files) {
      const directory = findRootDirectory(toFileMap(files) as FileMap, toOptionalString(name));
      const input = createInput(job, source, '', { ...inputOptions, files: directory.files });
      inputsBySourceKey.set(sourceKey, {
        roles: [role],
        name: directory.name,
        input,
        isDirectory: true,
      });
    } else {
      const fileName = getSourceName(source, name, inputOptions.files);
      const input = createInput(job, source, fileName, inputOptions);
      const packInput = { roles: [role], name: fileName, input };
      inputsBySourceKey.set(sourceKey, packInput);
      if (name === undefined && 'url' in input.body)
        urlsByUnnamedInput.set(packInput, input.body.url);
    }
  }
  prependRelativeDirectories(urlsByUnnamedInput);
  return {
    inputs: [...inputsBySourceKey.values()],
    names: toOptionalString(options.names),
    fileNames: toOptionalString(options.fileNames),
  };
}

/** A directory has `files`. Its `source` is an empty placeholder, which is never read. */
function normalizeSource(source: WardrobeSource): { source: Source; name?: string; files?: Files } {
  if ('source' in Object(source)) return source as { source: Source; name: string };
  if (!('files' in Object(source))) return { source: source as Source };
  return { ...(source as { files: Files; name?: string }), source: new Blob() };
}

/** Paths from a drop or a directory picker start with the name of the directory itself. */
function findRootDirectory(files: FileMap, name?: string): { files: FileMap; name: string } {
  const paths = [...files.keys()];
  const rootPrefix = /^[^/]+\//.exec(paths[0] ?? '')?.[0];
  if (name !== undefined || !rootPrefix || !paths.every((path) => path.startsWith(rootPrefix))) {
    return { files, name: name ?? '' };
  }
  const relativeEntries = Array.from(
    files,
    ([path, file]) => [path.slice(rootPrefix.length), file] as const,
  );
  return { files: new Map(relativeEntries), name: rootPrefix.slice(0, -1) };
}

/**
 * Extends each name to a path relative to the deepest directory that contains all the URLs.
 * The core identifies files by name, and needs these paths to resolve a manifest's references.
 */
function prependRelativeDirectories(urlsByInput: Map<PackInput, string>): void {
  const inputDirectories = Array.from(urlsByInput).flatMap(([input, url]) => {
    // Only the path is used, since the other components may hold secrets.
    const { pathname } = new URL(url);
    // `data:` and `blob:` URLs have no hierarchical path.
    return pathname.startsWith('/') ? [{ input, path: decodePath(getDirectory(pathname)) }] : [];
  });
  let commonDirectory = inputDirectories[0]?.path ?? '';
  for (const { path } of inputDirectories) {
    while (!path.startsWith(commonDirectory))
      commonDirectory = getDirectory(commonDirectory.slice(0, -1));
  }
  for (const { input, path } of inputDirectories)
    input.name = path.slice(commonDirectory.length) + input.name;
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
