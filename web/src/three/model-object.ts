// A model as a hierarchy of three.js objects.

import {
  AnimationClip,
  Bone,
  type BufferGeometry,
  Group,
  type Material,
  type Object3D,
  type Skeleton,
  SkinnedMesh,
} from 'three';
import type * as schema from '../model.js';
import { type Coroutine, runInTimeSlices } from '../time-slicing.js';
import { createNameAllocator, createTrack } from './clips.js';
import {
  applyTransform,
  createDrawable,
  createGeometry,
  type Drawable,
  flipTextureV,
} from './geometry.js';
import { MaterialCache } from './material-cache.js';
import type { VertexLayout } from './materials.js';
import { bindSkeleton, createSkeleton } from './skinning.js';
import { TextureCache } from './texture-cache.js';
import { addUserData } from './user-data.js';

/** Returns a replacement for the file's material `name`, or `undefined` to keep that material. */
export type MaterialOverride = (name: string, layout: VertexLayout) => Material | undefined;

export interface BuildOptions {
  signal?: AbortSignal;
  substitute?: MaterialOverride;
  /** Flips the V coordinate of the model's UVs, to match textures from three.js's `TextureLoader`. */
  isVUp?: boolean;
}

/** The number of nodes or primitives that are built between two yields. */
const YIELD_INTERVAL = 64;

/**
 * A loaded model, at its world position. Its clips are in `animations`.
 * A node with one primitive is a `Mesh`, and a node with several is a `Group` of meshes.
 */
export class ModelObject extends Group {
  /** The source data: arrays, counts, bounds and warnings. */
  declare readonly model: schema.Model;
  /** The object for each of `model.nodes`. */
  readonly nodes: Object3D[] = [];
  #textureCache?: TextureCache;
  #materialCache?: MaterialCache;
  #skeletons: Skeleton[] = [];
  /** For a clone, the object whose materials and skeletons it uses. */
  #originalObject?: ModelObject;
  /** This object and its clones on a stage each hold a reference to the geometries and textures. */
  #sharedResources = { referenceCount: 1, geometries: [] as BufferGeometry[] };
  #isDisposed = false;

  /** Decodes the textures and builds the objects, in short time slices. */
  static async from(model: schema.Model, options: BuildOptions = {}): Promise<ModelObject> {
    const { signal, substitute: materialOverride, isVUp } = options;
    const textureCache = new TextureCache(model, isVUp);
    try {
      await textureCache.decodeImages(model.images.keys());
      return await runInTimeSlices(
        ModelObject.buildHierarchy(model, textureCache, materialOverride),
        signal,
      );
    } catch (error) {
      textureCache.dispose();
      throw error;
    }
  }

