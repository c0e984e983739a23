import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Writes each entry of `contentsByPath` to a new directory that is removed when the test ends. */
export function createTempDirectory(context, contentsByPath) {
  const directory = mkdtempSync(join(tmpdir(), 'meshwright-'));
  context.after(() => rmSync(directory, { recursive: true }));
  for (const [path, content] of Object.entries(contentsByPath)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}
