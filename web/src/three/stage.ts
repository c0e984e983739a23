// The stage as a three.js object. It forwards commands to the core, and applies the core's events.

import { Box3, Object3D, type Ray, type Raycaster, Vector3 } from 'three';
import { type ColorValue, toCssColor } from '../color.js';
import type { Vec3 } from '../model.js';
import { pageStageCore, redactUrl, redactUrlsInText } from '../ready.js';
import { getSourceName, type Source, toFileMap } from '../source.js';
import { chooseDefaultId, getSourceKey, type IdClaim, parseUnnamedLoad } from './default-ids.js';
import { ModelObject } from './model-object.js';
import { type Hit, isAnimated, Picker } from './picking.js';
import { type CoreEvent, StageCore } from './stage-core.js';
import { type StageContent, StageItem, validateContent } from './stage-item.js';
import { PendingRequests, type RequestHandlers } from './stage-requests.js';
import type * as types from './stage-types.js';

/**
 * Named models in one world. Regardless of download completion order, the result is that of
 * running the successful requests in call order. The stage disposes of the objects that it removes.
 *
 * Ids and labels are converted to strings, because the WebAssembly glue does not check types.
 */
export class Stage extends Object3D<types.StageEvents> {
  readonly #core = new StageCore((event) => this.#handleEvent(event));
  readonly #pendingRequests = new PendingRequests(this.#core, (progress) =>
    this.dispatchEvent({ type: 'progress', ...progress }),
  );
  /** Keyed by the number of the request that added the item. */
  readonly #itemsByRequestId = new Map<number, StageItem>();
  readonly #picker = new Picker();
  #origin: Vec3 = [0, 0, 0];
  #selectedId: string | null = null;

  static async create(): Promise<Stage> {
    await pageStageCore.start();
    return new Stage();
  }

  /** Handles one of the four page messages. An invalid one only dispatches an `error` event. */
  send(method: string, argument: string | object = ''): void {
    const argumentText = typeof argument === 'string' ? argument : JSON.stringify(argument);
    const unnamedLoad = String(method) === 'LoadObjModel' && parseUnnamedLoad(argumentText);
    if (!unnamedLoad || redactUrl(unnamedLoad.url) === unnamedLoad.url) {
      this.#core.execute((core) => core.send(String(method), String(argumentText)));
      return;
    }
    // The core would use the URL as the id, including its secrets.
    const sourceKey = getSourceKey(unnamedLoad.url, undefined);
    const { id } = this.#claimId(
      undefined,
      redactUrl(unnamedLoad.url),
      sourceKey,
      this.settings.mode,
    );
    this.#core.execute((core) => core.send('LoadObjModel', JSON.stringify({ ...unnamedLoad, id })));
  }

  /** The settings that the next request will use. */
  get settings(): types.Settings {
    return this.#core.settings;
  }

  /** Updates the settings of subsequent requests. Invalid `changes` throw, and have no effect. */
  configure(changes: types.SettingsChanges): void {
    this.#core.execute((core) => core.configure(this.#mergeSettings(changes)));
  }

  /** Loads and adds a model. Only invalid settings reject: a failure is an outcome and an event. */
  load(source: Source, options: types.RequestOptions = {}): Promise<types.Outcome> {
    const files = toFileMap(options.files);
    const name = getSourceName(source, options.name, files);
    const { id, base, request, limits, signal } = options;
    const { mode, scale, offset, up, recenter, encoding, color } = options;
    const mergedSettings = this.#mergeSettings({
      mode,
      scale,
      offset,
      up,
      recenter,
      encoding,
      color,
    });
    const sourceKey = getSourceKey(source, options.name);
    const claim = this.#claimId(id, redactUrlsInText(name), sourceKey, mode ?? this.settings.mode);
    const onStart: RequestHandlers['onStart'] = (requestId, settings, completionSignal) => {
      const cancelRequest = () => this.#core.execute((core) => core.cancel(requestId));
      signal?.addEventListener('abort', cancelRequest, { signal: completionSignal });
      if (signal?.aborted) return cancelRequest();
      const loadOptions = { ...settings, name, files, base, limits, request };
      this.#pendingRequests.loadContent(requestId, source, loadOptions);
    };
    return new Promise((onComplete) => {
      this.#core.execute((core) => {
        this.#pendingRequests.addRequest(core.request(claim.id, mergedSettings), {
          ...claim,
          onStart,
          onComplete,
        });
      });
    });
  }

  /**
   * Adds an avatar, a model or a model's clone, translated by `shift`, and takes ownership of it.
   * It throws for any other object, and for one that has been disposed of.
   */
  show(
    id: string,
    content: StageContent,
    { shift = [0, 0, 0], mode = 'add' }: { shift?: Vec3; mode?: types.Settings['mode'] } = {},
  ): void {
    validateContent(content);
    id = String(id);
    const translation = toCoordinates(shift);
    this.#core.execute((core) => {
      const requestId = core.request(id, { mode });
      // The request starts after this command. Until then, the caller still owns `content`.
      let isAccepted = false;
      const onStart = () => isAccepted && this.#pendingRequests.submitContent(requestId, content);
      this.#pendingRequests.addRequest(requestId, { id, onStart });
      try {
        core.setShift(id, translation);
      } catch (error) {
        core.cancel(requestId);
        throw error;
      }
      if (content instanceof ModelObject) content.detachFromOriginal();
      isAccepted = true;
    });
    for (const entry of this.entries) {
      if (entry.object === content && entry.id !== id) this.unload(entry.id);
    }
  }

  /** Cancels the pending requests for `id`, or all pending requests. */
  cancel(id?: string): void {
    const requestIds = this.#pendingRequests.findRequestIds(id === undefined ? id : String(id));
    this.#core.execute((core) => {
      for (const requestId of requestIds) core.cancel(requestId);
    });
  }

  /** Removes the model `id`, and cancels its requests. Returns whether either existed. */
  unload(id: string): boolean {
    return this.#core.execute((core) => core.remove(String(id)));
  }

  /** Removes every model and cancels every request, as `ClearObjModel` does. */
  unloadAll(): void {
    this.#core.execute((core) => core.clear());
  }

  /** All models, including hidden ones, in request order. */
  get entries(): types.Entry[] {
    return [...this.#itemsByRequestId]
      .sort(([leftRequestId], [rightRequestId]) => leftRequestId - rightRequestId)
      .map(([, item]) => item.entry);
  }

  get modelIds(): string[] {
    return this.entries.map((entry) => entry.id);
  }

  entry(id: string): types.Entry | undefined {
    return [...this.#itemsByRequestId.values()].find(({ entry }) => entry.id === String(id))?.entry;
  }

  get isLoading(): boolean {
    return this.#pendingRequests.size > 0;
  }

  /** Overrides a model's base colours. `null` restores the file's materials. */
  setColor(id: string, color: ColorValue | null): void {
    this.#core.execute((core) => core.recolor(String(id), toCssColor(color) ?? ''));
  }

  setVisible(id: string, visible: boolean): void {
    this.#core.execute((core) => core.setVisible(String(id), Boolean(visible)));
  }

  /** Sets a model's world-space translation, which is applied after its placement. */
  setShift(id: string, shift: Vec3): void {
    this.#core.execute((core) => core.setShift(String(id), toCoordinates(shift)));
  }

  setLabel(id: string, label: string): void {
    this.#core.execute((core) => core.setLabel(String(id), String(label)));
  }

  get selection(): string | null {
    return this.#selectedId;
  }

  /** `null`, or an id that is not on the stage, clears the selection. */
  select(id: string | null): void {
    this.#core.execute((core) => core.select(id === null || id === undefined ? null : String(id)));
  }

  /** Finds the nearest visible surface along a scene-space ray. Avatars use their current pose. */
  async pick(raySource: Raycaster | Ray): Promise<types.Pick | null> {
    const ray = ('ray' in raySource ? raySource.ray : raySource).clone();
    const worldRayOrigin = this.toWorld(ray.origin);
    const pickPromises = [...this.#itemsByRequestId].map(async ([requestId, item]) => {
      if (!item.entry.visible) return [];
      const isOnStage = () => this.#itemsByRequestId.has(requestId);
      const hit = await this.#picker.findNearestHit(item.entry.object, ray).catch((error) => {
        if (isOnStage()) throw error;
      });
      return hit && isOnStage() ? [this.#createPick(item, hit, worldRayOrigin)] : [];
    });
    const picks = (await Promise.all(pickPromises)).flat();
    return picks.sort((left, right) => left.distance - right.distance)[0] ?? null;
  }

  /** Picks, then selects the model that was hit. A miss clears the selection. */
  async click(raySource: Raycaster | Ray): Promise<types.Pick | null> {
    const pick = await this.pick(raySource);
    this.select(pick?.id ?? null);
    return pick;
  }

  /** Builds the BVHs now instead of at the first pick. They hold a copy of the positions. */
  async preparePicking(): Promise<void> {
    const pickTargets = this.entries
      .map((entry) => entry.object)
      .filter((object) => object instanceof ModelObject)
      .filter((object) => !isAnimated(object.model))
      .map((object) => this.#picker.prepareTarget(object));
    await Promise.allSettled(pickTargets.map((target) => target.nodeIndicesByBatch));
  }

  /** Returns the bounds of the model `id`, or of all visible models, in the stage's local space. */
  bounds(id?: string): Box3 {
    const totalBounds = new Box3();
    for (const item of this.#itemsByRequestId.values()) {
      const isIncluded = id === undefined ? item.entry.visible : item.entry.id === String(id);
      if (isIncluded) totalBounds.union(item.computeBounds());
    }
    return totalBounds;
  }

  /** The floating origin: the world position of the stage's local zero. It preserves precision. */
  get origin(): Vec3 {
    return [...this.#origin];
  }

  /** Fixes the floating origin at `origin`. With `null`, the stage moves it automatically again. */
  pinOrigin(origin: Vec3 | null): void {
    this.#core.execute((core) => core.pinOrigin(origin && toCoordinates(origin)));
  }

  /** Keeps the floating origin near a scene-space `point`, such as the camera. Call it per frame. */
  follow(point: Vector3): void {
    this.#core.execute((core) => core.follow(...this.toWorld(point)));
  }

  /** Converts `point` from scene to world coordinates. */
  toWorld(point: Vector3): Vec3 {
    const localPoint = this.worldToLocal(point.clone());
    return localPoint.add(new Vector3(...this.#origin)).toArray();
  }

  /** Converts `point` from world to scene coordinates. */
  toScene(point: Vec3): Vector3 {
    return this.localToWorld(new Vector3(...point).sub(new Vector3(...this.#origin)));
  }

  /** Calls `unloadAll`. The stage has no other resources that need explicit disposal. */
  override dispose(): void {
    this.unloadAll();
    // Older three.js releases have no `Object3D.dispose` that would dispatch this event.
    this.dispatchEvent({ type: 'dispose' });
  }

  #mergeSettings(changes: types.SettingsChanges): types.Settings {
    const color = changes.color === undefined ? undefined : toCssColor(changes.color);
    const definedEntries = Object.entries({ ...changes, color }).filter(
      ([, value]) => value !== undefined,
    );
    return { ...this.settings, ...Object.fromEntries(definedEntries) };
  }

  /** Uses `id`, or chooses a default. In `replace` mode, existing ids are about to become free. */
  #claimId(
    id: string | undefined,
    name: string,
    sourceKey: unknown,
    mode: types.Settings['mode'],
  ): IdClaim {
    if (id !== undefined) return { id: String(id) };
    const itemClaims = Array.from(this.#itemsByRequestId.values(), (item) => item.claim);
    const claims = mode === 'replace' ? [] : [...itemClaims, ...this.#pendingRequests.claims];
    return { id: chooseDefaultId(name, sourceKey, claims), sourceKey };
  }

  #createPick(item: StageItem, hit: Hit, worldRayOrigin: Vec3): types.Pick {
    const worldPoint = this.toWorld(hit.point);
    return {
      id: item.entry.id,
      label: item.entry.label,
      part: hit.partName,
      object: hit.object,
      point: item.toFilePoint(hit.point),
      worldPoint,
      scenePoint: hit.point,
      normal: hit.normal.transformDirection(this.matrixWorld.clone().invert()).toArray(),
      distance: new Vector3(...worldPoint).distanceTo(new Vector3(...worldRayOrigin)),
    };
  }

  #handleEvent(event: CoreEvent): void {
    switch (event.type) {
      case 'requested': {
        const { request, id, source } = event;
        // The core's `Settings` may omit fields only as an input.
        const settings = event.settings as Required<typeof event.settings>;
        this.#pendingRequests.startRequest(request, settings, {
          id,
          // A page message's id is a default id if it derives from the URL.
          sourceKey: id.startsWith(redactUrl(source)) ? getSourceKey(source, undefined) : undefined,
          onStart: () => this.#pendingRequests.loadContent(request, source, settings),
        });
        this.dispatchEvent({ type: 'request', id, request });
        break;
      }
      case 'loaded': {
        const { request, id } = event;
        const entry = this.#itemsByRequestId.get(request)?.entry;
        this.#pendingRequests.completeRequest(request, { status: 'loaded', id, entry });
        this.dispatchEvent({ type: 'load', id, request, entry });
        break;
      }
      case 'failed': {
        const { request, id, message } = event;
        const error = request === null ? undefined : this.#pendingRequests.getError(request);
        const outcome = { status: 'failed', id: id ?? '', message, error } as const;
        if (request !== null) this.#pendingRequests.completeRequest(request, outcome);
        this.dispatchEvent({ type: 'error', id, request, message, error });
        break;
      }
      case 'cancelled':
        this.#pendingRequests.completeRequest(event.request, { status: 'cancelled', id: event.id });
        this.dispatchEvent({ type: 'cancel', id: event.id, request: event.request });
        break;
      case 'added':
      case 'changed': {
        const item =
          this.#itemsByRequestId.get(event.request) ?? this.#addItem(event.request, event.look);
        item.applyLook(event.look, this.#origin);
        this.dispatchEvent({ type: 'change', id: event.id });
        break;
      }
      case 'removed':
        this.#removeItem(event.request);
        this.dispatchEvent({ type: 'change', id: event.id });
        break;
      case 'selected':
        this.#selectedId = event.id;
        this.dispatchEvent({ type: 'select', id: event.id });
        break;
      case 'origin_moved': {
        const delta = event.origin.map(
          (coordinate, axis) => coordinate - this.#origin[axis],
        ) as Vec3;
        this.#origin = event.origin;
        for (const item of this.#itemsByRequestId.values()) item.updatePosition(this.#origin);
        this.dispatchEvent({ type: 'origin', origin: this.origin, delta });
      }
    }
  }

  #addItem(requestId: number, look: types.Look): StageItem {
    const { claim, content } = this.#pendingRequests.takeContent(requestId);
    const { id } = claim;
    const item = new StageItem(claim, content, look, {
      onDress: () => this.dispatchEvent({ type: 'change', id }),
      onDispose: () => {
        // `unload` would also cancel a request that is about to replace the object.
        if (this.#pendingRequests.findRequestIds(id).length === 0) this.unload(id);
      },
    });
    this.#itemsByRequestId.set(requestId, item);
    this.add(item.group);
    return item;
  }

  #removeItem(requestId: number): void {
    const item = this.#itemsByRequestId.get(requestId) as StageItem;
    this.#itemsByRequestId.delete(requestId);
    item.detach();
    this.#picker.removeTarget(item.entry.object);
    // A pending request may be about to add the same object again.
    if (!this.#pendingRequests.hasContent(item.entry.object)) item.disposeContent();
  }
}

/** The core rejects any number of coordinates other than three. */
const toCoordinates = (point: Vec3): Float64Array => Float64Array.from(point ?? []);
