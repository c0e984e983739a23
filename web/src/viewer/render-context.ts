// A canvas, its WebGL context, and the resources whose lifetime is that of the context.

import { Box3, type Object3D, PerspectiveCamera, Vector2, Vector3, WebGLRenderer } from 'three';
import { DEFAULT_VIEW_DIRECTION, frameBox } from './framing.js';
import { LitScene } from './lit-scene.js';
import { OutlinePass } from './outline.js';

/** A higher ratio costs fill rate for little visible gain. */
const MAX_PIXEL_RATIO = 2;
const THUMBNAIL_MARGIN_FACTOR = 1.06;

interface ContextListeners {
  onContextLost(): void;
  onContextRestored(): void;
}

export class RenderContext {
  readonly renderer = new WebGLRenderer({ antialias: true, alpha: true });
  readonly #outlinePass = new OutlinePass();
  readonly #scene: LitScene;
  readonly #listenerController = new AbortController();

  constructor(scene: LitScene, listeners: ContextListeners) {
    this.#scene = scene;
    const [canvas, { signal }] = [this.renderer.domElement, this.#listenerController];
    canvas.addEventListener('webglcontextlost', listeners.onContextLost, { signal });
    canvas.addEventListener('webglcontextrestored', listeners.onContextRestored, { signal });
  }

  /** `viewSize` is in CSS pixels. */
  renderFrame(camera: PerspectiveCamera, viewSize: Vector2, outlinedObject?: Object3D): void {
    const { renderer } = this;
    const pixelRatio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    if (
      !renderer.getSize(new Vector2()).equals(viewSize) ||
      renderer.getPixelRatio() !== pixelRatio
    ) {
      renderer.setDrawingBufferSize(viewSize.x, viewSize.y, pixelRatio);
    }
    this.#scene.alignLight(camera);
    renderer.render(this.#scene, camera);
    if (outlinedObject) this.#outlinePass.render(renderer, outlinedObject, camera);
  }

  /** Renders into a corner of the main canvas to reuse its GPU resources. Redraw it afterwards. */
  renderThumbnail(object: Object3D, targetCanvas: HTMLCanvasElement): void {
    const { renderer } = this;
    const sourceCanvas = renderer.domElement;
    const thumbnailPixelSize = Math.min(
      targetCanvas.width,
      sourceCanvas.width,
      sourceCanvas.height,
    );
    const [scene, camera] = [new LitScene(this.#scene.environment), new PerspectiveCamera(20)];
    scene.children.push(object);
    scene.updateMatrixWorld(true);
    const box = new Box3().setFromObject(object, true);
    if (box.isEmpty()) return;
    frameBox(camera, box, chooseViewDirection(box), THUMBNAIL_MARGIN_FACTOR);
    scene.alignLight(camera);

    const canvasSize = renderer.getSize(new Vector2());
    const viewportSize = thumbnailPixelSize / renderer.getPixelRatio();
    renderer.setViewport(0, 0, viewportSize, viewportSize);
    renderer.render(scene, camera);
    renderer.setViewport(0, 0, canvasSize.x, canvasSize.y);
    const sourceRect = [
      0,
      sourceCanvas.height - thumbnailPixelSize,
      thumbnailPixelSize,
      thumbnailPixelSize,
    ] as const;
    const targetRect = [0, 0, targetCanvas.width, targetCanvas.height] as const;
    const context = targetCanvas.getContext('2d');
    context?.clearRect(...targetRect);
    context?.drawImage(sourceCanvas, ...sourceRect, ...targetRect);
  }

  dispose(): void {
    this.#listenerController.abort();
    this.#outlinePass.dispose();
    this.#scene.releaseGpuResources();
    this.renderer.dispose();
    // Browsers limit the number of contexts, and garbage collection frees them too late.
    this.renderer.forceContextLoss();
    this.renderer.domElement.remove();
  }
}

/** Avoids an edge-on view of a flat object, such as a shield. */
function chooseViewDirection(box: Box3): Vector3 {
  const boxSize = box.getSize(new Vector3());
  const { x, y, z } = DEFAULT_VIEW_DIRECTION;
  if (boxSize.x < 0.5 * boxSize.z && boxSize.x < boxSize.y) return new Vector3(z, y, x);
  return boxSize.y < 0.4 * boxSize.z ? new Vector3(x, z, x).normalize() : DEFAULT_VIEW_DIRECTION;
}
