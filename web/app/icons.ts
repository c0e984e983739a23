// Stroked SVG icons in a 24 × 24 view box.

const ICON_PATHS = {
  alert: 'M12 4l9 16H3zM12 10v4M12 17v.1',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  close: 'M6 6l12 12M18 6L6 18',
  cube: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9',
  download: 'M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14',
  fit: 'M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M10 10h4v4h-4z',
  globe: 'M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18',
  hidden: 'M3 10c4 7 14 7 18 0M12 15.5V19M6.5 14l-2 3M17.5 14l2 3',
  link: 'M10 8H7a4 4 0 0 0 0 8h3M14 8h3a4 4 0 0 1 0 8h-3M9 12h6',
  none: 'M4 12a8 8 0 1 0 16 0a8 8 0 1 0-16 0M6.5 17.5l11-11',
  pause: 'M9 6v12M15 6v12',
  play: 'M8 5.5v13l11-6.5z',
  remove: 'M5 7h14M9.5 7V4.5h5V7M7 7l1 13h8l1-13',
  reset: 'M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4',
  ruler: 'M3 16L16 3l5 5L8 21zM7 12l2 2M10 9l2 2M13 6l2 2',
  shirt: 'M9 4L3 7l2 5l2-1v9h10v-9l2 1l2-5l-6-3a3 3 0 0 1-6 0',
  shuffle: 'M3 7h4l8 10h6M3 17h4l8-10h6M18 4l3 3l-3 3M18 14l3 3l-3 3',
  visible:
    'M2.5 12c4.5-8.5 14.5-8.5 19 0c-4.5 8.5-14.5 8.5-19 0M9.5 12a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0',
  upload: 'M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5',
};

export type IconName = keyof typeof ICON_PATHS;

export function createIcon(name: IconName): SVGElement {
  const namespace = 'http://www.w3.org/2000/svg';
  const svg = document.createElementNS(namespace, 'svg');
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.ariaHidden = 'true';
  svg.appendChild(document.createElementNS(namespace, 'path')).setAttribute('d', ICON_PATHS[name]);
  return svg;
}
