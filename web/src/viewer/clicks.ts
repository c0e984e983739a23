// Distinguishes a click or a tap from the end of a drag or a pinch.

/** The maximum pointer movement during a click, in CSS pixels. */
const DRAG_THRESHOLD_PIXELS = 6;

/** `x` and `y` are viewport coordinates. `clickCount` is 2 for a double click's second click. */
type ClickListener = (x: number, y: number, clickCount: number) => void;

export function addClickListener(element: HTMLElement, listener: ClickListener): void {
  let pointerDownEvent: PointerEvent | undefined;
  element.addEventListener('pointerdown', (event) => {
    pointerDownEvent = event.isPrimary && event.button === 0 ? event : undefined;
  });
  element.addEventListener('pointermove', ({ x, y }) => {
    if (!pointerDownEvent) return;
    if (Math.hypot(x - pointerDownEvent.x, y - pointerDownEvent.y) > DRAG_THRESHOLD_PIXELS)
      pointerDownEvent = undefined;
  });
  element.addEventListener('click', ({ detail }) => {
    // Pointer events have subpixel coordinates, whereas click events are rounded.
    if (pointerDownEvent) listener(pointerDownEvent.x, pointerDownEvent.y, detail);
    pointerDownEvent = undefined;
  });
}
