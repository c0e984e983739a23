// Node's built-in modules, loaded without an `import`, which would fail in a browser bundler.

const getBuiltinModule = (globalThis.process as Partial<NodeJS.Process> | undefined)
  ?.getBuiltinModule;

/** Undefined in a browser, and in Electron's renderer processes, which have Web Workers. */
export const node =
  getBuiltinModule && !('Worker' in globalThis)
    ? {
        fs: getBuiltinModule('node:fs'),
        path: getBuiltinModule('node:path'),
        url: getBuiltinModule('node:url'),
        threads: getBuiltinModule('node:worker_threads'),
      }
    : undefined;
