// The files that the server exposes for one model: the model and the resources that it references.

import { basename, posix, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { load } from '../load.js';

/** Only the app's files have a `contentType`, so a browser never executes a user's file. */
export type ResponseBody = { filePath: string; contentType?: string } | { bytes: Uint8Array };

export class ModelMount {
  readonly fileName: string;
  readonly #filePath: string;
  readonly #encoding: string | undefined;
  #resourcesPromise: Promise<Map<string, Uint8Array>> | undefined;

  constructor(filePath: string, encoding: string | undefined) {
    this.#encoding = encoding;
    this.#filePath = resolve(filePath);
    this.fileName = basename(filePath);
  }

  /** `path` is relative to the model's directory. */
  async findBody(path: string): Promise<ResponseBody | undefined> {
    if (path === this.fileName) {
      // The page has been reloaded, and the files may have changed.
      this.#resourcesPromise = undefined;
      return { filePath: this.#filePath };
    }
    this.#resourcesPromise ??= this.#collectResources();
    const bytes = (await this.#resourcesPromise).get(path);
    return bytes && { bytes };
  }

  /** Loads the model in this process too, because only the core can resolve its references. */
  async #collectResources(): Promise<Map<string, Uint8Array>> {
    const bytesByPath = new Map<string, Uint8Array>();
    const recordResource = (path: string, bytes: Uint8Array) => {
      bytesByPath.set(posix.normalize(path), bytes);
      // A page cannot open an absolute path or search by name, and then requests the base name.
      if (!bytesByPath.has(basename(path))) bytesByPath.set(basename(path), bytes);
    };
    const options = { onSideFile: recordResource, encoding: this.#encoding };
    // The page gets the same error, and reports it.
    await load(pathToFileURL(this.#filePath), options).catch(() => {});
    return bytesByPath;
  }
}
