// Runs in the browser. A stage and a renderer, lit so that a diffuse surface has its base colour.

import { Stage } from 'meshwright/three';
import * as THREE from 'three';

export const stage = await Stage.create();
export const renderer = new THREE.WebGLRenderer();
export const camera = new THREE.PerspectiveCamera(40, 1, 0.1, 100);
export const scene = new THREE.Scene().add(stage, new THREE.AmbientLight('white', Math.PI));
renderer.setSize(64, 64);

/** The final event of each request, as `type id`. */
export const completionLog = [];
for (const type of ['load', 'error', 'cancel']) {
  stage.addEventListener(type, ({ id }) => completionLog.push(`${type} ${id}`));
}

/** Aims the camera along -Z at `worldPoint`, and returns a raycaster through the view's centre. */
export function aimCamera(worldPoint, distance = 3) {
  camera.position.copy(stage.toScene(worldPoint)).z += distance;
  camera.updateMatrixWorld();
  const raycaster = new THREE.Raycaster();
  raycaster.setFromCamera(new THREE.Vector2(), camera);
  return raycaster;
}

/** Renders a frame, and returns the RGBA channels of a square region. */
export function renderPixels(x = 0, y = 0, sideLength = 64) {
  renderer.render(scene, camera);
  const [gl, pixels] = [renderer.getContext(), new Uint8Array(sideLength * sideLength * 4)];
  gl.readPixels(x, y, sideLength, sideLength, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return [...pixels];
}

export function readColorAt(worldPoint) {
  aimCamera(worldPoint);
  return renderPixels(32, 32, 1).slice(0, 3);
}
