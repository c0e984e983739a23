// Runs parity jobs through the npm package, in Node.

import { load, loadWardrobe, MeshwrightError } from '../../web/dist/index.js';
import { Stage } from '../../web/dist/three/index.js';

/** Returns the raw record of `job`; see ../records.js. */
export function runNpmJob(job) {
  const runJob = { load: runLoadJob, stage: runStageJob, wardrobe: runWardrobeJob }[job.operation];
  return runJob(job).catch(describeError);
}

function describeError(error) {
  return error instanceof MeshwrightError
    ? { error: error.message, errorKind: error.kind }
    : { crash: error.stack };
}

/** The text of a warning as the other hosts display it. */
function formatWarning({ line, message, count }) {
  return `${line ? `line ${line}: ` : ''}${message}${count > 1 ? ` (${count} times)` : ''}`;
}

function describePrimitives(mesh, nodeIndex, matrix) {
  return mesh.primitives.map(({ positions }) => ({
    node: nodeIndex,
    matrix,
    positions: [...positions],
  }));
}

async function runLoadJob({ settings, inputs: [{ name, bytes }] }) {
  const { nodes, meshes, warnings } = await load(bytes ?? name, {
    ...settings,
    name: bytes && name,
  });
  const primitives = nodes.flatMap(({ mesh: meshIndex }, nodeIndex) =>
    meshIndex === null ? [] : describePrimitives(meshes[meshIndex], nodeIndex),
  );
  return { nodes, primitives, warnings: warnings.map(formatWarning) };
}

async function runStageJob({ settings, inputs }) {
  const stage = await Stage.create();
  try {
    stage.configure(settings);
    for (const { name } of inputs) await stage.load(name, { id: name });
    return { origin: [...stage.origin], modelCount: stage.modelIds.length };
  } finally {
    stage.dispose();
  }
}

async function describePart(wardrobe, slotIndex, variantIndex) {
  const boundMeshes = await wardrobe.part(slotIndex, variantIndex);
  const primitives = boundMeshes.flatMap(({ mesh, binding }) =>
    'joints' in binding
      ? describePrimitives(mesh, binding.joints[0], binding.inverseBinds)
      : describePrimitives(mesh, binding.bone, binding.offset),
  );
  return { nodes: wardrobe.model.nodes, primitives };
}

async function runWardrobeJob({ settings, inputs, outfit }) {
  const selectSources = (...roles) =>
    inputs
      .filter(({ role }) => roles.includes(role))
      .map(({ name, bytes }) => (bytes ? { source: bytes, name } : name));
  const wardrobe = await loadWardrobe(selectSources('parts', 'manifest'), {
    ...settings,
    skeleton: selectSources('skeleton')[0],
    clips: selectSources('clips'),
  });
  try {
    const parts = {};
    for (const [slotIndex, slot] of wardrobe.slots.entries()) {
      for (const [variantIndex, variantName] of slot.variants.entries()) {
        const partPromise = describePart(wardrobe, slotIndex, variantIndex);
        parts[`${slot.name}=${variantName}`] = await partPromise.catch(describeError);
      }
    }
    const { nodes, clips, warnings } = wardrobe.model;
    return {
      nodes,
      parts,
      clips: clips.map(({ name }) => name),
      outfit: (await wardrobe.dress(null, { outfit: outfit ?? '' })).outfit,
      warnings: warnings.map(formatWarning),
    };
  } finally {
    wardrobe.dispose();
  }
}
