// The `<meshwright-viewer>` element: a stage and a camera, rendered on demand.

import {
  type Object3D,
  type PerspectiveCamera,
  Raycaster,
  type Scene,
  Vector2,
  Vector3,
  type WebGLRenderer,
} from 'three';
import { getErrorMessage } from '../error.js';
import type { Vec3 } from '../model.js';
import { redactUrl } from '../ready.js';
import { Stage } from '../three/stage.js';
import { addClickListener } from './clicks.js';
import type { Details } from './events.js';
import { computeOverviewBounds } from './framing.js';
import { createEnvironmentMap, LitScene } from './lit-scene.js';
import { OrbitCamera } from './orbit-camera.js';
import { Overlay, type ScreenPoint } from './overlay.js';
import { RenderContext } from './render-context.js';
import { SelectionTracker } from './selection.js';

/** Clamps the time step, so that animations do not skip ahead after the tab was suspended. */
const MAX_DELTA_SECONDS = 0.25;

/** Server-side rendering imports this module without a DOM. */
const BaseElement = globalThis.HTMLElement ?? class {};

export class MeshwrightViewer extends BaseElement {
  static readonly observedAttributes = ['src'];

  readonly #overlay = new Overlay(this.attachShadow({ mode: 'open' }));
  readonly #scene = new LitScene(createEnvironmentMap());
  readonly #orbitCamera = new OrbitCamera(this.#overlay.surface, () => this.redraw());
  /** In CSS pixels. */
  readonly #viewSize = new Vector2();
  readonly #resizeObserver = new ResizeObserver(() => this.#handleResize());
  readonly #frameCallbacks = new Set<(deltaSeconds: number) => void>();
  /** Commands that were issued before the WebAssembly was instantiated. */
  readonly #queuedCommands: ((stage: Stage) => void)[] = [];
  /** The ids of each `src` since it was last removed. A failed load keeps the earlier model. */
  readonly #srcIds = new Set<string>();
  #stagePromise?: Promise<Stage>;
  #stage?: Stage;
  #selectionTracker?: SelectionTracker;
  /** `null` once the creation of a WebGL context has failed. */
  #renderContext?: RenderContext | null;
  #frameRequestId = 0;
  #lastFrameTime?: number;
  #needsFit = false;
  /** Set when removal from the document has unloaded the model of `src`. */
  #needsSrcReload = false;
  #clickQueue: Promise<unknown> = Promise.resolve();

  constructor() {
    super();
    addClickListener(this.#overlay.surface, (x, y, clickCount) =>
      this.#handleClick(this.#overlay.toNormalizedPoint(x, y), clickCount > 1),
    );
    this.addEventListener('keydown', (event) => this.#handleKey(event));
  }

  /** Reflects the attribute. Setting `null` removes it. */
  get src(): string {
    return this.getAttribute('src') ?? '';
  }

  set src(url: string | URL | null | undefined) {
    if (url === null || url === undefined) this.removeAttribute('src');
    else this.setAttribute('src', String(url));
  }

  /** Handles one of the four page messages, as a Unity instance does. `_objectName` is ignored. */
  SendMessage(_objectName: string, method: string, argument?: string | object): void {
    const argumentText =
      typeof argument === 'string' ? argument : JSON.stringify(argument ?? undefined);
    this.#runCommand((stage) => stage.send(method, argumentText));
  }

  /** The ids of all models, including hidden ones, in request order. */
  get modelIds(): string[] {
    return this.#stage?.modelIds ?? [];
  }

  /** Resolves to the stage, which has the operations that page messages lack. */
  get ready(): Promise<Stage> {
    this.#stagePromise ??= Stage.create().then(
      (stage) => this.#attachStage(stage),
      (error) => {
        this.#stagePromise = undefined;
        this.#reportFailure(error);
        throw error;
      },
    );
    return this.#stagePromise;
  }

  /** The rendered scene, to which callers may add objects. Call `redraw` after a change. */
  get scene(): Scene {
    return this.#scene;
  }

  get camera(): PerspectiveCamera {
    return this.#orbitCamera.camera;
  }

  /** Defined from the first frame until the element is removed from the document. */
  get renderer(): WebGLRenderer | undefined {
    return this.#renderContext?.renderer;
  }

  /** Frames the model `id`, or all visible models. */
  fit(id?: string): void {
    const stage = this.#stage;
    if (!stage) return;
    this.#needsFit = false;
    this.#orbitCamera.fitToBox(id === undefined ? computeOverviewBounds(stage) : stage.bounds(id));
    this.redraw();
  }

  /** Projects a world point to CSS pixels from the top left, or to `null` behind the camera. */
  project(point: Vec3): ScreenPoint | null {
    this.#updateCamera();
    return this.#stage ? this.#toScreenPoint(this.#stage.toScene(point)) : null;
  }

