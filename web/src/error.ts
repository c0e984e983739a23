// The package's error class, and conversions from the values that the core or the platform throws.

import type { ErrorData, ErrorKind } from './wasm/obj.js';

export type { ErrorData, ErrorKind };

/** The package's error. Its message names the file, the line and the likely cause, where known. */
export class MeshwrightError extends Error {
  override name = 'MeshwrightError';
  readonly kind: ErrorKind;
  readonly file: string | null;
  readonly line: number | null;
  /** The start of that line. */
  readonly excerpt: string | null;

  constructor({ kind, message, file = null, line = null, excerpt = null }: ErrorData) {
    super(message);
    this.kind = kind;
    this.file = file;
    this.line = line;
    this.excerpt = excerpt;
  }
}

export function createError(kind: ErrorKind, message: string, file?: string): MeshwrightError {
  return new MeshwrightError({ kind, file, message: file ? `${file}: ${message}` : message });
}

/** The core throws a plain object for an error after which its instance is still usable. */
export function isCoreError(error: unknown): error is ErrorData {
  return !(error instanceof Error) && 'resourceError' in Object(error);
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error || isCoreError(error) ? error.message : String(error);
}

export function toErrorData(error: unknown): ErrorData {
  if (isCoreError(error)) return error;
  if (error instanceof MeshwrightError) return { ...error, message: error.message };
  // A panic throws its message, so a trap is a failed allocation.
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) {
    return { kind: 'too_large', message: 'there is not enough memory for this model' };
  }
  return { kind: 'internal', message: getErrorMessage(error) };
}

/** Runs `operation`, which calls the core, and rethrows any failure as a `MeshwrightError`. */
export function callCore<T>(operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw new MeshwrightError(toErrorData(error));
  }
}
