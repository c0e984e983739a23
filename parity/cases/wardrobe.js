// Cases that open a wardrobe: sockets, `recenter`, outfit text, and pack resolution.

import {
  createObj,
  createRiggedGlb,
  createStaticGltf,
  createVertices,
  createZip,
  RIG,
} from '../fixtures.js';

const DEFAULT_SOURCES = ['disk', 'url', 'memory'];

const BODY_MIN_POSITION = [2, 0, 4];
const RED_COAT_MIN_POSITION = [0, 3, 0];
const BLUE_COAT_MIN_POSITION = [0, 5, 0];
const AXE_MIN_POSITION = [10, 0, 0];

const KNIGHT_GLB = createRiggedGlb({
  minPositionsByMeshName: { 'body-plain': BODY_MIN_POSITION },
  clipNames: ['idle'],
});
const RED_COAT_GLB = createRiggedGlb({
  minPositionsByMeshName: { 'coat-red': RED_COAT_MIN_POSITION },
});
const BLUE_COAT_GLB = createRiggedGlb({
  minPositionsByMeshName: { 'coat-blue': BLUE_COAT_MIN_POSITION },
});
const AXE_OBJ = createObj({ name: 'axe-iron', minPosition: AXE_MIN_POSITION });

const BODY_PART = { 'body=plain': createVertices(BODY_MIN_POSITION) };
const RED_COAT_PART = { 'coat=red': createVertices(RED_COAT_MIN_POSITION) };
const BLUE_COAT_PART = { 'coat=blue': createVertices(BLUE_COAT_MIN_POSITION) };
const AXE_PART = { 'axe=iron': createVertices(AXE_MIN_POSITION) };

const BONE_NAMES = RIG.map(([name]) => name);
/** The knight's rig with an extra bone, which identifies the file that supplies the skeleton. */
const EXTENDED_RIG = [...RIG, ['Finger', [0.125, 0, 0]]];

/** Opens all of `files`, in order. */
function createCase(name, files, expected, overrides = {}) {
  return {
    name,
    sources: DEFAULT_SOURCES,
    files,
    inputs: Object.keys(files),
    expected,
    ...overrides,
  };
}

/** The same pack as a list of files, as a directory and as a zip. */
function createPackCases(name, files, expected, overrides = {}) {
  const fileEntries = Object.entries(files).map(([path, content]) => [`pack/${path}`, content]);
  const packFiles = Object.fromEntries(fileEntries);
  return [
    createCase(`pack as files: ${name}`, packFiles, expected, overrides),
    createCase(`pack as a directory: ${name}`, packFiles, expected, {
      ...overrides,
      sources: ['disk'],
      inputs: ['pack'],
    }),
    createCase(`pack as a zip: ${name}`, { 'pack.zip': createZip(files) }, expected, overrides),
  ];
}

/** A 45° rotation about Z below a scale of 2 along X. No single TRS transform equals the product. */
const SHEARED_PROP_NODES = [
  { name: 'Mount', scale: [2, 1, 1] },
  { name: 'Sword', rotation: [0, 0, Math.sin(Math.PI / 8), Math.cos(Math.PI / 8)] },
];
/** `Hand` is at (0.75, 1.5, 0). X maps to (2 cos 45°, sin 45°, 0), and Y to (-2 sin 45°, cos 45°, 0). */
const SHEARED_VERTICES = [
  [0.75, 1.5, 0],
  [0.75 + Math.SQRT2, 1.5 + Math.SQRT1_2, 0],
  [0.75 - Math.SQRT2, 1.5 + Math.SQRT1_2, 0],
  [0.75, 1.5, 1],
];

/** `recenter` moves the first file's bounds centre, `BODY_MIN_POSITION` + 0.5, to the origin. */
const createRecenteredVertices = (minPosition) =>
  createVertices(minPosition.map((coordinate, axis) => coordinate - BODY_MIN_POSITION[axis] - 0.5));

const MANIFEST_JSON = JSON.stringify({
  version: 1,
  skeleton: 'rig/skeleton.glb',
  files: ['Knight.glb', 'coats/red.glb', 'coats/blue.glb'],
  clips: ['walk.glb'],
  defaults: { coat: 'blue' },
});

const OUTFIT_FILES = {
  'wardrobe.json': JSON.stringify({
    files: ['Knight.glb', 'red.glb', 'blue.glb'],
    outfits: { winter: { wear: { coat: 'blue' } } },
  }),
  'Knight.glb': KNIGHT_GLB,
  'red.glb': RED_COAT_GLB,
  'blue.glb': BLUE_COAT_GLB,
};