  /** Requests a frame. An `mw-draw` event follows it. */
  redraw(): void {
    if (this.#viewSize.x === 0 || this.#viewSize.y === 0) this.#lastFrameTime = undefined;
    else
      this.#frameRequestId ||= requestAnimationFrame((frameTime) => this.#renderFrame(frameTime));
  }

  /** Calls `frameCallback` before every frame, with the time step. Returns a function to remove it. */
  play(frameCallback: (seconds: number) => void): () => void {
    this.#frameCallbacks.add(frameCallback);
    this.redraw();
    return () => void this.#frameCallbacks.delete(frameCallback);
  }

  /** Renders only `object` into a square `canvas`, with the viewer's lighting. */
  thumbnail(object: Object3D, canvas: HTMLCanvasElement): void {
    this.#ensureRenderContext()?.renderThumbnail(object, canvas);
    this.redraw();
  }

  connectedCallback(): void {
    // A value that was assigned before the element was defined shadows the accessor.
    if (Object.hasOwn(this, 'src')) {
      const { src } = this;
      Reflect.deleteProperty(this, 'src');
      this.src = src;
    }
    if (!this.hasAttribute('tabindex')) this.tabIndex = 0;
    // Firefox before 119 has no `role` property.
    if (!this.hasAttribute('role')) this.setAttribute('role', 'application');
    this.#orbitCamera.connectInput();
    this.#resizeObserver.observe(this.#overlay.surface);
    this.#runCommand(() => this.redraw());
    if (this.#needsSrcReload) this.#loadSrc(this.getAttribute('src'));
  }

  disconnectedCallback(): void {
    this.#orbitCamera.disconnectInput();
    // An element that is moved within the document is reconnected before this microtask runs.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#resizeObserver.disconnect();
      this.#viewSize.set(0, 0);
      this.#needsSrcReload = true;
      this.#runCommand((stage) => stage.unloadAll());
      this.#renderContext?.dispose();
      this.#renderContext = undefined;
    });
  }

