// Plays the program `$VILLAGE` in a window. Pictures go to `target/village-pictures`.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { play } from "./playthrough.mjs";

const pictures = fileURLToPath(new URL("../../target/village-pictures", import.meta.url));
const KEYS = { ArrowLeft: "Left", ArrowRight: "Right", Space: "space" };
const xdotool = (...words) => execFileSync("xdotool", words);

test("the village plays to its ending, with a restart in the middle", async (context) => {
    const folder = mkdtempSync(`${tmpdir()}/village-`);
    context.after(() => rmSync(folder, { recursive: true }));
    mkdirSync(pictures, { recursive: true });

    await play(() => {
        const game = spawn(process.env.VILLAGE, [`${folder}/save.json`]);
        context.after(() => game.kill());
        const exit = once(game, "close");
        const lines = [];
        createInterface({ input: game.stderr }).on("line", (line) => lines.push(line));
        return {
            lines,
            down(key) {
                // There is no window manager to do this.
                xdotool("search", "--name", "^Village$", "windowfocus", "--sync");
                xdotool("keydown", KEYS[key] ?? key);
            },
            up: (key) => xdotool("keyup", KEYS[key] ?? key),
            picture(name) {
                const file = `${pictures}/${name}.png`;
                execFileSync("import", ["-window", "Village", file]);
                return execFileSync("stream", [file, "-"], { maxBuffer: Infinity });
            },
            async quit() {
                xdotool("keyup", "q");
                assert.deepEqual(await exit, [0, null], lines.join("\n"));
            },
        };
    });
});
