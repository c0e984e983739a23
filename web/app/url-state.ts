// The state in the page's URL. The query lists the files to open. The fragment stores the view and
// the outfit, as in `#view=room&version=1&wear.coat=003&wear.hat=&tint.coat=red`.

import type { Outfit } from 'meshwright';

export const queryParameters = new URLSearchParams(location.search);

const parseFragment = () => new URLSearchParams(location.hash.slice(1));

function updateFragment(editParameters: (fragmentParameters: URLSearchParams) => void): void {
  const fragmentParameters = parseFragment();
  editParameters(fragmentParameters);
  history.replaceState(null, '', `#${fragmentParameters}`);
}

export const readView = (): string | null => parseFragment().get('view');
export const saveView = (viewName: string): void =>
  updateFragment((fragmentParameters) => fragmentParameters.set('view', viewName));

export function saveLanguage(language: string): void {
  queryParameters.set('lang', language);
  history.replaceState(null, '', `?${queryParameters}${location.hash}`);
}

/** The result is not validated here. The core validates it like any saved outfit. */
export function readOutfit(): Outfit | undefined {
  const fragmentParameters = parseFragment();
  const version = fragmentParameters.get('version');
  if (!version) return undefined;
  const readEntries = (prefix: string) =>
    [...fragmentParameters]
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => [key.slice(prefix.length), value]);
  const variantEntries = readEntries('wear.').map(([slot, variant]) => [slot, variant || null]);
  return {
    version: Number(version),
    wear: Object.fromEntries(variantEntries),
    tints: Object.fromEntries(readEntries('tint.')),
  };
}

export function saveOutfit(outfit: Outfit | undefined): void {
  updateFragment((fragmentParameters) => {
    for (const key of [...fragmentParameters.keys()])
      if (key !== 'view') fragmentParameters.delete(key);
    if (!outfit) return;
    const { version, wear, tints = {} } = outfit;
    fragmentParameters.set('version', String(version));
    for (const [slot, variant] of Object.entries(wear))
      fragmentParameters.set(`wear.${slot}`, variant ?? '');
    for (const [slot, color] of Object.entries(tints))
      fragmentParameters.set(`tint.${slot}`, color);
  });
}

export function getFileName(url: string): string {
  // Only the path is used, since the other components may contain secrets.
  const { pathname } = Object.assign(document.createElement('a'), { href: url });
  const encodedName = /([^/]+)\/*$/.exec(pathname)?.[1] ?? 'model';
  // Unlike `decodeURIComponent`, `URLSearchParams` does not throw on malformed escapes.
  const parameters = new URLSearchParams(
    `name=${encodedName.replace(/[+&]/g, encodeURIComponent)}`,
  );
  return parameters.get('name') ?? encodedName;
}
