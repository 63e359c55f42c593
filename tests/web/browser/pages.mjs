// Serves a folder of `target`, and opens it in a browser. Pictures go to `target/web-pictures`.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";

import { PNG } from "pngjs";
import puppeteer from "puppeteer-core";
import serve from "serve-handler";

const target = fileURLToPath(new URL("../../../target", import.meta.url));
const onPath = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];
export const CHROMIUM = {
    executablePath: onPath("chromium"),
    args: [...OFFLINE, "--enable-unsafe-swiftshader", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
};
// Headless, it has no WebGL.
export const firefox = () => ({ browser: "firefox", executablePath: onPath("firefox-esr"), headless: false });

/** Gives the page, and the lists of what it prints and of what it throws. */
export async function open(context, folder, options) {
    const site = { public: `${target}/${folder}` };
    const server = createServer((request, response) => serve(request, response, site));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const browser = await puppeteer.launch({ ...options, defaultViewport: { width: 1280, height: 720 } });
    context.after(() => browser.close().finally(() => server.close()));

    const [page, lines, errors] = [await browser.newPage(), [], []];
    page.on("console", (message) => lines.push(message.text()));
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return { page, lines, errors };
}

export async function picture(page, name) {
    mkdirSync(`${target}/web-pictures`, { recursive: true });
    const file = await page.screenshot({ path: `${target}/web-pictures/${name}.png` });
    return PNG.sync.read(Buffer.from(file)).data;
}
