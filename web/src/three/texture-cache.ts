// Decodes each of a model's images once, and creates the three.js textures that use them.

import {
  ClampToEdgeWrapping,
  LinearFilter,
  LinearMipmapLinearFilter,
  LinearMipmapNearestFilter,
  MirroredRepeatWrapping,
  NearestFilter,
  NearestMipmapLinearFilter,
  NearestMipmapNearestFilter,
  NoColorSpace,
  RepeatWrapping,
  SRGBColorSpace,
  Texture,
} from 'three';
import type * as schema from '../model.js';

const WRAP_MODES = {
  repeat: RepeatWrapping,
  mirror: MirroredRepeatWrapping,
  clamp: ClampToEdgeWrapping,
};

const MIN_FILTERS = {
  nearest: NearestFilter,
  linear: LinearFilter,
  'nearest-mipmap-nearest': NearestMipmapNearestFilter,
  'linear-mipmap-nearest': LinearMipmapNearestFilter,
  'nearest-mipmap-linear': NearestMipmapLinearFilter,
  'linear-mipmap-linear': LinearMipmapLinearFilter,
};

type ImageOwner = Pick<schema.Model, 'images' | 'warnings'>;

/** Returns the textures of `material`, including those of its extensions. */
export function listTextures(material: schema.Material): schema.Texture[] {
  const textureOwners = [material, ...Object.values(material.extensions)];
  return textureOwners.flatMap((owner) => Object.values(owner.textures));
}

export class TextureCache {
  /** Whether V = 0 is the bottom row, as with three.js's `TextureLoader`. In glTF it is the top. */
  readonly isVUp: boolean;
  readonly #model: ImageOwner;
  readonly #decodePromises = new Map<number, Promise<void>>();
  /** A texture per decoded image. It is never drawn, and its clones share one GPU upload. */
  readonly #baseTextures = new Map<number, Texture<ImageBitmap>>();
  readonly #texturesByKey = new Map<string, Texture>();

  /** An image that fails to decode adds a warning to `model.warnings`. */
  constructor(model: ImageOwner, isVUp = false) {
    this.#model = model;
    this.isVUp = isVUp;
  }

  /** Decodes images off the main thread. Node has no decoder, so its materials have no textures. */
  async decodeImages(imageIndices: Iterable<number>): Promise<void> {
    if (!globalThis.createImageBitmap) return;
    const decodePromises = Array.from(imageIndices, (imageIndex) => {
      const decodePromise = this.#decodePromises.get(imageIndex) ?? this.#decodeImage(imageIndex);
      this.#decodePromises.set(imageIndex, decodePromise);
      return decodePromise;
    });
    await Promise.all(decodePromises);
  }

  async #decodeImage(imageIndex: number): Promise<void> {
    const { name, mediaType, bytes } = this.#model.images[imageIndex];
    const options: ImageBitmapOptions = { premultiplyAlpha: 'none', colorSpaceConversion: 'none' };
    if (this.isVUp) options.imageOrientation = 'flipY';
    try {
      const bitmap = await createImageBitmap(new Blob([bytes], { type: mediaType }), options);
      this.#baseTextures.set(
        imageIndex,
        Object.assign(new Texture(bitmap), { name, flipY: false }),
      );
    } catch {
      const message = `texture \`${name}\` is damaged, or too large to decode`;
      this.#model.warnings.push({ kind: 'bad_texture', message, count: 1, line: null });
    }
  }

  /** Returns `null` if there is no `sourceTexture`, or if its image has not been decoded. */
  getTexture(sourceTexture: schema.Texture | undefined, isSrgb: boolean): Texture | null {
    const baseTexture = sourceTexture && this.#baseTextures.get(sourceTexture.image);
    if (!baseTexture) return null;
    const cacheKey = JSON.stringify([sourceTexture, isSrgb]);
    const cachedTexture = this.#texturesByKey.get(cacheKey);
    if (cachedTexture) return cachedTexture;

    const texture = baseTexture.clone();
    texture.colorSpace = isSrgb ? SRGBColorSpace : NoColorSpace;
    texture.channel = sourceTexture.uvSet;
    [texture.wrapS, texture.wrapT] = sourceTexture.wrap.map((mode) => WRAP_MODES[mode]);
    texture.magFilter = sourceTexture.nearest ? NearestFilter : LinearFilter;
    texture.minFilter = MIN_FILTERS[sourceTexture.minFilter];
    texture.offset.fromArray(sourceTexture.offset);
    texture.repeat.fromArray(sourceTexture.scale);
    texture.rotation = sourceTexture.rotation;
    if (this.isVUp) {
      const { offset, repeat, rotation } = texture;
      offset.x += repeat.x * Math.sin(rotation);
      offset.y = 1 - offset.y - repeat.y * Math.cos(rotation);
      texture.rotation = -rotation;
    }
    this.#texturesByKey.set(cacheKey, texture);
    return texture;
  }

  dispose(): void {
    for (const texture of this.#texturesByKey.values()) texture.dispose();
    for (const { image } of this.#baseTextures.values()) image.close();
    this.#baseTextures.clear();
  }
}
