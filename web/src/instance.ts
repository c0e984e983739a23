// This thread's single instance of a WebAssembly build.

type MemoryExport = { memory: WebAssembly.Memory };
/** A module that wasm-bindgen has generated. */
type Bindings = { default(options: { module_or_path: WebAssembly.Module }): Promise<MemoryExport> };
export type CoreExports<BuildBindings> = BuildBindings & MemoryExport;

const instanceMemories: WebAssembly.Memory[] = [];

export class CoreInstance<BuildBindings extends Bindings> {
  /** Undefined until `start` has resolved. */
  exports?: CoreExports<BuildBindings>;
  readonly #bindings: BuildBindings;
  readonly #getModule: () => Promise<WebAssembly.Module>;
  #startPromise?: Promise<CoreExports<BuildBindings>>;

  constructor(bindings: BuildBindings, getModule: () => Promise<WebAssembly.Module>) {
    this.#bindings = bindings;
    this.#getModule = getModule;
  }

  /** Instantiates the build once. After a failure, the next call retries. */
  start(): Promise<CoreExports<BuildBindings>> {
    this.#startPromise ??= this.#instantiateModule().catch((error) => {
      this.#startPromise = undefined;
      throw error;
    });
    return this.#startPromise;
  }

  async #instantiateModule(): Promise<CoreExports<BuildBindings>> {
    const { memory } = await this.#bindings.default({ module_or_path: await this.#getModule() });
    instanceMemories.push(memory);
    this.exports = { ...this.#bindings, memory };
    return this.exports;
  }
}

/** The total memory size of this thread's instances. */
export function getMemoryBytes(): number {
  return instanceMemories.reduce((totalBytes, memory) => totalBytes + memory.buffer.byteLength, 0);
}
