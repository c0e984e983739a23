// An orbiting camera with mouse, touch and keyboard input.

import { type Box3, PerspectiveCamera, Spherical, Vector3 } from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { DEFAULT_VIEW_DIRECTION, frameBox, setDepthRange } from './framing.js';

const KEY_DIRECTIONS: Record<string, [right: number, up: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const KEY_ZOOM_FACTORS: Record<string, number> = { '+': 0.85, '=': 0.85, '-': 1 / 0.85 };
const KEY_ROTATION_RADIANS = Math.PI / 36;
/** A fraction of the distance to the target. */
const KEY_PAN_FRACTION = 0.025;
const MARGIN_FACTOR = 1.08;

export class OrbitCamera {
  readonly camera = new PerspectiveCamera(35);
  /** Whether the user has moved the camera since the last `fitToBox`. */
  hasUserMoved = false;

  readonly #inputElement: HTMLElement;
  readonly #onChange: () => void;
  #controls: OrbitControls;

  constructor(inputElement: HTMLElement, onChange: () => void) {
    this.#inputElement = inputElement;
    this.#onChange = onChange;
    this.camera.position.copy(DEFAULT_VIEW_DIRECTION);
    this.#controls = this.#createControls(new Vector3());
    this.disconnectInput();
    // `OrbitControls` does not report a pan under 1 mm, which is significant for a small model.
    inputElement.addEventListener('pointermove', ({ buttons }) => buttons && this.#handleMove());
  }

  /** Creates new controls, because those of older three.js releases cannot be reconnected. */
  connectInput(): void {
    this.disconnectInput();
    this.#controls = this.#createControls(this.#controls.target);
  }

  /** Removes the controls' listeners, some of which are on the document. */
  disconnectInput(): void {
    this.#controls.dispose();
  }

  #createControls(target: Vector3): OrbitControls {
    // The constructor updates the camera with the origin as its target.
    const savedPosition = this.camera.position.clone();
    const controls = new OrbitControls(this.camera, this.#inputElement);
    this.camera.position.copy(savedPosition);
    controls.target.copy(target);
    controls.zoomToCursor = true;
    controls.minDistance = 1e-6;
    controls.update();
    controls.addEventListener('change', () => this.#handleMove());
    return controls;
  }

  /** Updates the clip planes and the matrices. Call it before drawing or picking. */
  updateMatrices(): void {
    setDepthRange(this.camera, this.#controls.getDistance());
  }

  fitToBox(box: Box3): void {
    if (box.isEmpty()) return;
    const viewDirection = this.camera.getWorldDirection(new Vector3()).negate();
    this.setTarget(frameBox(this.camera, box, viewDirection, MARGIN_FACTOR));
    this.hasUserMoved = false;
  }

  /** Rotates the camera towards `target`, which becomes the centre of the orbit. */
  setTarget(target: Vector3): void {
    this.#controls.target.copy(target);
    this.#controls.update();
  }

  /** Preserves the view when the floating origin moves by `delta`. */
  compensateOriginShift(delta: Vector3): void {
    const { hasUserMoved } = this;
    this.#translateView(delta.clone().negate());
    this.#controls.update();
    this.hasUserMoved = hasUserMoved;
  }

  /** Returns whether the key is a camera control. */
  handleKey({ key, shiftKey }: KeyboardEvent): boolean {
    const [keyDirection, zoomFactor] = [KEY_DIRECTIONS[key], KEY_ZOOM_FACTORS[key]];
    if (!keyDirection && !zoomFactor) return false;
    const { position, quaternion } = this.camera;
    const { target } = this.#controls;
    const sphericalOffset = new Spherical().setFromVector3(position.clone().sub(target));
    if (zoomFactor) {
      sphericalOffset.radius *= zoomFactor;
    } else if (shiftKey) {
      const panDirection = new Vector3(...keyDirection, 0).applyQuaternion(quaternion);
      this.#translateView(panDirection.multiplyScalar(sphericalOffset.radius * KEY_PAN_FRACTION));
    } else {
      sphericalOffset.theta += keyDirection[0] * KEY_ROTATION_RADIANS;
      sphericalOffset.phi -= keyDirection[1] * KEY_ROTATION_RADIANS;
    }
    position.setFromSpherical(sphericalOffset.makeSafe()).add(target);
    this.#controls.update();
    this.#handleMove();
    return true;
  }

  #handleMove(): void {
    this.hasUserMoved = true;
    this.#onChange();
  }

  #translateView(translation: Vector3): void {
    this.camera.position.add(translation);
    this.#controls.target.add(translation);
  }
}
