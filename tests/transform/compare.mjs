// node compare.mjs FOLDER COUNT
//
// Runs each random program straight through, then transformed and suspended at every
// point. Two fibers take turns, so that whatever one leaves behind upsets the other.
// The second also spills whenever it is a few calls deep.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Heap } from "./heap.mjs";

const [folder, count] = process.argv.slice(2);
const FUEL = 400;
const ROOT = 1; // Its place in the table.

const compile = (name) => new WebAssembly.Module(readFileSync(`${folder}/${name}.wasm`));

function runStraight(module, input) {
    let suspensions = 0;
    const intrinsics = WebAssembly.Module.imports(module)[0].module;
    const { exports } = new WebAssembly.Instance(module, {
        [intrinsics]: {
            enter_v2: () => (exports.table.get(ROOT)(0, 0, 0, 0), 0),
            suspend_v2: () => suspensions++,
        },
        host: { identity: (value) => value, ...new Heap().services },
    });
    [exports.trace.value, exports.fuel.value] = [input, FUEL];
    exports.enter(0);
    return { trace: exports.trace.value, fuel: exports.fuel.value, suspensions };
}

function runInTurns(module, inputs, engineStacks) {
    const heap = new Heap();
    const host = { identity: (value) => value, ...heap.services };
    const { exports } = new WebAssembly.Instance(module, { host });
    heap.words = new Uint32Array(exports.memory.buffer);
    const fibers = inputs.map((input, place) => {
        const context = heap.newFiber(ROOT, engineStacks[place]);
        return { context, isAlive: true, result: { trace: input, fuel: FUEL, suspensions: 0 } };
    });
    while (fibers.some((fiber) => fiber.isAlive)) {
        for (const fiber of fibers.filter((fiber) => fiber.isAlive)) {
            const { result } = fiber;
            [exports.trace.value, exports.fuel.value] = [result.trace, result.fuel];
            fiber.isAlive = exports.enter(fiber.context) === 1;
            if (fiber.isAlive) heap.shrink(fiber.context);
            [result.trace, result.fuel] = [exports.trace.value, exports.fuel.value];
            result.suspensions += fiber.isAlive;
            assert.ok(result.suspensions < 1e6, "it never ends");
        }
    }
    return fibers.map((fiber) => fiber.result);
}

let suspensions = 0;
for (let seed = 0; seed < count; seed++) {
    try {
        const [original, inputs] = [compile(seed), [1n, 2n]];
        const expected = inputs.map((input) => runStraight(original, input));
        const engineStacks = [1 << 20, 500 * (seed % 4)];
        assert.deepEqual(runInTurns(compile(`${seed}.transformed`), inputs, engineStacks), expected);
        suspensions += expected[0].suspensions;
    } catch (error) {
        console.error(`${folder}/${seed}.wasm`);
        throw error;
    }
}
assert.ok(suspensions > 20 * count, `${count} programs suspended only ${suspensions} times`);
