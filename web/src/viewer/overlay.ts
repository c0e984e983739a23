// The element's shadow DOM: the label, progress bar and error message over the canvas.

const STYLE_SHEET = `
  :host {
    display: block; height: 420px; contain: layout; background: #1d222a; color: #fff; outline: none;
  }
  :host([hidden]), [hidden] { display: none !important; }
  /* A percentage of the host's height would be zero where that is indefinite, as for flex items. */
  #container { position: absolute; inset: 0; padding: inherit; }
  #surface { position: relative; width: 100%; height: 100%; overflow: hidden; outline: none; }
  #surface > * { position: absolute; }
  canvas { inset: 0; width: 100%; height: 100%; }
  #crosshair {
    display: none; inset: 0; border: 2px solid #ffb23e; pointer-events: none;
    background: linear-gradient(#ffb23e 0 0) center / 18px 2px no-repeat,
      linear-gradient(#ffb23e 0 0) center / 2px 18px no-repeat;
  }
  :host(:focus-visible) #crosshair { display: block; }
  [part=label] {
    top: 0; left: 0; max-width: 70%; padding: 3px 10px; overflow: hidden; border-radius: 6px;
    color: #231500; background: #ffb23e; font-weight: 600;
    text-overflow: ellipsis; white-space: nowrap; box-shadow: 0 2px 8px #0006; pointer-events: none;
  }
  [part=progress] { top: 8px; left: 25%; width: 50%; accent-color: #ffb23e; }
  [part=message] {
    inset: auto 12px 12px; max-height: 40%; padding: 10px 14px; overflow: auto; border-radius: 8px;
    background: #5c2520; white-space: pre-wrap; overflow-wrap: anywhere;
  }`;

/** A 2D position, measured from the element's top left corner. */
export interface ScreenPoint {
  x: number;
  y: number;
}

const MESSAGE_TIMEOUT_MS = 12_000;

const createDiv = (id: string) => Object.assign(document.createElement('div'), { id });

/** Creates a hidden element that pages can style as `::part(partName)`. */
function createShadowPart<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, partName: string) {
  const element = Object.assign(document.createElement(tag), { hidden: true });
  element.part.add(partName);
  return element;
}

function createCornerMarker(left: string, top: string): HTMLElement {
  const marker = document.createElement('div');
  Object.assign(marker.style, { left, top });
  return marker;
}

export class Overlay {
  /** Contains the canvas, and receives pointer events. */
  readonly surface = createDiv('surface');
  /** Zero-size elements at the top left, top right and bottom left of `surface`. */
  readonly #cornerMarkers = [
    createCornerMarker('0', '0'),
    createCornerMarker('100%', '0'),
    createCornerMarker('0', '100%'),
  ];
  readonly #label = createShadowPart('div', 'label');
  readonly #progressBar = createShadowPart('progress', 'progress');
  readonly #message = createShadowPart('div', 'message');
  /** The downloaded fraction of each pending request. */
  readonly #progressByRequest = new Map<number, number>();
  #messageTimer?: ReturnType<typeof setTimeout>;

  constructor(shadowRoot: ShadowRoot) {
    // The page's content security policy could block a `<style>` element.
    const styleSheet = new CSSStyleSheet();
    styleSheet.replaceSync(STYLE_SHEET);
    shadowRoot.adoptedStyleSheets = [styleSheet];
    this.#progressBar.setAttribute('aria-label', 'Loading');
    this.#message.setAttribute('role', 'alert');
    this.surface.append(...this.#cornerMarkers, createDiv('crosshair'));
    this.surface.append(this.#label, this.#progressBar, this.#message);
    shadowRoot.appendChild(createDiv('container')).append(this.surface);
  }

  /** Maps viewport coordinates to [0, 1] across the surface, under any zoom or 2D transform. */
  toNormalizedPoint(x: number, y: number): ScreenPoint {
    const [originRect, ...axisEndRects] = this.#cornerMarkers.map((marker) =>
      marker.getBoundingClientRect(),
    );
    const axisComponents = axisEndRects.flatMap((endRect) => [
      endRect.x - originRect.x,
      endRect.y - originRect.y,
    ]);
    return new DOMMatrix([...axisComponents, originRect.x, originRect.y])
      .inverse()
      .transformPoint({ x, y });
  }

  /** Positions the label above `anchor`, clamped to `viewSize`. Both are in CSS pixels. */
  setLabel(text: string, anchor: ScreenPoint | null, viewSize: ScreenPoint): void {
    const [x, y] = [Math.round(anchor?.x ?? -1), Math.round(anchor?.y ?? -1)];
    if (this.#label.textContent !== text) this.#label.textContent = text;
    this.#label.hidden = !text || x < 0 || y < 0 || x > viewSize.x || y > viewSize.y;
    const translateX = `clamp(0px, ${x}px - 50%, ${viewSize.x}px - 100%)`;
    this.#label.style.translate = `${translateX} max(0px, ${y}px - 100% - 12px)`;
  }

  setProgress(requestId: number, fraction: number): void {
    this.#progressByRequest.set(requestId, fraction);
    this.#updateProgressBar();
  }

  removeProgress(requestId: number): void {
    this.#progressByRequest.delete(requestId);
    this.#updateProgressBar();
  }

  /** Displays `text` for `MESSAGE_TIMEOUT_MS`. An empty string hides the message. */
  setMessage(text: string): void {
    Object.assign(this.#message, { textContent: text, hidden: !text });
    clearTimeout(this.#messageTimer);
    if (text) this.#messageTimer = setTimeout(() => this.setMessage(''), MESSAGE_TIMEOUT_MS);
  }

  #updateProgressBar(): void {
    const fractions = [...this.#progressByRequest.values()];
    const fractionSum = fractions.reduce((sum, fraction) => sum + fraction, 0);
    this.#progressBar.hidden = fractions.length === 0;
    if (fractionSum > 0) this.#progressBar.value = fractionSum / fractions.length;
    else this.#progressBar.removeAttribute('value');
  }
}
