// Builds the input files. They are written from the format specifications, without Meshwright.

import { zipSync } from '../web/node_modules/three/examples/jsm/libs/fflate.module.js';

/** Every clip name that a case may use. */
export const CLIP_NAMES = ['idle', 'run', 'walk'];

/** Bone names and rest translations. Each bone is the child of the previous one. */
export const RIG = [
  ['Hips', [0, 1, 0]],
  ['Spine', [0, 0.5, 0]],
  ['Hand', [0.75, 0, 0]],
];

const TRIANGLE_INDICES = [0, 1, 2, 0, 3, 1];
const COMPONENT_TYPES = { Uint16Array: 5123, Float32Array: 5126 };
const COMPONENT_COUNTS = { SCALAR: 1, VEC3: 3, VEC4: 4, MAT4: 16 };

/**
 * The vertices of the one test shape: `minPosition`, and the points one unit from it along X, Y
 * and Z. Their world positions determine a mesh's whole world matrix, shear included.
 */
export function createVertices([x, y, z] = [0, 0, 0]) {
  return [
    [x, y, z],
    [x + 1, y, z],
    [x, y + 1, z],
    [x, y, z + 1],
  ];
}

export function createObj({ name = 'shape', minPosition, header = '' } = {}) {
  const vertexLines = createVertices(minPosition).map((vertex) => `v ${vertex.join(' ')}\n`);
  return `${header}o ${name}\n${vertexLines.join('')}f 1 2 3\nf 1 4 2\n`;
}

/** A glTF document and its one buffer. */
class GltfBuilder {
  json = { asset: { version: '2.0' }, scene: 0, scenes: [{ nodes: [] }] };
  buffer = Buffer.alloc(0);

  /** Appends `element` to the top-level array `key`, and returns its index. */
  addElement(key, element) {
    this.json[key] ??= [];
    return this.json[key].push(element) - 1;
  }

  addAccessor(type, values, bounds = {}) {
    const bufferView = { buffer: 0, byteOffset: this.buffer.length, byteLength: values.byteLength };
    this.buffer = Buffer.concat([this.buffer, Buffer.from(values.buffer)]);
    return this.addElement('accessors', {
      bufferView: this.addElement('bufferViews', bufferView),
      componentType: COMPONENT_TYPES[values.constructor.name],
      count: values.length / COMPONENT_COUNTS[type],
      type,
      ...bounds,
    });
  }

  addNode(node, parentIndex) {
    const index = this.addElement('nodes', node);
    const siblingIndices = this.json.nodes[parentIndex]?.children ?? [];
    if (parentIndex === undefined) this.json.scenes[0].nodes.push(index);
    else this.json.nodes[parentIndex].children = [...siblingIndices, index];
    return index;
  }

  /** With `isSkinned`, every vertex has weight 1 on joint 0. */
  addMesh(minPosition = [0, 0, 0], isSkinned = false) {
    const bounds = { min: minPosition, max: minPosition.map((coordinate) => coordinate + 1) };
    const positions = new Float32Array(createVertices(minPosition).flat());
    const attributes = { POSITION: this.addAccessor('VEC3', positions, bounds) };
    if (isSkinned) {
      const weights = Float32Array.from({ length: 16 }, (_, index) => (index % 4 === 0 ? 1 : 0));
      attributes.JOINTS_0 = this.addAccessor('VEC4', new Uint16Array(16));
      attributes.WEIGHTS_0 = this.addAccessor('VEC4', weights);
    }
    const indexAccessor = this.addAccessor('SCALAR', new Uint16Array(TRIANGLE_INDICES));
    return this.addElement('meshes', { primitives: [{ attributes, indices: indexAccessor }] });
  }

  /** Adds a chain of bones with a skin whose bind pose is the rest pose. Returns their indices. */
  addRig(rig) {
    const joints = [];
    let inverseTranslation = [0, 0, 0];
    const inverseBinds = rig.flatMap(([name, translation]) => {
      joints.push(this.addNode({ name, translation }, joints.at(-1)));
      inverseTranslation = inverseTranslation.map((value, axis) => value - translation[axis]);
      return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, ...inverseTranslation, 1];
    });
    const inverseBindMatrices = this.addAccessor('MAT4', new Float32Array(inverseBinds));
    this.addElement('skins', { joints, inverseBindMatrices });
    return joints;
  }

  /** Adds a one-second clip that rotates node `nodeIndex` by 180° about Y. */
  addClip(name, nodeIndex) {
    const timeAccessor = this.addAccessor('SCALAR', new Float32Array([0, 1]), {
      min: [0],
      max: [1],
    });
    const rotationAccessor = this.addAccessor('VEC4', new Float32Array([0, 0, 0, 1, 0, 1, 0, 0]));
    const channels = [{ sampler: 0, target: { node: nodeIndex, path: 'rotation' } }];
    this.addElement('animations', {
      name,
      samplers: [{ input: timeAccessor, output: rotationAccessor }],
      channels,
    });
  }

  toJson(uri) {
    return JSON.stringify({ ...this.json, buffers: [{ uri, byteLength: this.buffer.length }] });
  }

  toGlb() {
    const encodeUint32s = (...integers) => Buffer.from(new Uint32Array(integers).buffer);
    const json = this.toJson();
    const paddedJson = Buffer.from(json.padEnd(4 * Math.ceil(json.length / 4)));
    const chunks = Buffer.concat([
      ...[encodeUint32s(paddedJson.length), Buffer.from('JSON'), paddedJson],
      ...[encodeUint32s(this.buffer.length), Buffer.from('BIN\0'), this.buffer],
    ]);
    return Buffer.concat([Buffer.from('glTF'), encodeUint32s(2, 12 + chunks.length), chunks]);
  }
}

/**
 * The test shape as glTF: use `toGlb()`, or `toJson(uri)` and `buffer`. Each of `nodes` is the
 * child of the previous one, and the last has the mesh.
 */
export function createStaticGltf(nodes = [{ name: 'shape' }]) {
  const gltf = new GltfBuilder();
  const leafIndex = nodes.reduce(
    (parentIndex, node) => gltf.addNode({ ...node }, parentIndex),
    undefined,
  );
  gltf.json.nodes[leafIndex].mesh = gltf.addMesh();
  return gltf;
}

/** A GLB file with `rig`. `minPositionsByMeshName` has one entry per skinned mesh. */
export function createRiggedGlb({ rig = RIG, minPositionsByMeshName = {}, clipNames = [] }) {
  const gltf = new GltfBuilder();
  const jointIndices = gltf.addRig(rig);
  for (const [name, minPosition] of Object.entries(minPositionsByMeshName)) {
    gltf.addNode({ name, mesh: gltf.addMesh(minPosition, true), skin: 0 });
  }
  for (const name of clipNames) gltf.addClip(name, jointIndices[1]);
  return gltf.toGlb();
}

/** Each value of `contentsByPath` is text or bytes. */
export function createZip(contentsByPath) {
  const zipEntries = Object.entries(contentsByPath).map(([path, content]) => [
    path,
    Buffer.from(content),
  ]);
  return zipSync(Object.fromEntries(zipEntries));
}
