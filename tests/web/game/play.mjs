// node play.mjs FILE EXPORT: runs a module, or the script that wasm-bindgen made for one.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";

const [file, entry] = process.argv.slice(2);
const env = {
    now: () => performance.now() / 1000,
    console_error(start) {
        const bytes = new Uint8Array(game.memory.buffer, start);
        console.error(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0))));
    },
};
const game = file.endsWith(".wasm")
    ? (await WebAssembly.instantiate(readFileSync(file), { env })).instance.exports
    : await import(resolve(file));
game[entry](0, 0);
