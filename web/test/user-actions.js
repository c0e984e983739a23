// Drives the viewer through real browser input: the window, the pointer and dropped files.

import { openPage } from './harness.js';

/** The viewport is small and autoplay is off, because every frame is rendered in software. */
export async function openWindow(testContext, browser, url, contextOptions = {}) {
  const defaultOptions = {
    viewport: { width: 720, height: 480 },
    reducedMotion: 'reduce',
    locale: 'en-GB',
  };
  const browserContext = await browser.newContext({ ...defaultOptions, ...contextOptions });
  browserContext.setDefaultTimeout(90_000);
  const page = await openPage(testContext, browserContext, url);
  testContext.after(() => browserContext.close());
  return page;
}

export const getButton = (page, name) => page.getByRole('button', { name, exact: true });

/** Waits for the next frame, then returns the viewport coordinates of `worldPoint`. */
export function projectToViewport(page, worldPoint) {
  return page.locator('meshwright-viewer:visible').evaluate(async (viewer, worldPoint) => {
    viewer.redraw();
    await new Promise((resolve) => viewer.addEventListener('mw-draw', resolve, { once: true }));
    const [{ x, y }, { left, top }] = [viewer.project(worldPoint), viewer.getBoundingClientRect()];
    return [left + x, top + y];
  }, worldPoint);
}

export async function clickWorldPoint(page, worldPoint) {
  await page.mouse.click(...(await projectToViewport(page, worldPoint)));
}

/** Returns the RGB colours of a screenshot's row within `radius` pixels of `worldPoint`. */
export async function readColorRow(page, worldPoint, radius) {
  const [x, y] = (await projectToViewport(page, worldPoint)).map(Math.round);
  const width = 2 * radius + 1;
  const pngBytes = await page.screenshot({ clip: { x: x - radius, y, width, height: 1 } });
  const channels = await page.evaluate(async (bytes) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
    const canvasContext = new OffscreenCanvas(image.width, 1).getContext('2d');
    canvasContext.drawImage(image, 0, 0);
    return [...canvasContext.getImageData(0, 0, image.width, 1).data];
  }, Array.from(pngBytes));
  return Array.from({ length: width }, (_, index) => channels.slice(index * 4, index * 4 + 3));
}

export const readColorAt = async (page, worldPoint) => (await readColorRow(page, worldPoint, 0))[0];

/** Drops the files or directories at `paths` onto the page, through the DevTools protocol. */
export async function dropFiles(page, ...paths) {
  const cdpSession = await page.context().newCDPSession(page);
  const dragData = { items: [], files: paths, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await cdpSession.send('Input.dispatchDragEvent', { type, x: 100, y: 100, data: dragData });
  }
  await cdpSession.detach();
}
