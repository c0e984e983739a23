// External resources on disk, in Node. The core decides which paths may be read or listed.

import { node } from '../node.js';
import type { Core } from './cores.js';
import type { ResourceResult, ResourceSource } from './resources.js';

/** The files below the directory of the `file:` URL `modelUrl`. */
export function openDirectory(core: Core, modelUrl: string): ResourceSource {
  if (!node) return { read: async () => 'missing' };
  const { path, url } = node;
  const { readdir, readFile, realpath, stat } = node.fs.promises;
  const getRootDirectory = () => realpath(url.fileURLToPath(new URL('.', modelUrl)));

  /** The entry of `directory` that matches `name` case-insensitively. */
  async function findEntry(directory: string, name: string): Promise<string | undefined> {
    const pathIndex = new core.PathIndex(await readdir(directory).catch(() => []));
    const entryName = pathIndex.findPath('', name);
    pathIndex.free();
    return entryName;
  }

  async function readResource(requestedPath: string): Promise<ResourceResult> {
    const rootDirectory = await getRootDirectory();
    const getRelativeComponents = (filePath: string) =>
      path.relative(rootDirectory, filePath).split(path.sep);
    const pathComponents = getRelativeComponents(path.resolve(rootDirectory, requestedPath));
    core.checkConfinement(pathComponents.join('/'));
    let filePath = rootDirectory;
    for (const component of pathComponents) {
      const entryName = await findEntry(filePath, component);
      if (entryName === undefined) return 'missing';
      filePath = await realpath(path.join(filePath, entryName));
      core.checkConfinement(getRelativeComponents(filePath).join('/'));
    }
    return (await stat(filePath)).isFile() ? readFile(filePath) : 'missing';
  }

  async function listPaths(): Promise<string[]> {
    const directoryWalk = new core.DirectoryWalk(await getRootDirectory());
    for (
      let directory = directoryWalk.nextDirectory();
      directory;
      directory = directoryWalk.nextDirectory()
    ) {
      for (const entry of await readdir(directory, { withFileTypes: true }).catch(() => [])) {
        directoryWalk.addEntry(
          entry.name,
          entry.isDirectory() ? path.join(directory, entry.name) : null,
        );
      }
    }
    return directoryWalk.intoPaths();
  }

  return { read: readResource, listing: { modelDirectory: '', listPaths } };
}
