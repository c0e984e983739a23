// A replacement for the `createUnityInstance` of a Unity WebGL build's loader.

import type { MeshwrightViewer } from './element.js';

/** The members of Unity's instance that pages use, and the element that implements them. */
export interface UnityInstance {
  readonly viewer: MeshwrightViewer;
  SendMessage(objectName: string, method: string, argument?: string | object): void;
  SetFullscreen(isFullscreen: number | boolean): void;
  /** Removes the element, which unloads its models and frees its WebGL context. */
  Quit(): Promise<void>;
}

/**
 * Replaces a `target` canvas with a `<meshwright-viewer>`, or uses a `target` that is one.
 * Unity's `_config` is ignored.
 */
export async function createUnityInstance(
  target: HTMLCanvasElement | MeshwrightViewer,
  _config?: unknown,
  onProgress?: (fraction: number) => void,
): Promise<UnityInstance> {
  const viewer = target instanceof HTMLCanvasElement ? replaceCanvas(target) : target;
  if (viewer?.localName !== 'meshwright-viewer') {
    throw new TypeError('invalid `target`: expected a <canvas> or a <meshwright-viewer>');
  }
  onProgress?.(0);
  await viewer.ready;
  onProgress?.(1);
  return {
    viewer,
    SendMessage: (...parameters) => viewer.SendMessage(...parameters),
    SetFullscreen(isFullscreen) {
      if (isFullscreen) viewer.requestFullscreen().catch(reportError);
      else if (document.fullscreenElement === viewer) document.exitFullscreen().catch(reportError);
    },
    Quit: async () => viewer.remove(),
  };
}

/** Copies the attributes of `canvas`, so that the page's style rules apply to the viewer. */
function replaceCanvas(canvas: HTMLCanvasElement): MeshwrightViewer {
  const viewer = document.createElement('meshwright-viewer');
  for (const { name, value } of canvas.attributes) {
    // Unity's templates set -1, which would remove the element from the tab order.
    if (!['style', 'tabindex'].includes(name)) viewer.setAttribute(name, value);
  }
  // A content security policy may forbid the attribute, but not this property.
  viewer.style.cssText = canvas.style.cssText;
  const { width, height } = getComputedStyle(canvas);
  canvas.replaceWith(viewer);
  // The size may have come from the `width` and `height` attributes, or from a rule for `canvas`.
  const viewerStyle = getComputedStyle(viewer);
  if (viewerStyle.width !== width) viewer.style.width = width;
  if (viewerStyle.height !== height && height !== 'auto') viewer.style.height = height;
  return viewer;
}
