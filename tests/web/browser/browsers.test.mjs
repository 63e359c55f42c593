// Opens the folders that `.ci/web browsers` builds. Pictures go to `target/web-pictures`.

import assert from "node:assert/strict";
import { test } from "node:test";

import { CHROMIUM, firefox, open, picture } from "./pages.mjs";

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

/** How many bytes of two pictures are clearly different. */
const change = (before, after) => before.filter((byte, index) => Math.abs(byte - after[index]) > 48).length;

for (const [name, options] of Object.entries({ chromium: CHROMIUM, firefox: firefox() })) {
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
