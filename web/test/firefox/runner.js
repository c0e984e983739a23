// Runs a function in headless Firefox. The page posts its result back, so no driver is needed.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

/** The pages are at 127.0.0.1, so that without DNS the browser can connect to no other host. */
const DEFAULT_PREFERENCES = {
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
};

/** Serves `html` from `pageServer`, and returns the result of `pageFunction(argument)` in the page. */
export async function evaluateInFirefox(
  context,
  { pageServer, html, preferences },
  pageFunction,
  argument,
) {
  pageServer.routes.set(
    '/firefox.html',
    `${html}<script type="module">
      const outcome = await (${pageFunction})(${JSON.stringify(argument)}).then(
        (value) => ({ value }),
        (error) => ({ error: error + '\\n' + error.stack }),
      );
      fetch('/outcome', { method: 'POST', body: JSON.stringify(outcome) });
    </script>`,
  );
  const outcomePromise = new Promise((resolve) => {
    pageServer.routes.set('/outcome', (response, request) =>
      resolve(json(request).finally(() => response.end())),
    );
  });

  const profileDirectory = mkdtempSync(join(tmpdir(), 'meshwright-firefox-'));
  const preferenceLines = Object.entries({ ...DEFAULT_PREFERENCES, ...preferences }).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
  );
  writeFileSync(join(profileDirectory, 'user.js'), preferenceLines.join(''));
  const firefoxArguments = [
    '--headless',
    '--no-remote',
    '--profile',
    profileDirectory,
    `${pageServer.origin}/firefox.html`,
  ];
  const firefoxProcess = spawn(process.env.FIREFOX ?? 'firefox-esr', firefoxArguments, {
    stdio: 'ignore',
  });
  const exitPromise = once(firefoxProcess, 'exit');
  context.after(async () => {
    firefoxProcess.kill();
    // Its child processes may still write to the profile.
    await exitPromise.finally(() => rm(profileDirectory, { recursive: true, maxRetries: 20 }));
  });

  const earlyExitPromise = exitPromise.then(([exitCode]) => ({
    error: `Firefox exited with code ${exitCode}`,
  }));
  const { value, error } = await Promise.race([outcomePromise, earlyExitPromise]);
  if (error) throw new Error(error);
  return value;
}
