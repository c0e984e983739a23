// Converts the model's materials to three.js materials.

import {
  Color,
  DoubleSide,
  FrontSide,
  LineBasicMaterial,
  type Material,
  MeshBasicMaterial,
  MeshPhysicalMaterial,
  type MeshPhysicalMaterialParameters,
  MeshStandardMaterial,
  PointsMaterial,
  Vector2,
} from 'three';
import type * as schema from '../model.js';
import type { TextureCache } from './texture-cache.js';

/** The properties of a primitive that determine the class and flags of its three.js material. */
export type VertexLayout = Pick<schema.Primitive, 'topology' | 'normals' | 'tangents' | 'colors'>;

export type ColoredMaterial = Material & { color: Color };
type PhysicalParameter = keyof MeshPhysicalMaterialParameters;

/** Maps the factors and textures of the `KHR_materials_*` extensions to three.js parameters. */
const PHYSICAL_PARAMETERS: Record<string, PhysicalParameter> = {
  anisotropyRotation: 'anisotropyRotation',
  anisotropyStrength: 'anisotropy',
  anisotropyTexture: 'anisotropyMap',
  attenuationColor: 'attenuationColor',
  attenuationDistance: 'attenuationDistance',
  clearcoatFactor: 'clearcoat',
  clearcoatNormalTexture: 'clearcoatNormalMap',
  clearcoatRoughnessFactor: 'clearcoatRoughness',
  clearcoatRoughnessTexture: 'clearcoatRoughnessMap',
  clearcoatTexture: 'clearcoatMap',
  emissiveStrength: 'emissiveIntensity',
  ior: 'ior',
  iridescenceFactor: 'iridescence',
  iridescenceIor: 'iridescenceIOR',
  iridescenceTexture: 'iridescenceMap',
  sheenColorFactor: 'sheenColor',
  sheenColorTexture: 'sheenColorMap',
  sheenRoughnessFactor: 'sheenRoughness',
  sheenRoughnessTexture: 'sheenRoughnessMap',
  specularColorFactor: 'specularColor',
  specularColorTexture: 'specularColorMap',
  specularFactor: 'specularIntensity',
  specularTexture: 'specularIntensityMap',
  thicknessFactor: 'thickness',
  thicknessTexture: 'thicknessMap',
  transmissionFactor: 'transmission',
  transmissionTexture: 'transmissionMap',
};

const toLinearColor = (rgbChannels: number[]): Color => new Color().fromArray(rgbChannels);

export function createMaterial(
  sourceMaterial: schema.Material,
  layout: VertexLayout,
  textureCache: TextureCache,
): ColoredMaterial {
  const isBlended = sourceMaterial.alphaMode === 'blend';
  const commonParameters = {
    name: sourceMaterial.name,
    color: toLinearColor(sourceMaterial.baseColor),
    opacity: sourceMaterial.alphaMode === 'opaque' ? 1 : sourceMaterial.baseColor[3],
    transparent: isBlended,
    depthWrite: !isBlended,
    alphaTest: sourceMaterial.alphaCutoff,
    vertexColors: !!layout.colors,
  };
  if (layout.topology !== 'triangles') return createLineOrPointMaterial(layout, commonParameters);

  const { baseColor, metallicRoughness, normal, occlusion, emissive } = sourceMaterial.textures;
  const side = sourceMaterial.doubleSided ? DoubleSide : FrontSide;
  const unlitParameters = {
    ...commonParameters,
    side,
    map: textureCache.getTexture(baseColor, true),
  };
  if (sourceMaterial.extensions.KHR_materials_unlit) return new MeshBasicMaterial(unlitParameters);

  // Without vertex tangents, three.js derives a screen-space tangent frame that assumes V up.
  const normalYSign = layout.tangents || textureCache.isVUp ? 1 : -1;
  const extensionParameters = convertExtensions(sourceMaterial, textureCache);
  const isPhysical = Object.keys(extensionParameters).some((name) => name !== 'emissiveIntensity');
  return new (isPhysical ? MeshPhysicalMaterial : MeshStandardMaterial)({
    ...unlitParameters,
    ...extensionParameters,
    flatShading: !layout.normals,
    metalness: sourceMaterial.metallic,
    metalnessMap: textureCache.getTexture(metallicRoughness, false),
    roughness: sourceMaterial.roughness,
    roughnessMap: textureCache.getTexture(metallicRoughness, false),
    normalMap: textureCache.getTexture(normal, false),
    normalScale: new Vector2(1, normalYSign).multiplyScalar(sourceMaterial.normalScale),
    aoMap: textureCache.getTexture(occlusion, false),
    aoMapIntensity: sourceMaterial.occlusionStrength,
    emissive: toLinearColor(sourceMaterial.emissive),
    emissiveMap: textureCache.getTexture(emissive, true),
  });
}

/** Creates the material for a primitive that has none. */
export function createDefaultMaterial(layout: VertexLayout): ColoredMaterial {
  const parameters = { color: layout.colors ? 'white' : '#888888', vertexColors: !!layout.colors };
  if (layout.topology !== 'triangles') return createLineOrPointMaterial(layout, parameters);
  return new MeshStandardMaterial({
    ...parameters,
    side: DoubleSide,
    flatShading: !layout.normals,
  });
}

/** Whether a caller's `material` can draw a primitive of `layout` without modification. */
export function supportsLayout(material: Material, layout: VertexLayout): boolean {
  if (layout.topology === 'lines') return material instanceof LineBasicMaterial;
  if (layout.topology === 'points') return material instanceof PointsMaterial;
  return !!layout.normals && !layout.colors;
}

export function copyMaterialForLayout(material: Material, layout: VertexLayout): Material {
  const vertexColors = !!layout.colors;
  if (layout.topology === 'triangles') {
    return Object.assign(material.clone(), { flatShading: !layout.normals, vertexColors });
  }
  const { name, opacity, transparent, depthWrite, visible } = material;
  const { color = 'white' } = material as ColoredMaterial;
  const parameters = { name, color, opacity, transparent, depthWrite, visible, vertexColors };
  return createLineOrPointMaterial(layout, parameters);
}

function createLineOrPointMaterial(layout: VertexLayout, parameters: object): ColoredMaterial {
  if (layout.topology === 'lines') return new LineBasicMaterial(parameters);
  return new PointsMaterial({ ...parameters, size: 2, sizeAttenuation: false });
}

function convertExtensions(
  sourceMaterial: schema.Material,
  textureCache: TextureCache,
): MeshPhysicalMaterialParameters {
  const parameters: Partial<Record<PhysicalParameter, unknown>> = {};
  for (const extension of Object.values(sourceMaterial.extensions)) {
    for (const [name, value] of Object.entries(extension.values)) {
      if (!Object.hasOwn(PHYSICAL_PARAMETERS, name)) continue;
      parameters[PHYSICAL_PARAMETERS[name]] = Array.isArray(value) ? toLinearColor(value) : value;
    }
    for (const [name, texture] of Object.entries(extension.textures)) {
      if (!Object.hasOwn(PHYSICAL_PARAMETERS, name)) continue;
      parameters[PHYSICAL_PARAMETERS[name]] = textureCache.getTexture(
        texture,
        name.includes('Color'),
      );
    }
  }
  if (sourceMaterial.extensions.KHR_materials_sheen) parameters.sheen = 1;
  return parameters as MeshPhysicalMaterialParameters;
}