export const WARDROBE_CASES = [
  createCase(
    'a sheared socket offset preserves its shear',
    {
      'wardrobe.json': JSON.stringify({
        files: ['Knight.glb'],
        parts: [{ slot: 'weapon', variant: 'sword', file: 'sword.glb', socket: 'Hand' }],
      }),
      'Knight.glb': KNIGHT_GLB,
      'sword.glb': createStaticGltf(SHEARED_PROP_NODES).toGlb(),
    },
    { parts: { ...BODY_PART, 'weapon=sword': SHEARED_VERTICES } },
  ),

  ...createPackCases(
    '`recenter` applies one offset to all files',
    { 'Knight.glb': KNIGHT_GLB, 'red.glb': RED_COAT_GLB, 'axe.obj': AXE_OBJ },
    {
      parts: {
        'body=plain': createRecenteredVertices(BODY_MIN_POSITION),
        'coat=red': createRecenteredVertices(RED_COAT_MIN_POSITION),
        'axe=iron': createRecenteredVertices(AXE_MIN_POSITION),
      },
    },
    { settings: { recenter: true } },
  ),

  ...Object.entries({
    JSON: '{"wear":{"coat":"blue"}}',
    choices: 'coat=blue',
    'a name': 'winter',
  }).map(([outfitFormat, outfitText]) =>
    createCase(
      `outfit text with a BOM: ${outfitFormat}`,
      OUTFIT_FILES,
      { outfit: { body: 'plain', coat: 'blue' } },
      { outfit: `\ufeff${outfitText}` },
    ),
  ),

  createCase(
    'explicit roles select the skeleton and the clips',
    {
      'Knight.glb': KNIGHT_GLB,
      'rig.glb': createRiggedGlb({ rig: EXTENDED_RIG, clipNames: ['run'] }),
      'moves.glb': createRiggedGlb({ clipNames: ['walk'] }),
    },
    { bones: [...BONE_NAMES, 'Finger'], parts: BODY_PART, clips: ['run', 'walk'] },
    { roles: { 'rig.glb': 'skeleton', 'moves.glb': 'clips' } },
  ),

  ...createPackCases(
    'clips in several files are all added',
    {
      'Knight.glb': KNIGHT_GLB,
      'animations/run.glb': createRiggedGlb({ clipNames: ['run'] }),
      'animations/walk.glb': createRiggedGlb({ clipNames: ['walk'] }),
      'red.glb': RED_COAT_GLB,
    },
    {
      bones: BONE_NAMES,
      parts: { ...BODY_PART, ...RED_COAT_PART },
      clips: ['idle', 'run', 'walk'],
      warnings: [],
    },
  ),

  ...createPackCases(
    'a character after an OBJ prop supplies the skeleton',
    { 'axe.obj': AXE_OBJ, 'Knight.glb': KNIGHT_GLB },
    { bones: BONE_NAMES, parts: { ...BODY_PART, ...AXE_PART }, clips: ['idle'], warnings: [] },
  ),

  ...createPackCases(
    'the manifest selects the skeleton, the clips and the defaults',
    {
      'wardrobe.json': MANIFEST_JSON,
      'Knight.glb': KNIGHT_GLB,
      'coats/red.glb': RED_COAT_GLB,
      'coats/blue.glb': BLUE_COAT_GLB,
      'rig/skeleton.glb': createRiggedGlb({ rig: EXTENDED_RIG }),
      'walk.glb': createRiggedGlb({ clipNames: ['walk'] }),
    },
    {
      bones: [...BONE_NAMES, 'Finger'],
      parts: { ...BODY_PART, ...RED_COAT_PART, ...BLUE_COAT_PART },
      clips: ['walk'],
      outfit: { body: 'plain', coat: 'blue' },
      warnings: [],
    },
  ),

  createCase(
    'a manifest alone loads the files that it references',
    OUTFIT_FILES,
    { parts: { ...BODY_PART, ...RED_COAT_PART, ...BLUE_COAT_PART }, clips: ['idle'], warnings: [] },
    { sources: ['disk', 'url'], inputs: ['wardrobe.json'] },
  ),

  ...createPackCases(
    'two directories that each contain scene.glb both contribute parts',
    { 'Knight.glb': KNIGHT_GLB, 'blue/scene.glb': BLUE_COAT_GLB, 'red/scene.glb': RED_COAT_GLB },
    { parts: { ...BODY_PART, ...RED_COAT_PART, ...BLUE_COAT_PART }, warnings: [] },
  ),

  ...createPackCases(
    'a damaged file is reported, and the other files load',
    {
      'Knight.glb': KNIGHT_GLB,
      'damaged.glb': BLUE_COAT_GLB.subarray(0, 100),
      'red.glb': RED_COAT_GLB,
    },
    { bones: BONE_NAMES, parts: { ...BODY_PART, ...RED_COAT_PART }, warnings: [/damaged\.glb/] },
  ),

  ...createPackCases(
    'a part for an unrelated rig is reported, and the other parts are worn',
    {
      'Knight.glb': KNIGHT_GLB,
      'red.glb': RED_COAT_GLB,
      'wings.glb': createRiggedGlb({
        rig: [['Thorax', [0, 9, 0]]],
        minPositionsByMeshName: { 'wings-large': [0, 9, 0] },
      }),
    },
    {
      bones: BONE_NAMES,
      parts: { ...BODY_PART, ...RED_COAT_PART, 'wings=large': { error: /Thorax/ } },
      outfit: { body: 'plain', coat: 'red', wings: null },
      warnings: [/wings/],
    },
  ),
];
