// A model as plain data. Space is right-handed, colours are linear, and texture coordinates start
// at the image's top left. Elements reference each other by index. Many arrays may share one buffer.

export type Vec3 = [x: number, y: number, z: number];
export type Vec4 = [number, number, number, number];

export interface Bounds {
  min: Vec3;
  max: Vec3;
}

/** Scale, then rotation (a quaternion: x, y, z, w), then translation. */
export interface Transform {
  translation: Vec3;
  rotation: Vec4;
  scale: Vec3;
}

export interface Model {
  /** Each parent precedes its children. Transforms are doubles, for precision far from the origin. */
  nodes: Node[];
  meshes: Mesh[];
  materials: Material[];
  images: Image[];
  skins: Skin[];
  clips: Clip[];
  counts: { vertices: number; triangles: number; lines: number; points: number };
  /** The bounds after placement. */
  bounds: Bounds | null;
  /** The bounds in the file's coordinates. */
  fileBounds: Bounds | null;
  /** The column-major matrix from the model's space back to the file's coordinates. */
  toFile: number[];
  /** The maximum distance between a vertex and its position in the file, in metres. */
  maxError: number;
  warnings: Warning[];
  /** Authorship and licences: one entry for each source file that states any. */
  attributions: Attribution[];
  extras: Extras;
  sceneExtras: Extras;
}

/** glTF `extras` or FBX user properties, as parsed JSON; `null` if there are none. */
export type Extras = unknown;

export interface Attribution {
  /** Empty if the file has none. */
  copyright: string;
  /** Sketchfab stores author and licence here. */
  extras: Extras;
  xmp: Record<string, unknown> | null;
  vrmMeta: Record<string, unknown> | null;
}

export interface Node extends Transform {
  name: string;
  parent: number | null;
  mesh: number | null;
  skin: number | null;
  /** Whether this node results from splitting its parent, which is too large for `float32`. */
  isPiece: boolean;
  /** Whether the file hides this node's mesh. Children do not inherit it. */
  isHidden: boolean;
  extras: Extras;
}

export interface Mesh {
  name: string;
  primitives: Primitive[];
  morphs: { name: string; weight: number }[];
  extras: Extras;
}

/** One draw call. */
export interface Primitive {
  topology: 'points' | 'lines' | 'triangles';
  material: number | null;
  indices: Uint32Array;
  /** Three components per vertex, in the node's space. */
  positions: Float32Array;
  /** If `null`, triangles are flat-shaded. */
  normals: Float32Array | null;
  /** Four components per vertex. */
  tangents: Float32Array | null;
  /** Four components per vertex. */
  colors: Float32Array | null;
  uvs: Float32Array[];
  /** Sets of four joints per vertex. A vertex's weights sum to 1 over all the sets. */
  influences: { joints: Uint16Array; weights: Float32Array }[];
  /** The per-vertex offsets of each of the mesh's morph targets. */
  targets: Record<'positions' | 'normals' | 'tangents', Float32Array | null>[];
  /** The bounds of `positions`. */
  bounds: Bounds;
}

/** A metallic-roughness material, as in glTF. */
export interface Material {
  name: string;
  baseColor: Vec4;
  metallic: number;
  roughness: number;
  normalScale: number;
  occlusionStrength: number;
  emissive: Vec3;
  alphaMode: 'opaque' | 'mask' | 'blend';
  alphaCutoff: number;
  doubleSided: boolean;
  textures: Partial<
    Record<'baseColor' | 'metallicRoughness' | 'normal' | 'occlusion' | 'emissive', Texture>
  >;
  /** Extension properties, keyed by names such as `KHR_materials_clearcoat`. */
  extensions: Record<
    string,
    { values: Record<string, unknown>; textures: Record<string, Texture> }
  >;
  extras: Extras;
}

export type Filter = 'nearest' | 'linear';
export type Wrap = 'repeat' | 'mirror' | 'clamp';

export interface Texture {
  image: number;
  uvSet: number;
  wrap: [u: Wrap, v: Wrap];
  nearest: boolean;
  /** The filter within a mipmap level, then the one between levels if there are any. */
  minFilter: Filter | `${Filter}-mipmap-${Filter}`;
  /** `offset`, `rotation` and `scale` are as in `KHR_texture_transform`. */
  offset: [number, number];
  rotation: number;
  scale: [number, number];
}

/** An image file, in a format that browsers decode. */
export interface Image {
  name: string;
  mediaType: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface Skin {
  name: string;
  /** Node indices. */
  joints: number[];
  /** A column-major matrix for each joint, from the mesh's space to the joint's. */
  inverseBinds: Float32Array;
}

export interface Clip {
  name: string;
  /** In seconds. */
  duration: number;
  channels: Channel[];
  extras: Extras;
}

export interface Channel {
  node: number;
  property: 'translation' | 'rotation' | 'scale' | 'weights';
  interpolation: 'step' | 'linear' | 'cubic';
  times: Float32Array;
  /** A cubic key is its in-tangent, value and out-tangent. */
  values: Float32Array;
}

/** A repair or an omission, with the number of times that it occurs. */
export interface Warning {
  /** Such as `missing_file`. */
  kind: string;
  message: string;
  count: number;
  /** The line of the first occurrence. */
  line: number | null;
}

/** How one mesh is attached to a skeleton. */
export type Binding = SkinBinding | SocketBinding;

export interface SkinBinding {
  /** The bone index of each joint. Indices beyond the skeleton's bones continue into `grafts`. */
  joints: Uint32Array;
  /** A column-major matrix for each joint, from the mesh's space to its bone's. */
  inverseBinds: Float32Array;
  /** Bones to add while the mesh is worn. `source` is the bone's index in the part's own rig. */
  grafts: (Transform & { name: string; source: number; parent: number })[];
  report: BindReport;
}

export interface SocketBinding {
  /** The parent bone of a rigid mesh. With `null`, the mesh is static. */
  bone: number | null;
  /** The column-major matrix from the mesh's space to that bone's. */
  offset: number[];
  report: BindReport;
}

/** Diagnostics of a binding, for the author of the asset. */
export interface BindReport {
  alignment: string;
  scale: number;
  matched: number;
  renamed: [part: string, skeleton: string][];
  grafted: string[];
  warnings: string[];
}