  attributeChangedCallback(_name: 'src', oldUrl: string | null, url: string | null): void {
    if (url === oldUrl) return;
    this.#loadSrc(url);
    if (url) return;
    this.#runCommand((stage) => {
      const srcIds = [...this.#srcIds];
      this.#srcIds.clear();
      for (const id of srcIds) stage.unload(id);
    });
  }

  #loadSrc(url: string | null): void {
    this.#needsSrcReload = false;
    if (!url) return;
    this.#runCommand((stage) => {
      const id = redactUrl(url);
      this.#srcIds.add(id);
      stage.load(url, { id, mode: 'replace' });
    });
  }

  #runCommand(command: (stage: Stage) => void): void {
    if (this.#stage) command(this.#stage);
    else this.#queuedCommands.push(command);
    // `ready` reports a failure as an event, and the next command retries.
    this.ready.catch(() => {});
  }

  #attachStage(stage: Stage): Stage {
    const overlay = this.#overlay;
    stage.addEventListener('request', ({ id, request }) => {
      overlay.setProgress(request, 0);
      this.#emitEvent('mw-request', { id, request });
    });
    stage.addEventListener('progress', ({ id, request, done, total }) => {
      overlay.setProgress(request, total ? done / total : 0);
      this.#emitEvent('mw-progress', { id, request, done, total });
    });
    stage.addEventListener('load', ({ id, request, entry }) => {
      overlay.removeProgress(request);
      const isOnlyModel = stage.children.length === 1;
      if (entry && (isOnlyModel || !this.#orbitCamera.hasUserMoved)) this.#needsFit = true;
      this.#emitEvent('mw-load', { id, request, warnings: entry?.warnings ?? [] });
    });
    stage.addEventListener('error', ({ id, request, message }) => {
      if (request !== null) overlay.removeProgress(request);
      overlay.setMessage(message);
      this.#emitEvent('mw-error', { id, request, message });
    });
    stage.addEventListener('cancel', ({ id, request }) => {
      overlay.removeProgress(request);
      this.#emitEvent('mw-cancel', { id, request });
    });
    stage.addEventListener('change', () => this.redraw());
    stage.addEventListener('origin', ({ delta }) =>
      this.#orbitCamera.compensateOriginShift(new Vector3(...delta)),
    );
    this.#selectionTracker = new SelectionTracker(stage, (detail) => {
      this.redraw();
      this.#emitEvent('mw-select', detail);
    });

    this.#scene.add(stage);
    // `#stage` is set last, so that commands from listeners are appended to this queue.
    for (const command of this.#queuedCommands) command(stage);
    this.#queuedCommands.length = 0;
    this.#stage = stage;
    return stage;
  }

  #emitEvent<Type extends keyof Details>(type: Type, detail: Details[Type]): void {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  #reportFailure(error: unknown): void {
    const message = getErrorMessage(error);
    this.#overlay.setMessage(message);
    this.#emitEvent('mw-error', { id: null, request: null, message });
  }

  #handleKey(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    if (key === 'f' || key === 'F') this.fit();
    else if (key === 'Enter') this.#handleClick({ x: 0.5, y: 0.5 }, event.shiftKey);
    else if (key === 'Escape' && this.#selectionTracker?.hasSelection) this.#stage?.select(null);
    else if (!this.#orbitCamera.handleKey(event)) return;
    event.preventDefault();
  }

  /** Picks at `x`, `y` in [0, 1], then selects the hit or makes it the orbit target. */
  #handleClick({ x, y }: ScreenPoint, shouldSetOrbitTarget: boolean): void {
    const stage = this.#stage;
    if (!stage) return;
    this.#overlay.setMessage('');
    this.#updateCamera();
    const raycaster = new Raycaster();
    raycaster.setFromCamera(new Vector2(x * 2 - 1, 1 - y * 2), this.camera);
    // A model's first pick waits for its BVH, so the queue keeps clicks in order.
    this.#clickQueue = Promise.all([stage.pick(raycaster), this.#clickQueue]).then(
      ([pick]) => {
        if (!shouldSetOrbitTarget) this.#selectionTracker?.selectPick(pick);
        else if (pick) this.#orbitCamera.setTarget(stage.toScene(pick.worldPoint));
      },
      (error) => this.#reportFailure(error),
    );
  }

  #handleResize(): void {
    const { clientWidth: width, clientHeight: height } = this.#overlay.surface;
    this.#viewSize.set(width, height);
    if (width > 0 && height > 0) this.camera.aspect = width / height;
    this.#needsFit ||= !this.#orbitCamera.hasUserMoved;
    this.redraw();
  }

  #ensureRenderContext(): RenderContext | null {
    if (this.#renderContext !== undefined) return this.#renderContext;
    try {
      this.#renderContext = new RenderContext(this.#scene, {
        onContextLost: () =>
          this.#reportFailure('the WebGL context was lost; drawing resumes if it is restored'),
        onContextRestored: () => {
          this.#overlay.setMessage('');
          this.redraw();
        },
      });
    } catch {
      this.#renderContext = null;
      this.#reportFailure('WebGL 2 is not available in this browser, so models cannot be drawn');
      return null;
    }
    this.#overlay.surface.prepend(this.#renderContext.renderer.domElement);
    return this.#renderContext;
  }

  /** Runs the camera updates that are deferred, so that many loads cause only one per frame. */
  #updateCamera(): void {
    if (this.#needsFit) this.fit();
    // An empty stage needs no floating origin.
    if (this.#stage?.children.length) this.#stage.follow(this.camera.position);
    this.#orbitCamera.updateMatrices();
  }

  #toScreenPoint(scenePoint: Vector3): ScreenPoint | null {
    const { x, y, z } = scenePoint.project(this.camera);
    return z > 1
      ? null
      : { x: ((x + 1) / 2) * this.#viewSize.x, y: ((1 - y) / 2) * this.#viewSize.y };
  }

  #runFrameCallbacks(frameTime: number): void {
    const deltaSeconds = Math.min(
      (frameTime - (this.#lastFrameTime ?? frameTime)) / 1000,
      MAX_DELTA_SECONDS,
    );
    for (const callback of this.#frameCallbacks) {
      try {
        callback(deltaSeconds);
      } catch (error) {
        // As with event listeners, the other callbacks and later frames still run.
        reportError(error);
      }
    }
  }

  #renderFrame(frameTime: number): void {
    try {
      this.#runFrameCallbacks(frameTime);
      this.#updateCamera();
    } finally {
      // Until here, `redraw` requests no further frame, because this one includes the change.
      this.#frameRequestId = 0;
    }
    if (this.#viewSize.x === 0 || this.#viewSize.y === 0) return;
    const { entry, anchor } = this.#selectionTracker?.getVisibleSelection() ?? {};
    this.#ensureRenderContext()?.renderFrame(this.camera, this.#viewSize, entry?.object);
    const labelPoint = anchor ? this.#toScreenPoint(anchor) : null;
    this.#overlay.setLabel(entry?.label ?? '', labelPoint, this.#viewSize);
    this.dispatchEvent(new Event('mw-draw'));

    const isPlaying = this.#frameCallbacks.size > 0;
    this.#lastFrameTime = isPlaying ? frameTime : undefined;
    if (isPlaying) this.redraw();
  }
}
