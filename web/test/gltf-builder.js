// Builds small glTF files whose buffers are data URIs, for Node and for the browser.

import { encodeUtf8 } from './fixtures.js';

const [FLOAT, UNSIGNED_SHORT] = [5126, 5123];
const COMPONENT_COUNTS = { SCALAR: 1, VEC3: 3, VEC4: 4 };
const [GLB_MAGIC, JSON_CHUNK_TYPE] = [0x46546c67, 0x4e4f534a];

/** `gltf` is the JSON document, which the caller completes. */
export function createGltfBuilder() {
  const gltf = { asset: { version: '2.0' }, buffers: [], bufferViews: [], accessors: [] };

  /** Returns the index of the new accessor. `ArrayClass` is `Float32Array` or `Uint16Array`. */
  function addAccessor(type, values, ArrayClass = Float32Array) {
    const bytes = new Uint8Array(ArrayClass.from(values).buffer);
    const [uri, byteLength] = [`data:;base64,${btoa(String.fromCharCode(...bytes))}`, bytes.length];
    const bufferIndex = gltf.buffers.push({ uri, byteLength }) - 1;
    const viewIndex = gltf.bufferViews.push({ buffer: bufferIndex, byteLength }) - 1;
    const elementCount = values.length / COMPONENT_COUNTS[type];
    const componentType = ArrayClass === Float32Array ? FLOAT : UNSIGNED_SHORT;
    return (
      gltf.accessors.push({ bufferView: viewIndex, type, count: elementCount, componentType }) - 1
    );
  }

  function toGlb() {
    const jsonBytes = encodeUtf8(JSON.stringify(gltf));
    const chunkLength = Math.ceil(jsonBytes.length / 4) * 4;
    const glb = new Uint8Array(20 + chunkLength).fill(' '.charCodeAt(0));
    new Uint32Array(glb.buffer).set([GLB_MAGIC, 2, glb.length, chunkLength, JSON_CHUNK_TYPE]);
    glb.set(jsonBytes, 20);
    return glb;
  }

  return { gltf, addAccessor, toGlb };
}
