// `node features.mjs DIRECTORY SCALE [FILTER,...]` times the npm package's features in Node, on the
// inputs of `cargo xtask bench features` at a SCALE of 1 or 10. It prints each job's label and
// seconds as JSON. With filters, it runs only the jobs whose label or file contains one.

import { readdirSync, readFileSync } from 'node:fs';
import { load, loadWardrobe } from '../../web/dist/index.js';
import { Stage, Wardrobe } from '../../web/dist/three/index.js';
import { AnimationMixer, Ray, Vector3 } from '../../web/node_modules/three/build/three.module.js';

/** A job is not repeated once its samples add up to this time. */
const REPEAT_BUDGET_SECONDS = 1;
const MAX_SAMPLE_COUNT = 3;
const WARDROBE_ARGUMENTS = ['wardrobe.glb', { skeleton: 'skeleton.glb' }];

const [inputDirectory, scale, filterList = ''] = process.argv.slice(2);
process.chdir(inputDirectory);

function createScaledArray(baseLength, createElement) {
  return Array.from({ length: baseLength * scale }, (_, index) => createElement(index));
}

async function loadOntoStage(file) {
  const stage = await Stage.create();
  const { error } = await stage.load(file);
  if (error) throw error;
  return stage;
}

async function createCrowd(wardrobe) {
  const avatars = await Promise.all(createScaledArray(100, () => wardrobe.createAvatar()));
  await Promise.all(avatars.map((avatar, seed) => avatar.shuffle(seed)));
  return avatars;
}

// Each `prepare` function does a job's untimed setup, and returns the function to time.

const prepareLoadWith = (options) => (file) => () => load(file, options);

const prepareStageLoad = (file) => () => loadOntoStage(file);

async function prepareFirstPick(file) {
  const stage = await loadOntoStage(file);
  const center = stage.bounds().getCenter(new Vector3());
  return () => stage.pick(new Ray(center, new Vector3(0, 0, 1))).then(() => stage.dispose());
}

function prepareDirectoryLoad(directory) {
  const fileNames = readdirSync(directory).filter((name) => name.endsWith('.obj'));
  const fileContents = fileNames.map((name) => readFileSync(`${directory}/${name}`));
  return () => Promise.all(fileContents.map((bytes) => load(bytes)));
}

async function prepareDress() {
  const wardrobe = await Wardrobe.load(...WARDROBE_ARGUMENTS);
  return () => createCrowd(wardrobe);
}

async function preparePose() {
  const avatars = await createCrowd(await Wardrobe.load(...WARDROBE_ARGUMENTS));
  const mixers = avatars.map((avatar) => new AnimationMixer(avatar));
  for (const mixer of mixers) mixer.clipAction('walk').play();
  return () => {
    for (let frame = 0; frame < 10; frame++) {
      for (const mixer of mixers) {
        mixer.update(1 / 60);
        mixer.getRoot().updateMatrixWorld();
      }
    }
  };
}

async function prepareBake() {
  const wardrobe = await loadWardrobe(...WARDROBE_ARGUMENTS);
  const shuffleResults = await Promise.all(
    createScaledArray(10, (seed) => wardrobe.dress(null, { shuffle: seed })),
  );
  return () => Promise.all(shuffleResults.map(({ outfit }) => wardrobe.bake(outfit)));
}

const JOBS = [
  ['OBJ, 2 M triangles with UVs and normals', 'uv-normals.obj', prepareLoadWith()],
  ['The same in UTF-16', 'utf16.obj', prepareLoadWith()],
  ['The same in gzip', 'uv-normals.obj.gz', prepareLoadWith()],
  ['The same in zip', 'uv-normals.zip', prepareLoadWith()],
  ['OBJ, flat normals', 'positions.obj', prepareLoadWith({ normals: 'flat' })],
  ['OBJ, smooth normals', 'positions.obj', prepareLoadWith({ normals: 'smooth' })],
  ['OBJ, 2 M points', 'cloud.obj', prepareLoadWith()],
  ['OBJ, a concave face of 1 M corners', 'ngon.obj', prepareLoadWith()],
  ['OBJ, 100,000 groups', 'groups.obj', prepareLoadWith()],
  ['The same onto the stage', 'groups.obj', prepareStageLoad],
  ['OBJ, 100,000 materials', 'materials.obj', prepareLoadWith()],
  ['The same onto the stage', 'materials.obj', prepareStageLoad],
  ['2,000 small files, from bytes', 'small', prepareDirectoryLoad],
  ['GLB, 2 M triangles', 'uv-normals.glb', prepareLoadWith()],
  ['GLB, tangents', 'uv-normals.glb', prepareLoadWith({ tangents: true })],
  ['GLB, meshopt', 'meshopt.glb', prepareLoadWith()],
  ['glTF, 100,000 meshes', 'nodes.gltf', prepareLoadWith()],
  ['Text FBX, 2 M triangles', 'mesh.fbx', prepareLoadWith()],
  ['The first pick of 2 M triangles', 'uv-normals.glb', prepareFirstPick],
  ['The first pick of 100,000 groups', 'groups.obj', prepareFirstPick],
  ['Bake 100 outfits', 'wardrobe.glb', prepareBake],
  ['Create and dress 1,000 avatars', 'wardrobe.glb', prepareDress],
  ['Pose them for 10 frames, in three.js', 'wardrobe.glb', preparePose],
];

const jobResults = [];
for (const [label, file, prepareJob] of JOBS) {
  if (!filterList.split(',').some((filter) => `${label} ${file}`.includes(filter))) continue;
  // Puts the file in the page cache, so that disk reads are not measured.
  if (file.includes('.')) readFileSync(file);
  const sampleSeconds = [];
  const getElapsedSeconds = () => sampleSeconds.reduce((sum, seconds) => sum + seconds, 0);
  while (sampleSeconds.length < MAX_SAMPLE_COUNT && getElapsedSeconds() < REPEAT_BUDGET_SECONDS) {
    const runJob = await prepareJob(file);
    const startTime = performance.now();
    await runJob();
    sampleSeconds.push((performance.now() - startTime) / 1000);
  }
  jobResults.push([label, Math.min(...sampleSeconds)]);
}
console.log(JSON.stringify(jobResults));
