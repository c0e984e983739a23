// Readers for the field types in crates/meshwright-wasm/src/model/fields.rs. The readers of whole
// records, in wasm/layout.ts, are generated and call these.

import type * as schema from './model.js';
import type { SerializedModel } from './serialized-model.js';
import { ArrayLocation } from './wasm/layout.js';
import type { ExtensionDescription, SlotTexture, TextureDescription } from './wasm/obj.js';

/** A read cursor over the serialized records of a model. */
export class MetadataReader {
  readonly model: SerializedModel;
  numberIndex = 0;
  stringIndex = 0;

  constructor(model: SerializedModel) {
    this.model = model;
  }
}

interface TypedArrayClass<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
}

/** A view of the array at `index`, which is `null` for an empty array. */
export function getArray<T>(
  { slabs, arrayLocations }: SerializedModel,
  ArrayClass: TypedArrayClass<T>,
  index: number | null,
): T {
  if (index === null) return new ArrayClass(new ArrayBuffer(0), 0, 0);
  const recordOffset = index * ArrayLocation.stride;
  return new ArrayClass(
    slabs[arrayLocations[recordOffset + ArrayLocation.slab]],
    arrayLocations[recordOffset + ArrayLocation.offset],
    arrayLocations[recordOffset + ArrayLocation.size] / ArrayClass.BYTES_PER_ELEMENT,
  );
}

export const readScalar = (reader: MetadataReader): number =>
  reader.model.metadata[reader.numberIndex++];

/** JavaScript engines store a small integer inline, but allocate for a double. */
export const readCount = (reader: MetadataReader): number => readScalar(reader) | 0;

export const readFlag = (reader: MetadataReader): boolean => readCount(reader) > 0;

export function readIndex(reader: MetadataReader): number | null {
  const index = readCount(reader);
  return index < 0 ? null : index;
}

export function readVec3(reader: MetadataReader): schema.Vec3 {
  return [readScalar(reader), readScalar(reader), readScalar(reader)];
}

export function readVec4(reader: MetadataReader): schema.Vec4 {
  return [readScalar(reader), readScalar(reader), readScalar(reader), readScalar(reader)];
}

export const readTranslation = (reader: MetadataReader): schema.Vec3 =>
  readFlag(reader) ? readVec3(reader) : [0, 0, 0];

export const readRotation = (reader: MetadataReader): schema.Vec4 =>
  readFlag(reader) ? readVec4(reader) : [0, 0, 0, 1];

export const readScale = (reader: MetadataReader): schema.Vec3 =>
  readFlag(reader) ? readVec3(reader) : [1, 1, 1];

export function readText(reader: MetadataReader): string {
  const startIndex = reader.stringIndex;
  reader.stringIndex += readCount(reader);
  return reader.model.strings.slice(startIndex, reader.stringIndex);
}

export function readExtras(reader: MetadataReader): schema.Extras {
  const json = readText(reader);
  return json ? JSON.parse(json) : null;
}

export function readTextures(reader: MetadataReader): schema.Material['textures'] {
  const textures: schema.Material['textures'] = {};
  for (const [slot, texture] of readJsonList<SlotTexture>(reader)) {
    textures[slot] = toTexture(texture);
  }
  return textures;
}

export function readExtensions(reader: MetadataReader): schema.Material['extensions'] {
  const extensionEntries = readJsonList<ExtensionDescription>(reader).map(
    ({ name, values, textures }) => {
      const textureEntries = textures.map(([key, texture]) => [key, toTexture(texture)] as const);
      return [name, { values, textures: Object.fromEntries(textureEntries) }] as const;
    },
  );
  return Object.fromEntries(extensionEntries);
}

function readJsonList<T>(reader: MetadataReader): T[] {
  const json = readText(reader);
  return json ? JSON.parse(json) : [];
}

function toTexture({ wrapU, wrapV, ...textureProperties }: TextureDescription): schema.Texture {
  return { ...textureProperties, wrap: [wrapU, wrapV] };
}

export const readUint16Array = (reader: MetadataReader): Uint16Array =>
  getArray(reader.model, Uint16Array, readIndex(reader));

export const readUint32Array = (reader: MetadataReader): Uint32Array =>
  getArray(reader.model, Uint32Array, readIndex(reader));

export const readFloat32Array = (reader: MetadataReader): Float32Array =>
  getArray(reader.model, Float32Array, readIndex(reader));

export function readOptionalFloat32Array(reader: MetadataReader): Float32Array | null {
  const index = readIndex(reader);
  return index === null ? null : getArray(reader.model, Float32Array, index);
}

export function readList<T>(
  reader: MetadataReader,
  readElement: (reader: MetadataReader) => T,
): T[] {
  const elements: T[] = [];
  for (let remainingCount = readCount(reader); remainingCount > 0; remainingCount--)
    elements.push(readElement(reader));
  return elements;
}
