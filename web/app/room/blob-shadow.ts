// A radial gradient on the ground plane, as an approximate shadow under the avatar.

import { type Box3, CanvasTexture, Mesh, MeshBasicMaterial, PlaneGeometry } from 'three';
import { createElement } from '../dom.js';

export class BlobShadow extends Mesh {
  constructor() {
    const canvas = createElement('canvas', { width: 128, height: 128 });
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    const gradient = context.createRadialGradient(64, 64, 0, 64, 64, 64);
    gradient.addColorStop(0, '#0009');
    gradient.addColorStop(0.45, '#0005');
    gradient.addColorStop(1, '#0000');
    context.fillStyle = gradient;
    context.fillRect(0, 0, 128, 128);
    const materialParameters = {
      map: new CanvasTexture(canvas),
      transparent: true,
      depthWrite: false,
    };
    super(new PlaneGeometry().rotateX(-Math.PI / 2), new MeshBasicMaterial(materialParameters));
    this.visible = false;
  }

  /** Centres the shadow on the bottom face of `box`, and scales it by the box's height. */
  fitToBox(box: Box3): void {
    this.visible = !box.isEmpty();
    box.getCenter(this.position).setY(box.min.y);
    this.scale.setScalar((box.max.y - box.min.y) * 0.7);
  }
}
