// The three.js objects of one wardrobe part on one avatar.

import { Bone, type Interpolant, type Object3D, type Skeleton, Texture } from 'three';
import type { SkinBinding } from '../model.js';
import type { Avatar } from './avatar.js';
import { createSampler } from './clips.js';
import { applyTransform, createDrawable, type Drawable } from './geometry.js';
import { MaterialCache } from './material-cache.js';
import { bindSkeleton, createSkeleton } from './skinning.js';
import type { GpuResource, PartMesh, Wardrobe } from './wardrobe.js';

interface MorphState {
  partMesh: PartMesh;
  /** The `morphTargetInfluences` array that all drawables of the mesh share. */
  weights: number[];
  samplers: { clipIndex: number; sampler: Interpolant }[];
}

export class PartInstance {
  readonly slotName: string;
  readonly meshes: Drawable[] = [];
  readonly materials: MaterialCache;
  readonly #wardrobe: Wardrobe;
  readonly #graftedBones: Object3D[] = [];
  readonly #skeletons: Skeleton[] = [];
  readonly #morphStates: MorphState[] = [];
  readonly #sharedResources = new Set<GpuResource>();

  /** Creates the part's objects and attaches them to `avatar`. */
  constructor(avatar: Avatar, slotName: string, partMeshes: PartMesh[]) {
    const { wardrobe } = avatar;
    this.slotName = slotName;
    this.#wardrobe = wardrobe;
    this.materials = new MaterialCache(wardrobe.data.model.materials, wardrobe.textures);
    for (const partMesh of partMeshes) this.#attachMesh(avatar, partMesh);
    for (const material of this.materials) {
      for (const propertyValue of Object.values(material)) {
        if (propertyValue instanceof Texture) this.#sharedResources.add(propertyValue);
      }
    }
    wardrobe.adjustReferenceCounts(this.#sharedResources, 1);
  }

  #attachMesh(avatar: Avatar, partMesh: PartMesh): void {
    const { mesh, binding, geometries } = partMesh;
    const deformation = { morphs: mesh.morphs, isSkinned: 'joints' in binding };
    const weights = mesh.morphs.map((morph) => morph.weight);
    const drawables = mesh.primitives.map((primitive, primitiveIndex) => {
      const material = this.materials.getMaterial(primitive.material, primitive);
      const drawable = createDrawable(primitive, geometries[primitiveIndex], material, deformation);
      drawable.name = partMesh.name;
      drawable.userData.slot = this.slotName;
      drawable.castShadow = avatar.castShadow;
      drawable.receiveShadow = avatar.receiveShadow;
      drawable.layers.mask = avatar.layers.mask;
      if (weights.length > 0) drawable.morphTargetInfluences = weights;
      this.#sharedResources.add(geometries[primitiveIndex]);
      return drawable;
    });
    this.meshes.push(...drawables);
    if (weights.length > 0) {
      const samplers = partMesh.morphCurves.map(([clipIndex, channel]) => ({
        clipIndex,
        sampler: createSampler(channel),
      }));
      this.#morphStates.push({ partMesh, weights, samplers });
    }

    if ('joints' in binding) {
      bindSkeleton(drawables, this.#addSkeleton(avatar, binding));
      for (const drawable of drawables) avatar.add(drawable);
      return;
    }
    for (const drawable of drawables) {
      // The offset may contain shear, which position, rotation and scale cannot represent.
      drawable.matrix.fromArray(binding.offset);
      drawable.matrixAutoUpdate = false;
      drawable.matrixWorldNeedsUpdate = true;
      (binding.bone === null ? avatar : avatar.bones[binding.bone]).add(drawable);
    }
  }

  /** Attaches the grafted bones of `binding` to `avatar`, and returns the mesh's skeleton. */
  #addSkeleton(avatar: Avatar, binding: SkinBinding): Skeleton {
    const bones = [...avatar.bones];
    for (const graft of binding.grafts) {
      const bone = Object.assign(new Bone(), { name: graft.name });
      applyTransform(bone, graft);
      bones[graft.parent].add(bone);
      bones.push(bone);
      this.#graftedBones.push(bone);
    }
    const jointBones = Array.from(binding.joints, (boneIndex) => bones[boneIndex]);
    const skeleton = createSkeleton(jointBones, binding.inverseBinds);
    this.#skeletons.push(skeleton);
    return skeleton;
  }

  /** Blends the clips by `clipStates` (see `Avatar`), then applies the non-null `weightOverrides`. */
  updateMorphWeights(clipStates: number[], weightOverrides: (number | null)[]): void {
    for (const { partMesh, weights, samplers } of this.#morphStates) {
      const { morphs } = partMesh.mesh;
      for (let morphIndex = 0; morphIndex < morphs.length; morphIndex++)
        weights[morphIndex] = morphs[morphIndex].weight;
      for (const { clipIndex, sampler } of samplers) {
        const clipWeight = clipStates[clipIndex * 2];
        if (!(clipWeight > 0)) continue;
        const sampledWeights = sampler.evaluate(clipStates[clipIndex * 2 + 1] / clipWeight);
        for (let morphIndex = 0; morphIndex < morphs.length; morphIndex++) {
          weights[morphIndex] +=
            (sampledWeights[morphIndex] - morphs[morphIndex].weight) * clipWeight;
        }
      }
      for (let morphIndex = 0; morphIndex < morphs.length; morphIndex++) {
        weights[morphIndex] =
          weightOverrides[partMesh.morphIds[morphIndex] ?? -1] ?? weights[morphIndex];
      }
    }
  }

  /** Detaches the part from its avatar, and releases its resources. */
  dispose(): void {
    for (const object of [...this.meshes, ...this.#graftedBones]) object.removeFromParent();
    for (const skeleton of this.#skeletons) skeleton.dispose();
    this.materials.dispose();
    this.#wardrobe.adjustReferenceCounts(this.#sharedResources, -1);
  }
}
