// A scene with neutral lighting: a gradient environment map, and a light fixed in view space.
// There is no tone mapping, so a surface that faces the camera appears close to its base colour.

import {
  type Camera,
  DataTexture,
  DirectionalLight,
  EquirectangularReflectionMapping,
  MathUtils,
  type Mesh,
  Scene,
  Texture,
} from 'three';

const ENVIRONMENT_INTENSITY = 0.7;

/** Creates a vertical gradient, brightest at the zenith. Metals are black without an environment. */
export function createEnvironmentMap(): Texture {
  const [width, height] = [64, 32];
  const pixels = new Uint8Array(width * height * 4);
  for (let row = 0; row < height; row++) {
    const brightness = MathUtils.lerp(70, 255, MathUtils.smoothstep(row, 0, height));
    pixels.fill(brightness * ENVIRONMENT_INTENSITY, row * width * 4);
  }
  const texture = new DataTexture(pixels, width, height);
  return Object.assign(texture, { mapping: EquirectangularReflectionMapping, needsUpdate: true });
}

export class LitScene extends Scene {
  readonly #keyLight = new DirectionalLight('white', 1.9);

  constructor(environment: Texture | null) {
    super();
    this.environment = environment;
    this.add(this.#keyLight);
  }

  /**
   * Each resource that a renderer has drawn retains it through a `dispose` listener. Disposing of
   * the resources releases it. They remain usable, because the next renderer uploads them again.
   */
  releaseGpuResources(): void {
    const textureCandidates: unknown[] = [this.environment, this.background];
    this.traverse((object) => {
      const { geometry, material: materials = [] } = object as Partial<Mesh>;
      geometry?.dispose();
      for (const material of [materials].flat()) {
        textureCandidates.push(...Object.values(material));
        material.dispose();
      }
    });
    for (const candidate of textureCandidates)
      if (candidate instanceof Texture) candidate.dispose();
  }

  /** Positions the key light above and to the left of `camera`. */
  alignLight(camera: Camera): void {
    this.#keyLight.position.set(-0.45, 0.55, 1).applyQuaternion(camera.quaternion);
  }
}
