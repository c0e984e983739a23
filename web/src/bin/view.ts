#!/usr/bin/env node
// `meshwright-view FILE...`: opens the files in the viewer app.

import { spawn } from 'node:child_process';
import { parseArgs } from 'node:util';
import { getErrorMessage } from '../error.js';
import { startServer } from './server.js';

const USAGE = `\
Opens OBJ, glTF, FBX or zip files in your browser. Without a FILE, it opens the samples.

Usage: meshwright-view [OPTIONS] [FILE]...

Options:
      --up y|z          The files' up axis [default: y]
      --encoding LABEL  The encoding of names in OBJ, MTL, FBX and zip files, such as gbk [default: utf-8]
      --port PORT       Serve on this port of 127.0.0.1, instead of a free one
      --no-open         Only print the URL
  -h, --help            Print this help`;

function openBrowser(url: string): void {
  const launchCommandsByPlatform: Record<string, string[]> = {
    darwin: ['open'],
    win32: ['rundll32', 'url.dll,FileProtocolHandler'],
  };
  const [program, ...launchArguments] = launchCommandsByPlatform[process.platform] ?? ['xdg-open'];
  spawn(program, [...launchArguments, url], { stdio: 'ignore', detached: true })
    .on('error', () => console.error('Could not start a browser. Open the URL manually.'))
    .unref();
}

async function main(): Promise<void> {
  const { values: flags, positionals: modelPaths } = parseArgs({
    allowPositionals: true,
    options: {
      up: { type: 'string' },
      encoding: { type: 'string' },
      port: { type: 'string', default: '0' },
      'no-open': { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (flags.help) return console.log(USAGE);
  if (!/^\d+$/.test(flags.port) || Number(flags.port) > 65535) {
    throw new Error(`invalid --port \`${flags.port}\`: expected an integer from 0 to 65535`);
  }
  const { up, encoding } = flags;
  if (up && !/^[yz]$/i.test(up)) throw new Error(`invalid --up \`${up}\`: expected y or z`);
  const pageUrl = await startServer(modelPaths, Number(flags.port), encoding);
  if (up) pageUrl.searchParams.set('up', up.toLowerCase());
  if (encoding) pageUrl.searchParams.set('encoding', encoding);
  console.log(pageUrl.href);
  console.error('Serving the viewer at this URL. Press Ctrl+C to stop.');
  if (!flags['no-open']) openBrowser(pageUrl.href);
}

main().catch((error) => {
  console.error(`error: ${getErrorMessage(error)}`);
  process.exitCode = 1;
});
