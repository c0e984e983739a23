// The selection highlight: an outline of an object's silhouette, which leaves its colours intact.

import {
  type Camera,
  DoubleSide,
  Mesh,
  MeshBasicMaterial,
  type Object3D,
  PlaneGeometry,
  RedFormat,
  Scene,
  ShaderMaterial,
  Vector2,
  type WebGLRenderer,
  WebGLRenderTarget,
} from 'three';

/** In CSS pixels. */
const OUTLINE_WIDTH_PIXELS = 2;

const vertexShader = `
  varying vec2 screenUv;
  void main() { screenUv = uv; gl_Position = vec4(position.xy, 0.0, 1.0); }`;

// Dilates the mask with eight samples on a circle, and draws only outside the silhouette.
const fragmentShader = `
  uniform sampler2D mask;
  uniform vec2 radius;
  varying vec2 screenUv;
  void main() {
    float outsideWeight = 1.0 - texture2D(mask, screenUv).r;
    if (outsideWeight == 0.0) discard;
    float coverage = 0.0;
    for (float sampleIndex = 0.0; sampleIndex < 8.0; sampleIndex++) {
      float angle = sampleIndex * 0.7854;
      coverage += texture2D(mask, screenUv + radius * vec2(cos(angle), sin(angle))).r;
    }
    gl_FragColor = vec4(1.0, 0.7, 0.24, min(coverage * 0.6, 1.0) * outsideWeight);
  }`;

export class OutlinePass {
  readonly #maskTarget = new WebGLRenderTarget(1, 1, {
    format: RedFormat,
    depthBuffer: false,
    samples: 4,
  });
  readonly #maskMaterial = new MeshBasicMaterial({ side: DoubleSide });
  readonly #maskScene = new Scene();
  /** The outline's width in UV units. */
  readonly #uvRadius = new Vector2();
  readonly #fullScreenQuad = new Mesh(
    new PlaneGeometry(2, 2),
    new ShaderMaterial({
      uniforms: { mask: { value: this.#maskTarget.texture }, radius: { value: this.#uvRadius } },
      vertexShader,
      fragmentShader,
      transparent: true,
      depthTest: false,
    }),
  );

  constructor() {
    // Point clouds are drawn with this material too, and need a point size.
    this.#maskMaterial.onBeforeCompile = (shader) => {
      shader.vertexShader = shader.vertexShader.replace('void main() {', '$& gl_PointSize = 4.0;');
    };
    this.#maskScene.overrideMaterial = this.#maskMaterial;
    this.#fullScreenQuad.frustumCulled = false;
  }

  /** Blends the outline of `object` over the current frame. */
  render(renderer: WebGLRenderer, object: Object3D, camera: Camera): void {
    const { x: width, y: height } = renderer.getDrawingBufferSize(new Vector2());
    this.#maskTarget.setSize(width, height);
    this.#uvRadius
      .set(1 / width, 1 / height)
      .multiplyScalar(OUTLINE_WIDTH_PIXELS * renderer.getPixelRatio());

    // `add` would change the object's parent, and with it the world transform.
    this.#maskScene.children = [object];
    renderer.setRenderTarget(this.#maskTarget);
    renderer.render(this.#maskScene, camera);
    renderer.setRenderTarget(null);
    this.#maskScene.children = [];

    renderer.autoClear = false;
    renderer.render(this.#fullScreenQuad, camera);
    renderer.autoClear = true;
  }

  dispose(): void {
    const { geometry, material } = this.#fullScreenQuad;
    for (const resource of [this.#maskTarget, this.#maskMaterial, geometry, material]) {
      resource.dispose();
    }
  }
}
