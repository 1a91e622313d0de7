import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

/** A page in the Chromium on PATH, or in CHROMIUM. It notes, and refuses, any request that leaves loopback. */
export async function openPage(viewport = { width: 1280, height: 800 }) {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic"],
  });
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
