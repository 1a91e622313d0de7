import { onTestFinished } from "vitest";
import { launchChromium } from "./chromium.ts";

/** A page in Chromium. It notes, and refuses, any request that leaves loopback. */
export async function openPage(viewport = { width: 1280, height: 800 }) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport });
  const outside = [];
  await page.route(
    ({ protocol, hostname }) => protocol !== "file:" && hostname !== "127.0.0.1",
    (route) => (outside.push(route.request().url()), route.abort()),
  );
  // With SCREENSHOTS set to a folder, the tests leave their pictures in it.
  const shoot = (name, options) =>
    process.env.SCREENSHOTS &&
    page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, ...options });
  return { page, outside, shoot };
}
