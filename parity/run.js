// Runs every case on every host. `cargo xtask ci parity` builds the drivers and sets these variables:
//   PARITY_DIRECTORY    The directory with the C driver's builds; the inputs and records go there.
//   PARITY_RUST_DRIVER  The path of the Rust driver.
//   PARITY_HOSTS        The comma-separated hosts to run.

import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect, isDeepStrictEqual } from 'node:util';
import { startServer, WEB_DIRECTORY } from '../web/test/harness.js';
import { createCases } from './cases/index.js';
import { createStaticGltf } from './fixtures.js';
import { HOSTS } from './hosts.js';
import { createJob, publishFiles } from './jobs.js';
import { findDifferences, normalizeRecord } from './records.js';

const outputDirectory = process.env.PARITY_DIRECTORY;
const server = await startServer({
  player: outputDirectory,
  meshwright: join(WEB_DIRECTORY, 'dist'),
});
const crossOriginServer = await startServer();
crossOriginServer.routes.set('/shape.bin', createStaticGltf().buffer);
const cases = createCases(crossOriginServer.origin);

/** Returns the path or URL prefix of the files in the case at `caseIndex`, for each kind of source. */
function getNamePrefixes(caseIndex) {
  const baseUrl = `${server.origin}/cases/${caseIndex}/`;
  return {
    disk: join(outputDirectory, `cases/${caseIndex}/`),
    url: baseUrl,
    fetch: baseUrl,
    memory: '',
  };
}

/** Returns a `{ caseIndex, host, source, record }` for each job that `host` can run. */
async function runHost(host) {
  const runs = cases.flatMap(({ sources }, caseIndex) =>
    sources
      .filter((source) => HOSTS[host].sources.includes(source))
      .map((source) => ({ caseIndex, host, source })),
  );
  const jobs = runs.map(({ caseIndex, source }) =>
    createJob(cases[caseIndex], source, getNamePrefixes(caseIndex)[source]),
  );
  const records = await HOSTS[host].runJobs(jobs, server.origin);
  return runs.map((run, index) => ({ ...run, record: normalizeRecord(records[index]) }));
}

/** Omits the `expected` fields that a run cannot report: a stage event has no error kind. */
function selectObservableFields(expected, { host, source, record }) {
  const { errorKind, clips, ...observableFields } = expected;
  if (errorKind && source !== 'fetch') observableFields.errorKind = errorKind;
  if (clips && (record.clips || !HOSTS[host].mayOmitClips)) observableFields.clips = clips;
  return observableFields;
}

/** Messages are matched against `expected` only, because hint text differs between hosts. */
function selectComparableFields(record) {
  const { error, warnings, parts, ...comparableFields } = record;
  const comparableParts = Object.entries(parts ?? {}).map(([name, part]) => [
    name,
    part.error ? 'error' : part,
  ]);
  return {
    ...comparableFields,
    warningCount: warnings?.length,
    parts: Object.fromEntries(comparableParts),
  };
}

/** Lists the differences of `run` from `expected`, or else from `referenceRun`. */
function checkRun(run, expected, referenceRun) {
  const { record } = run;
  if (record.crash || (record.error && !expected.error)) return [record.crash ?? record.error];
  const differences = Object.entries(selectObservableFields(expected, run)).flatMap(
    ([key, value]) => findDifferences(record[key], value, key),
  );
  if (differences.length > 0 || !referenceRun) return differences;
  const referenceFields = selectComparableFields(referenceRun.record);
  return Object.entries(selectComparableFields(record))
    .filter(([key, value]) => value !== undefined && referenceFields[key] !== undefined)
    .filter(([key, value]) => !isDeepStrictEqual(value, referenceFields[key]))
    .map(
      ([key, value]) =>
        `${key} is ${inspect(value)}, but ${inspect(referenceFields[key])} in ${referenceRun.host} from ${referenceRun.source}`,
    );
}

rmSync(join(outputDirectory, 'cases'), { recursive: true, force: true });
for (const [index, testCase] of cases.entries()) {
  publishFiles(testCase, getNamePrefixes(index).disk, server, `/cases/${index}`);
}
const hostNames = process.env.PARITY_HOSTS.split(',');
const runs = (await Promise.all(hostNames.map(runHost))).flat();
server.close();
crossOriginServer.close();
const namedRuns = runs.map((run) => ({ name: cases[run.caseIndex].name, ...run }));
writeFileSync(join(outputDirectory, 'records.json'), JSON.stringify(namedRuns, null, 1));

let failedCaseCount = 0;
for (const [index, { name, expected }] of cases.entries()) {
  const caseRuns = runs.filter(({ caseIndex }) => caseIndex === index);
  const referenceRun = caseRuns.find((run) => checkRun(run, expected).length === 0);
  const failureMessages = caseRuns.flatMap((run) =>
    checkRun(run, expected, referenceRun).map(
      (difference) => `  ${run.host} from ${run.source}: ${difference}`,
    ),
  );
  if (failureMessages.length > 0) {
    console.error(`FAILED ${name}\n${failureMessages.join('\n')}`);
    failedCaseCount += 1;
  }
}
console.log(
  `${failedCaseCount} of ${cases.length} cases failed, in ${runs.length} runs on ${hostNames}`,
);
assert.deepEqual(crossOriginServer.requests, [], 'a host sent a request to the other origin');
process.exitCode = failedCaseCount > 0 ? 1 : 0;
