// Builds a `Model` from a `SerializedModel`; see crates/meshwright-wasm/src/model.

import { getArray, MetadataReader, readCount } from './metadata-reader.js';
import type * as schema from './model.js';
import type { SerializedModel } from './serialized-model.js';
import type { Coroutine } from './time-slicing.js';
import type {
  AnimationPage,
  ChannelDescription,
  ListPage,
  ModelProvenance,
  ModelSummary,
} from './wasm/full.js';
import { readMaterial, readMeshHeader, readNode, readPrimitive } from './wasm/layout.js';

/** The intersection of the members of the union `Page`. */
export type MergedPages<Page> = (Page extends unknown ? (page: Page) => void : never) extends (
  mergedPage: infer Intersection,
) => void
  ? Intersection
  : never;

/** The properties for which a model may have no page. */
type OptionalProperties = MergedPages<ListPage | AnimationPage> & ModelProvenance;

const ELEMENTS_PER_YIELD = 256;

/** `ExtraProperties` has the properties of any pages that the core has added to those of the model. */
export function* deserializeModel<ExtraProperties = unknown>(
  serializedModel: SerializedModel,
): Coroutine<schema.Model & ExtraProperties> {
  const { images, skins, clips, ...modelProperties } = yield* mergePages(serializedModel);
  const reader = new MetadataReader(serializedModel);
  const model: schema.Model = {
    ...modelProperties,
    nodes: yield* createList(readCount(reader), () => readNode(reader)),
    meshes: yield* readMeshes(reader),
    materials: yield* createList(readCount(reader), () => readMaterial(reader)),
    images: images.map((image) => ({
      ...image,
      bytes: getArray(serializedModel, Uint8Array, image.bytes),
    })),
    skins: skins.map((skin) => ({
      ...skin,
      inverseBinds: getArray(serializedModel, Float32Array, skin.inverseBinds),
    })),
    clips: [],
  };
  for (const { channels, ...clip } of clips) {
    const createChannel = (index: number) => deserializeChannel(serializedModel, channels[index]);
    model.clips.push({ ...clip, channels: yield* createList(channels.length, createChannel) });
  }
  return model as schema.Model & ExtraProperties;
}

export function deserializeChannel(
  serializedModel: SerializedModel,
  channel: ChannelDescription,
): schema.Channel {
  const times = getArray(serializedModel, Float32Array, channel.times);
  return { ...channel, times, values: getArray(serializedModel, Float32Array, channel.values) };
}

/** Merges the properties of all pages, and concatenates lists of the same name. */
function* mergePages({ pages }: SerializedModel): Coroutine<OptionalProperties & ModelSummary> {
  const mergedProperties: OptionalProperties & Record<string, unknown> = {
    ...{ images: [], skins: [], clips: [], warnings: [], attributions: [] },
    ...{ extras: null, sceneExtras: null },
  };
  for (const pageJson of pages.split('\n')) {
    for (const [name, value] of Object.entries(JSON.parse(pageJson))) {
      const existingValue = mergedProperties[name];
      if (Array.isArray(existingValue)) existingValue.push(...(value as unknown[]));
      else mergedProperties[name] = value;
    }
    yield;
  }
  return mergedProperties as OptionalProperties as OptionalProperties & ModelSummary;
}

function* createList<T>(length: number, createElement: (index: number) => T): Coroutine<T[]> {
  const elements: T[] = [];
  while (elements.length < length) {
    if (elements.push(createElement(elements.length)) % ELEMENTS_PER_YIELD === 1) yield;
  }
  return elements;
}

/** Yields between primitives, because a single mesh may have most of them. */
function* readMeshes(reader: MetadataReader): Coroutine<schema.Mesh[]> {
  const meshes: schema.Mesh[] = [];
  let totalPrimitiveCount = 0;
  for (const meshCount = readCount(reader); meshes.length < meshCount; ) {
    const { name, primitiveCount, morphs, extras } = readMeshHeader(reader);
    const primitives = new Array<schema.Primitive>(primitiveCount);
    for (let index = 0; index < primitiveCount; index++) {
      primitives[index] = readPrimitive(reader);
      if (++totalPrimitiveCount % ELEMENTS_PER_YIELD === 0) yield;
    }
    meshes.push({ name, primitives, morphs, extras });
  }
  return meshes;
}
