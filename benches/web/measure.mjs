// node measure.mjs LINKED REWRITTEN NATIVE
//
// The folders hold the same programs, before and after the transform, and built natively.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire, registerHooks } from "node:module";
import { gzipSync } from "node:zlib";

const [linked, rewritten, native] = process.argv.slice(2);
const ROUNDS = 41;

/** Runs two steps in turns. Gives the median nanoseconds of each, and of their ratio. */
function compare(steps, repeats) {
    const time = (step) => {
        const start = performance.now();
        for (let count = 0; count < repeats; count++) step();
        return ((performance.now() - start) * 1e6) / repeats;
    };
    // The first half of the rounds lets the engine finish optimising.
    const rounds = Array.from({ length: 2 * ROUNDS }, () => steps.map(time)).slice(ROUNDS);
    const median = (pick) => rounds.map(pick).sort((a, b) => a - b)[ROUNDS >> 1];
    return [median(([own]) => own), median(([, peer]) => peer), median(([own, peer]) => own / peer)];
}

const percent = (ratio) => `${ratio < 1 ? "" : "+"}${((ratio - 1) * 100).toFixed(1)}%`;
const micros = (time) => `${(time / 1000).toFixed(1)} µs`;
const megabytes = ({ memory }) => `${(memory.buffer.byteLength / 1e6).toFixed(0)} MB`;

const env = { now: () => performance.now() / 1000, console_error: assert.fail };
const compile = (name) => new WebAssembly.Module(readFileSync(`${rewritten}/${name}.wasm`));

const turns = compile("turns");
for (const guards of [1_000, 10_000]) {
    const [fibers, tasks] = [true, false].map((asFibers) => {
        const { exports } = new WebAssembly.Instance(turns, { env });
        exports.start(guards, asFibers);
        return exports;
    });
    const [fiber, task, ratio] = compare([fibers.tick_fibers, tasks.poll_tasks], 200_000 / guards);
    assert.equal(fibers.checksum(), tasks.checksum());
    const each = (time) => `${(time / guards).toFixed(1)} ns`;
    console.log(
        `a turn, of ${guards} awake: ${each(fiber)}, which is ${ratio.toFixed(1)} times a polled ` +
            `future's ${each(task)}; the module has ${megabytes(fibers)}`,
    );
}

const crowd = new WebAssembly.Instance(turns, { env }).exports;
crowd.start(1_000_000, true);
crowd.tick_fibers();
console.log(`a million fibers: the module has ${megabytes(crowd)}`);

const arena = new WebAssembly.Instance(compile("arena_frames"), { env }).exports;
const games = Array.from({ length: 22 }, () => {
    const start = performance.now();
    const frames = arena.play();
    const time = ((performance.now() - start) * 1e6) / frames;
    return { time, ratio: time / Number(execFileSync(`${native}/arena_frames`)) };
}).slice(11);
const middle = (key) => games.map((game) => game[key]).sort((a, b) => a - b)[5];
console.log(`a frame of the arena: ${micros(middle("time"))}, which is ${middle("ratio").toFixed(2)} times a native one`);

// A module that is only linked still imports the switch, which no frame here calls.
registerHooks({
    resolve: (name, context, next) => next(name.startsWith("Sinew") ? "node:assert/strict" : name, context),
});
for (const name of ["enter", "suspend", "running_stack", "stack_pointer"]) assert[`${name}_v2`] = assert.fail;
const apps = [rewritten, linked].map((folder) => {
    const app = createRequire(import.meta.url)(`${folder}/bound/headless_bevy.js`);
    app.start(0);
    return app.frame;
});
const [after, before, ratio] = compare(apps, 500);
console.log(`a Bevy frame with no fibers: ${percent(ratio)}, from ${micros(before)} to ${micros(after)}`);

for (const name of ["arena", "headless_bevy"]) {
    const files = [linked, rewritten].map((folder) => readFileSync(`${folder}/${name}.small`));
    const zipped = files.map((file) => gzipSync(file, { level: 9 }));
    for (const [form, [before, after]] of Object.entries({ plain: files, gzipped: zipped })) {
        const growth = percent(after.length / before.length);
        console.log(`the size of ${name}, ${form}: ${growth}, from ${before.length} to ${after.length} bytes`);
    }
}
