// Displays the coordinates of a clicked point, and the distance between two points.

import type { Vec3 } from 'meshwright';
import { Avatar, type Entry, type Stage } from 'meshwright/three';
import type { Details, MeshwrightViewer } from 'meshwright/viewer';
import { createElement, createText, getElement } from '../dom.js';

interface PickedPoint {
  entry: Entry;
  heading: HTMLElement;
  /** File coordinates for a model, and world coordinates for an avatar. */
  displayCoordinates: Vec3;
  worldPoint: Vec3;
}

/** Rounds to millimetres, without a negative zero or digit grouping, so that it can be pasted. */
const formatMetres = (metres: number): string => metres.toFixed(3).replace(/^-(?=[0.]+$)/, '');

function createValueList(...labelledValues: [label: Node | string, metres: number][]): HTMLElement {
  const itemElements = labelledValues.map(([label, metres]) =>
    createElement(
      'div',
      {},
      createElement('dt', {}, label),
      createElement('dd', {}, formatMetres(metres)),
    ),
  );
  return createElement('dl', {}, ...itemElements);
}

function createCoordinateSection({ heading, displayCoordinates: [x, y, z] }: PickedPoint) {
  const valueList = createValueList(['X', x], ['Y', y], ['Z', z]);
  return createElement('div', { className: 'point-coordinates' }, heading, valueList);
}

function createDistanceSection(startPoint: Vec3, endPoint: Vec3): HTMLDivElement {
  const [x, y, z] = endPoint.map((coordinate, axis) => coordinate - startPoint[axis]);
  return createElement(
    'div',
    { className: 'distance' },
    createText('strong', 'distanceInMetres', { length: formatMetres(Math.hypot(x, y, z)) }),
    createValueList(
      [createText('span', 'horizontalDistance'), Math.hypot(x, z)],
      [createText('span', 'verticalDistance'), y],
    ),
  );
}

export class MeasurementTool {
  readonly #stage: Stage;
  readonly #viewer: MeshwrightViewer;
  #pickedPoints: PickedPoint[] = [];
  #isMeasuring = false;

  constructor(stage: Stage, viewer: MeshwrightViewer) {
    this.#stage = stage;
    this.#viewer = viewer;
    viewer.addEventListener('mw-select', ({ detail }) => this.#handleSelect(detail));
    viewer.addEventListener('mw-draw', () => this.#updateOverlay());
    stage.addEventListener('change', () => {
      const isVisible = ({ entry }: PickedPoint) =>
        entry.visible && stage.entry(entry.id) === entry;
      this.#setPoints(this.#pickedPoints.filter(isVisible));
    });
    const toggleButton = getElement('#measure-toggle');
    toggleButton.onclick = () => {
      this.#isMeasuring = !this.#isMeasuring;
      toggleButton.ariaPressed = String(this.#isMeasuring);
      viewer.classList.toggle('is-measuring', this.#isMeasuring);
      this.#setPoints([]);
    };
    this.#setPoints([]);
  }

  #handleSelect({ id, part, point, worldPoint }: Details['mw-select']): void {
    const entry = id === null ? undefined : this.#stage.entry(id);
    const pickedPoints =
      this.#isMeasuring && this.#pickedPoints.length === 1 ? [...this.#pickedPoints] : [];
    if (entry && point && worldPoint) {
      // An avatar's local coordinates do not include its position in the scene.
      const isAvatar = entry.object instanceof Avatar;
      const headingKey = isAvatar ? 'worldCoordinates' : 'fileCoordinates';
      const heading = createText('h3', headingKey, { name: part || entry.label });
      pickedPoints.push({
        entry,
        heading,
        displayCoordinates: isAvatar ? worldPoint : point,
        worldPoint,
      });
    }
    this.#setPoints(pickedPoints);
  }

  #setPoints(pickedPoints: PickedPoint[]): void {
    this.#pickedPoints = pickedPoints;
    const [startPoint, endPoint] = pickedPoints;
    const sectionElements = pickedPoints.map(createCoordinateSection);
    if (endPoint) {
      sectionElements.push(createDistanceSection(startPoint.worldPoint, endPoint.worldPoint));
    } else if (this.#isMeasuring) {
      sectionElements.push(
        createText('div', startPoint ? 'secondPointPrompt' : 'firstPointPrompt'),
      );
    } else if (!startPoint) {
      sectionElements.push(createElement('div', {}, createText('small', 'pickHint')));
    }
    const coordinatePanel = getElement('#coordinate-panel');
    coordinatePanel.replaceChildren(...sectionElements);
    coordinatePanel.hidden = this.#stage.children.length === 0;
    this.#updateOverlay();
  }

  #updateOverlay(): void {
    const screenVertices = this.#pickedPoints.flatMap(
      ({ worldPoint }) => this.#viewer.project(worldPoint) ?? [],
    );
    // The last vertex is repeated, because a polyline needs two vertices to draw its markers.
    const coordinatePairs = [...screenVertices, ...screenVertices.slice(-1)].map(
      ({ x, y }) => `${x},${y}`,
    );
    getElement('#measurement-overlay polyline').setAttribute('points', coordinatePairs.join(' '));
  }
}
