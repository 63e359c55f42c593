// Opens the folders that `.ci/web browsers` builds. Pictures go to `target/web-pictures`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { PNG } from "pngjs";
import puppeteer from "puppeteer-core";
import serve from "serve-handler";

const target = fileURLToPath(new URL("../../../target", import.meta.url));
const onPath = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];
const CHROMIUM = {
    executablePath: onPath("chromium"),
    args: [...OFFLINE, "--enable-unsafe-swiftshader", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
};
// Headless, it has no WebGL.
const FIREFOX = { browser: "firefox", executablePath: onPath("firefox-esr"), headless: false };

/** Gives the page, and the lists of what it prints and of what it throws. */
async function open(context, folder, options) {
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

const waitFrames = (page, count) =>
    page.evaluate(async (count) => {
        while (count--) await new Promise(requestAnimationFrame);
    }, count);

async function waitForLine({ page, lines, errors }, text) {
    for (let frame = 0; !lines.some((line) => line.includes(text)); frame++) {
        assert.ok(frame < 3000 && errors.length === 0, `no "${text}" in:\n${[...lines, ...errors].join("\n")}`);
        await waitFrames(page, 1);
    }
}

async function picture(page, name) {
    mkdirSync(`${target}/web-pictures`, { recursive: true });
    const file = await page.screenshot({ path: `${target}/web-pictures/${name}.png` });
    return PNG.sync.read(Buffer.from(file)).data;
}

/** How many bytes of two pictures are clearly different. */
const change = (before, after) => before.filter((byte, index) => Math.abs(byte - after[index]) > 48).length;

for (const [name, options] of Object.entries({ chromium: CHROMIUM, firefox: FIREFOX })) {
    test(`the arena plays in ${name}`, async (context) => {
        const { page, lines, errors } = await open(context, "arena-web", options);
        await page.waitForFunction("typeof wasm_exports === 'object'");
        const press = async (key, frames) => {
            await page.keyboard.down(key);
            await waitFrames(page, frames);
            await page.keyboard.up(key);
        };
        await waitFrames(page, 30);
        const title = await picture(page, `${name}-1-title`);
        await press("Enter", 30);
        await press("Enter", 90);
        await press("ArrowLeft", 20);
        const playing = await picture(page, `${name}-2-playing`);
        await press("Tab", 30);
        const inspected = await picture(page, `${name}-3-inspector`);
        await press("p", 10);
        const paused = await picture(page, `${name}-4-paused`);

        const reports = lines.filter((line) => line.includes("sinew"));
        assert.deepEqual({ errors, reports }, { errors: [], reports: [] });
        const changes = [change(title, playing), change(playing, inspected), change(inspected, paused)];
        assert.ok(Math.min(...changes) > 5000, `the keys changed ${changes} bytes`);
    });
}

test("the Bevy example runs to its end", async (context) => {
    const opened = await open(context, "bevy-web", CHROMIUM);
    await waitForLine(opened, "Bors's watch ends");
    assert.deepEqual(opened.lines, process.env.NATIVE_STORY.split("\n"));
});

test("a game that trunk built runs to its end", async (context) => {
    await waitForLine(await open(context, "trunk-web", CHROMIUM), "the end: cancelled, 1, 2, loaded");
});
