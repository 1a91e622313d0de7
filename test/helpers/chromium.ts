import { chromium } from "playwright-core";
import which from "which";

/** The Chromium on PATH, or in CHROMIUM. */
export async function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? (await which("chromium"));
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
