// Writes the screenshots of the viewer app to this directory. Run `cargo xtask web` first.

import { join } from 'node:path';
import { launchBrowser, startServer } from '../../web/test/harness.js';
import { clickWorldPoint } from '../../web/test/user-actions.js';

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
const windowOptions = { viewport: { width: 1280, height: 680 }, deviceScaleFactor: 1.5 };
const page = await browser.newPage({ ...windowOptions, reducedMotion: 'reduce', locale: 'en-GB' });
const saveScreenshot = (name) =>
  page.screenshot({ path: join(import.meta.dirname, name), quality: 85 });
page.setDefaultTimeout(120_000);

await page.goto(`${server.origin}/dist/app/index.html?samples`);
await page.locator('#model-list').getByText('miner').waitFor();
await page.keyboard.press('m');
await clickWorldPoint(page, [39_512_347.9, 412.6, -4_123_455.3]);
await clickWorldPoint(page, [39_512_351.4, 412.6, -4_123_455.3]);
await page.locator('.distance').waitFor();
await saveScreenshot('viewer.jpg');

await page.click('#tab-room');
await page.getByRole('radiogroup', { name: 'coat' }).getByRole('radio', { name: '003' }).check();
await page.locator('canvas.is-rendered').nth(6).waitFor();
await page.getByLabel('Colour of pant').fill('#7a3f52');
await page.waitForURL(/tint/);
await page.check('#cull');
await page.click('#bake');
await page.getByText('Download baked').waitFor();
await page.locator('#room .scroll-area').evaluate((scrollArea) => scrollArea.scrollTo(0, 0));
await page.mouse.move(0, 0);
await saveScreenshot('room.jpg');

await Promise.all([browser.close(), server.close()]);
