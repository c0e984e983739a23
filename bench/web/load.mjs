// `node load.mjs compare RUNS FILE` times load() and three.js's OBJLoader in Chromium.
// `node load.mjs trace 1 FILE` loads a large file onto the stage, and traces the main thread.
// Both print JSON, with times in seconds.

import { basename, dirname } from 'node:path';
import { launchBrowser, startServer } from '../../web/test/harness.js';

/** Runs in the page. */
async function compareLoaders([url, runCount]) {
  const moduleSpecifiers = ['meshwright', 'meshwright/three', 'three/addons/loaders/OBJLoader.js'];
  const [{ load }, { OBJLoader }, { OBJLoader: PeerLoader }] = await Promise.all(
    moduleSpecifiers.map((specifier) => import(specifier)),
  );
  const bytes = await (await fetch(url)).arrayBuffer();
  const countTriangles = (group) =>
    group.children.reduce((sum, mesh) => sum + mesh.geometry.attributes.position.count, 0) / 3;
  // Each function returns its triangle count.
  const loadersByName = {
    bytes: async () => (await load(bytes)).counts.triangles,
    peerBytes: () => countTriangles(new PeerLoader().parse(new TextDecoder().decode(bytes))),
    url: async () => (await new OBJLoader().loadAsync(url)).model.counts.triangles,
    peerUrl: async () => countTriangles(await new PeerLoader().loadAsync(url)),
  };
  const [bestSecondsByName, triangleCounts] = [{}, new Set()];
  for (let runIndex = 0; runIndex < runCount; runIndex++) {
    for (const [name, runLoader] of Object.entries(loadersByName)) {
      // Keeps the previous loader's garbage collection out of this loader's time.
      gc();
      await new Promise((resolve) => setTimeout(resolve, 200));
      const startTime = performance.now();
      triangleCounts.add(await runLoader());
      const seconds = (performance.now() - startTime) / 1000;
      bestSecondsByName.firstLoad ??= seconds;
      bestSecondsByName[name] = Math.min(bestSecondsByName[name] ?? Infinity, seconds);
    }
  }
  if (triangleCounts.size > 1) throw new Error(`triangle counts differ: ${[...triangleCounts]}`);
  return bestSecondsByName;
}

/** Runs in the page. */
async function measureStageLoad([url]) {
  const [{ wasmMemory }, { Stage }] = [
    await import('meshwright'),
    await import('meshwright/three'),
  ];
  const stage = await Stage.create();
  const startTime = performance.now();
  performance.mark('start');
  const { entry, message } = await stage.load(url);
  const loadSeconds = (performance.now() - startTime) / 1000;
  if (!entry) throw new Error(message);
  // A worker with a large heap is terminated after two idle seconds; the trace must include that.
  await new Promise((resolve) => setTimeout(resolve, 2500));
  const { triangles } = entry.object.model.counts;
  return { loadSeconds, triangles, retainedBytes: wasmMemory() };
}

/** Returns the largest CPU time, in seconds, of a main-thread task in a Chromium trace. */
function findLongestTaskSeconds(traceJson) {
  const events = JSON.parse(traceJson).traceEvents;
  const { pid, tid, ts } = events.find((event) => event.name === 'start');
  const mainThreadTasks = events.filter(
    (event) => event.pid === pid && event.tid === tid && event.ts + event.dur > ts,
  );
  return (
    mainThreadTasks.reduce(
      (maxMicroseconds, task) => Math.max(maxMicroseconds, task.tdur ?? 0),
      0,
    ) / 1e6
  );
}

const [mode, runCount, file] = process.argv.slice(2);
const server = await startServer({ data: dirname(file) });
const browser = await launchBrowser('--js-flags=--expose-gc');
try {
  const page = await browser.newPage();
  await page.goto(`${server.origin}/index.html`);
  const url = `/data/${encodeURIComponent(basename(file))}`;
  if (mode === 'compare') {
    console.log(JSON.stringify(await page.evaluate(compareLoaders, [url, Number(runCount)])));
  } else {
    await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing'] });
    const report = await page.evaluate(measureStageLoad, [url]);
    const longestTaskSeconds = findLongestTaskSeconds(await browser.stopTracing());
    console.log(JSON.stringify({ ...report, longestTaskSeconds }));
  }
} finally {
  await browser.close();
  server.close();
}
