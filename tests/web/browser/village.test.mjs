// Plays the folder that `.ci/bevy web` builds.

import assert from "node:assert/strict";
import { test } from "node:test";

import { play } from "../../village/playthrough.mjs";
import { CHROMIUM, open, picture } from "./pages.mjs";

test("the village plays to its ending in Chromium, with a reload in the middle", async (context) => {
    const { page, lines, errors } = await open(context, "village-web", CHROMIUM);
    let starts = 0;
    await play(async () => {
        if (starts++ > 0) {
            lines.length = 0;
            await page.reload({ timeout: 0 });
        }
        return {
            lines,
            down: (key) => page.focus("canvas").then(() => page.keyboard.down(key)),
            up: (key) => page.keyboard.up(key),
            picture: (name) => picture(page, `village-${name}`),
            async quit() {
                await page.keyboard.up("q");
                assert.deepEqual(errors, []);
            },
        };
    });
});
