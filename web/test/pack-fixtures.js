// Generates the files of small wardrobe packs.

import { createSquareObj, encodeUtf8 } from './fixtures.js';
import { createGltfBuilder } from './gltf-builder.js';

/**
 * A GLB file with a chain of `boneNames`, one skinned triangle per name in `partNames`, and one
 * rotation clip per name in `clipNames`.
 */
export function createCharacterGlb({
  boneNames = ['Hips', 'Head'],
  partNames = [],
  clipNames = [],
}) {
  const { gltf, addAccessor, toGlb } = createGltfBuilder();
  gltf.nodes = boneNames.map((name, index) => ({
    name,
    children: index + 1 < boneNames.length ? [index + 1] : undefined,
  }));
  gltf.skins = [{ joints: [...boneNames.keys()] }];
  const attributes = {
    POSITION: addAccessor('VEC3', [0, 0, 0, 1, 0, 0, 0, 1, 0]),
    JOINTS_0: addAccessor('VEC4', Array(3).fill([0, 1, 0, 0]).flat(), Uint16Array),
    WEIGHTS_0: addAccessor('VEC4', Array(3).fill([0.5, 0.5, 0, 0]).flat()),
  };
  gltf.meshes = partNames.map(() => ({ primitives: [{ attributes }] }));
  gltf.nodes.push(...partNames.map((name, meshIndex) => ({ name, mesh: meshIndex, skin: 0 })));
  const timeAccessor = addAccessor('SCALAR', [0, 1]);
  const rotationAccessor = addAccessor('VEC4', [0, 0, 0, 1, 0, 0.6, 0, 0.8]);
  const channels = [{ sampler: 0, target: { node: 0, path: 'rotation' } }];
  gltf.animations = clipNames.map((name) => ({
    name,
    samplers: [{ input: timeAccessor, output: rotationAccessor }],
    channels,
  }));
  return toGlb();
}

const createCoatGlb = (variant, clipNames) =>
  createCharacterGlb({ partNames: [`coat-${variant}`], clipNames });

/** `b.glb` has no bone in common with the skeleton of `a.glb`. */
export const MISMATCHED_RIG_FILES = {
  'a.glb': createCharacterGlb({ partNames: ['coat-red'], clipNames: ['walk'] }),
  'b.glb': createCharacterGlb({ boneNames: ['Fin', 'Gill'], partNames: ['scales-gold'] }),
};

export const encodeManifest = (manifest) => encodeUtf8(JSON.stringify(manifest));

/**
 * Each pack has `files` by relative path, and the `expected` variants by slot, clip names and
 * skipped files.
 */
export const PACKS = {
  'several characters': {
    files: { 'blue.glb': createCoatGlb('blue', ['walk']), 'red.glb': createCoatGlb('red') },
    expected: { slots: { coat: ['blue', 'red'] }, clips: ['walk'], skippedFiles: [] },
  },
  'a manifest': {
    files: {
      'wardrobe.json': encodeManifest({
        skeleton: 'rig/base.glb',
        parts: [{ slot: 'jacket', variant: 'formal', file: 'parts/green.glb' }],
      }),
      'parts/green.glb': createCoatGlb('green'),
      'rig/base.glb': createCharacterGlb({ clipNames: ['idle'] }),
    },
    expected: { slots: { jacket: ['formal'] }, clips: ['idle'], skippedFiles: [] },
  },
  'a static prop that sorts before the character': {
    files: {
      'axe.obj': encodeUtf8(createSquareObj({ name: 'axe' })),
      'Knight.glb': createCoatGlb('steel', ['march']),
    },
    expected: { slots: { coat: ['steel'], axe: ['axe'] }, clips: ['march'], skippedFiles: [] },
  },
  'clips in several files': {
    files: {
      'a.glb': createCoatGlb('long', ['walk']),
      'b.glb': createCoatGlb('short', ['run']),
      'c.glb': createCharacterGlb({ clipNames: ['wave'] }),
    },
    expected: {
      slots: { coat: ['long', 'short'] },
      clips: ['run', 'walk', 'wave'],
      skippedFiles: [],
    },
  },
  'one file name in two directories': {
    files: {
      'coat/scene.glb': createCoatGlb('wool'),
      'hat/scene.glb': createCharacterGlb({ partNames: ['hat-felt'] }),
    },
    expected: { slots: { coat: ['wool'], hat: ['felt'] }, clips: [], skippedFiles: [] },
  },
  'a truncated file': {
    files: { 'a.glb': createCoatGlb('truncated').slice(0, 100), 'b.glb': createCoatGlb('intact') },
    expected: { slots: { coat: ['intact'] }, clips: [], skippedFiles: ['a.glb'] },
  },
};
