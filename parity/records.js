// Normalizes the drivers' raw records, so that all hosts can be compared.
//
// A raw record has some of these fields:
//   error, errorKind   The job failed. `crash` means that the driver itself did.
//   nodes              Each has `name`, `parent` (null or -1 for a root) and a transform.
//   primitives         Each has `positions`, the index of the `node` that transforms it, and an
//                      optional `matrix` into that node's space. The test shape is weighted to one
//                      joint, so for a skinned mesh these are that joint and its inverse bind.
//   warnings           Display strings, as an array or one per line.
//   parts              A raw record for each `slot=variant` of a wardrobe.
//   clips, outfit      A wardrobe's clip names, and the outfit as an object or as JSON text.
//   origin, modelCount The state of a stage.

import { inspect, isDeepStrictEqual } from 'node:util';
import { Matrix4, Quaternion, Vector3 } from '../web/node_modules/three/build/three.module.js';

/** Rounds to 0.1 mm, which is far above float error for the test shapes, and converts -0 to 0. */
const roundCoordinate = (value) => Math.round(value * 1e4) / 1e4 + 0;

function computeWorldMatrix(nodes, nodeIndex) {
  if (!nodes[nodeIndex]) return new Matrix4();
  const { parent, translation, rotation, scale } = nodes[nodeIndex];
  const localMatrix = new Matrix4().compose(
    new Vector3(...translation),
    new Quaternion(...rotation),
    new Vector3(...scale),
  );
  return computeWorldMatrix(nodes, parent).multiply(localMatrix);
}

function computeWorldVertices({ nodes, primitives }) {
  return primitives.flatMap(({ node, matrix, positions }) => {
    const worldMatrix = computeWorldMatrix(nodes, node);
    if (matrix) worldMatrix.multiply(new Matrix4().fromArray(matrix));
    const coordinates = positions.flat();
    return Array.from({ length: coordinates.length / 3 }, (_, vertexIndex) => {
      const vertex = new Vector3()
        .fromArray(coordinates, 3 * vertexIndex)
        .applyMatrix4(worldMatrix);
      return vertex.toArray().map(roundCoordinate);
    });
  });
}

function normalizeWardrobe({ nodes, parts, clips, outfit }) {
  const normalizePart = ([name, part]) => [
    name,
    part.primitives ? computeWorldVertices(part) : { error: part.error ?? part.crash },
  ];
  return {
    bones: nodes.map(({ name }) => name),
    parts: Object.fromEntries(Object.entries(parts).map(normalizePart)),
    clips: clips?.toSorted(),
    outfit: (typeof outfit === 'string' ? JSON.parse(outfit) : outfit).wear,
  };
}

/** Replaces geometry with world-space vertices, and `warnings` with an array of lines. */
export function normalizeRecord(record) {
  if (!record.nodes) return record;
  return {
    ...(record.parts ? normalizeWardrobe(record) : { vertices: computeWorldVertices(record) }),
    warnings: [record.warnings].flat().flatMap((text) => text.split('\n').filter(Boolean)),
  };
}

/** Describes each difference between `actual` and `expected`. `path` names the value. */
export function findDifferences(actual, expected, path) {
  const isContainer = (value) => typeof value === 'object' && value !== null;
  const describeMismatch = () => [
    `${path} is ${formatValue(actual)}: expected ${formatValue(expected)}`,
  ];
  if (expected instanceof RegExp) {
    return typeof actual === 'string' && expected.test(actual) ? [] : describeMismatch();
  }
  if (!isContainer(expected) || !isContainer(actual)) {
    const roundedExpected = typeof expected === 'number' ? roundCoordinate(expected) : expected;
    return actual === roundedExpected ? [] : describeMismatch();
  }
  const [actualKeys, expectedKeys] = [actual, expected].map((value) => Object.keys(value).sort());
  const hasSameKeys = isDeepStrictEqual(actualKeys, expectedKeys);
  const differences = expectedKeys.flatMap((key) =>
    findDifferences(actual[key], expected[key], `${path}.${key}`),
  );
  if (Array.isArray(expected)) return hasSameKeys && !differences.length ? [] : describeMismatch();
  return hasSameKeys ? differences : findDifferences(actualKeys, expectedKeys, `keys of ${path}`);
}

const formatValue = (value) =>
  inspect(value, { breakLength: Number.POSITIVE_INFINITY, compact: true });
