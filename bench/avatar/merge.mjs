// `merge.mjs FILE` is the three.js equivalent of merge.rs.

import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { loadCharacter, measureCall } from './harness.mjs';

const geometries = (await loadCharacter(process.argv[2])).meshes.map(({ geometry }) => geometry);
const seconds = measureCall(200, () => mergeGeometries(geometries));
const vertexCount = mergeGeometries(geometries).attributes.position.count;
console.log(JSON.stringify({ seconds, vertices: vertexCount }));
