// Generates glTF files with features that the sample character lacks: a bone that must be grafted,
// cubic spline keyframes and morph animation.

import { createGltfBuilder } from './gltf-builder.js';

/**
 * Without `hasParts`, the file is a skeleton of one bone. With `hasParts`, it also has the bone
 * `Tail` and the parts `fur-a` and `fur-b`. The clip lasts one second, and the morph weight equals
 * the clip time.
 */
export function createRiggedGltf({ hasParts }) {
  const { gltf, addAccessor } = createGltfBuilder();
  const timeAccessor = addAccessor('SCALAR', [0, 1]);
  const rotationKeyframes = [
    0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0.6, 0.8, 0, 0, 0, 0,
  ];
  const rotationAccessor = addAccessor('VEC4', rotationKeyframes);
  const samplers = [
    { input: timeAccessor, output: rotationAccessor, interpolation: 'CUBICSPLINE' },
  ];
  const channels = [{ sampler: 0, target: { node: 0, path: 'rotation' } }];
  gltf.nodes = [{ name: 'Hip.L' }];
  gltf.skins = [{ joints: [0] }];
  if (hasParts) {
    gltf.nodes = [
      { name: 'Hip.L', children: [1] },
      { name: 'Tail', translation: [0, 0, -1] },
    ];
    gltf.skins = [{ joints: [0, 1] }];
    samplers.push({ input: timeAccessor, output: timeAccessor });
    gltf.meshes = ['a', 'b'].map((variant, meshIndex) => {
      const nodeIndex = gltf.nodes.push({ name: `fur-${variant}`, mesh: meshIndex, skin: 0 }) - 1;
      channels.push({ sampler: 1, target: { node: nodeIndex, path: 'weights' } });
      const attributes = {
        POSITION: addAccessor('VEC3', [0, 0, 0, 1 + meshIndex, 0, 0, 0, 1, 0]),
        JOINTS_0: addAccessor('VEC4', Array(3).fill([0, 1, 0, 0]).flat(), Uint16Array),
        WEIGHTS_0: addAccessor('VEC4', Array(3).fill([0.25, 0.75, 0, 0]).flat()),
      };
      const morphTargets = [{ POSITION: addAccessor('VEC3', Array(9).fill(0.5)) }];
      return {
        primitives: [{ attributes, targets: morphTargets }],
        extras: { targetNames: ['inflate'] },
      };
    });
  }
  gltf.animations = [{ name: hasParts ? 'rotate-and-morph' : 'rotate', samplers, channels }];
  return new TextEncoder().encode(JSON.stringify(gltf));
}