  /** @internal */
  static *buildHierarchy(
    model: schema.Model,
    textureCache: TextureCache,
    materialOverride?: MaterialOverride,
  ): Coroutine<ModelObject> {
    const root = Object.assign(new ModelObject(), { model });
    addUserData(root, model.sceneExtras);
    const materialCache = new MaterialCache(model.materials, textureCache);
    [root.#textureCache, root.#materialCache] = [textureCache, materialCache];
    const resolveMaterial = (primitive: schema.Primitive): Material => {
      const materialIndex = primitive.material;
      const replacementMaterial =
        materialIndex !== null &&
        materialOverride?.(model.materials[materialIndex].name, primitive);
      if (replacementMaterial) return materialCache.adaptMaterial(replacementMaterial, primitive);
      return materialCache.getMaterial(materialIndex, primitive);
    };

    if (textureCache.isVUp) yield* flipTextureV(model);

    const jointNodeIndices = new Set(model.skins.flatMap((skin) => skin.joints));
    const geometriesByMesh: BufferGeometry[][] = [];
    const drawablesByNode: Drawable[][] = [];
    // Only animation tracks need unique names, so a static model keeps the file's.
    const allocateName = model.clips.length > 0 ? createNameAllocator() : (name: string) => name;
    for (const [nodeIndex, node] of model.nodes.entries()) {
      const drawables: Drawable[] = [];
      if (node.mesh !== null) {
        const { primitives, morphs } = model.meshes[node.mesh];
        const deformation = { morphs, isSkinned: node.skin !== null };
        geometriesByMesh[node.mesh] ??= [];
        const geometries = geometriesByMesh[node.mesh];
        for (const [primitiveIndex, primitive] of primitives.entries()) {
          geometries[primitiveIndex] ??= createGeometry(primitive);
          const material = resolveMaterial(primitive);
          drawables.push(
            createDrawable(primitive, geometries[primitiveIndex], material, deformation),
          );
          if ((primitiveIndex + 1) % YIELD_INTERVAL === 0) yield;
        }
      }
      // A hidden node needs a group, since three.js would also hide the children of its mesh.
      const isJoint = jointNodeIndices.has(nodeIndex);
      const isSingleDrawable = drawables.length === 1 && !isJoint && !node.isHidden;
      const object = isSingleDrawable ? drawables[0] : isJoint ? new Bone() : new Group();
      object.name = allocateName(node.name);
      for (const drawable of isSingleDrawable ? [] : drawables) {
        drawable.name = allocateName(node.name);
        drawable.visible = !node.isHidden;
        object.add(drawable);
      }
      if (node.mesh !== null) addUserData(object, model.meshes[node.mesh].extras);
      addUserData(object, node.extras);
      applyTransform(object, node);
      (node.parent === null ? root : root.nodes[node.parent]).add(object);
      root.nodes.push(object);
      drawablesByNode.push(drawables);
      if ((nodeIndex + 1) % YIELD_INTERVAL === 0) yield;
    }

    root.#sharedResources.geometries = geometriesByMesh.flat();
    root.#skeletons = root.#createSkeletons();
    for (const [nodeIndex, { skin }] of model.skins.length > 0 ? model.nodes.entries() : []) {
      if (skin !== null) bindSkeleton(drawablesByNode[nodeIndex], root.#skeletons[skin]);
    }
    for (const clip of model.clips) {
      const tracks = clip.channels.flatMap((channel) => {
        const { property, node } = channel;
        const trackTargets = property === 'weights' ? drawablesByNode[node] : [root.nodes[node]];
        return trackTargets.map((target) => createTrack(channel, target.name));
      });
      root.animations.push(new AnimationClip(clip.name, clip.duration, tracks));
      yield;
    }
    return root;
  }

  #createSkeletons(): Skeleton[] {
    return this.model.skins.map(({ joints, inverseBinds }) => {
      const bones = joints.map((nodeIndex) => this.nodes[nodeIndex] as Bone);
      return createSkeleton(bones, inverseBinds);
    });
  }

  /** A recursive copy also gets `model` and `nodes`, so that it can be added to a stage. */
  override copy(source: Object3D, recursive = true): this {
    const firstCopyIndex = this.children.length;
    super.copy(source, recursive);
    if (!(source instanceof ModelObject && recursive)) return this;
    const copyByOriginal = new Map<Object3D, Object3D>();
    const recordCopies = (originalObjects: Object3D[], copiedObjects: Object3D[]): void => {
      for (const [index, originalObject] of originalObjects.entries()) {
        copyByOriginal.set(originalObject, copiedObjects[index]);
        recordCopies(originalObject.children, copiedObjects[index].children);
      }
    };
    recordCopies(source.children, this.children.slice(firstCopyIndex));
    this.#originalObject = source.#originalObject ?? source;
    const nodes = source.nodes.map((node) => copyByOriginal.get(node) ?? node);
    return Object.assign(this, { model: source.model, nodes });
  }

  /** @internal */
  get isDisposed(): boolean {
    return this.#isDisposed || (this.#originalObject?.isDisposed ?? false);
  }

  /** @internal Makes a clone's colour, pose and lifetime independent of its original's. */
  detachFromOriginal(): void {
    const originalObject = this.#originalObject;
    if (!originalObject) return;
    this.#originalObject = undefined;
    const { cache, copyByOriginal } = (originalObject.#materialCache as MaterialCache).clone();
    this.#materialCache = cache;
    this.#textureCache = originalObject.#textureCache;
    this.#sharedResources = originalObject.#sharedResources;
    this.#sharedResources.referenceCount++;
    this.#skeletons = this.#createSkeletons();
    this.traverse((object) => {
      const drawable = object as Drawable;
      const material = copyByOriginal.get(drawable.material as Material);
      if (material) drawable.material = material;
      if (!(object instanceof SkinnedMesh)) return;
      object.skeleton =
        this.#skeletons[originalObject.#skeletons.indexOf(object.skeleton)] ?? object.skeleton;
    });
  }

  /** @internal */
  setColorOverride(hexColor: string | null): void {
    this.#materialCache?.setColorOverride(hexColor);
  }

  /** Frees the geometries, materials and textures. Clones share them, except clones on a stage. */
  override dispose(): void {
    if (!this.#isDisposed) this.#sharedResources.referenceCount--;
    this.#isDisposed = true;
    for (const skeleton of this.#skeletons.splice(0)) skeleton.dispose();
    this.#materialCache?.dispose();
    if (this.#sharedResources.referenceCount === 0) {
      for (const geometry of this.#sharedResources.geometries.splice(0)) geometry.dispose();
      this.#textureCache?.dispose();
    }
    // Older three.js releases have no `Object3D.dispose` that would dispatch this event.
    this.dispatchEvent({ type: 'dispose' });
  }
}
