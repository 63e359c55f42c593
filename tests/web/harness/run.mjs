// Runs a test binary, as cargo's runner: node run.mjs FILE.wasm [FILTER] [--skip TEXT] [--nocapture]
//
// Each test gets a fresh instance. `skipped.txt` lists those that cannot run on a page.

import { fail } from "node:assert";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { runInThisContext } from "node:vm";

const SECONDS_FOR_A_TEST = Number(process.env.SINEW_DEADLINE ?? 300);

const { values: options, positionals: [file, filter = ""] } = parseArgs({
    allowPositionals: true,
    options: { skip: { type: "string", multiple: true, default: [] }, nocapture: { type: "boolean" } },
});
const binary = basename(file).replace(/-[0-9a-f]+\.wasm$/, "");
const module = new WebAssembly.Module(readFileSync(file));

/** Runs `main` in a fresh instance. The outcome is "passed", "failed" or "trapped". */
function instantiate(chosen, isChild) {
    const run = { outcome: "trapped", console: "", tests: [] };
    const bytes = (start, length) => new Uint8Array(exports.memory.buffer, start >>> 0, length);
    const text = (start, length) => new TextDecoder().decode(bytes(start, length));
    const print = (line) => (run.console += line + "\n");
    const call = (callback) => exports.call_back(callback);
    let child, hasFinished;

    // Bevy's tests import through wasm-bindgen, under names that may end in a hash. They reach
    // only the console and the clock, so one handle can stand for every object.
    const handle = () => 1 << 20;
    const bound = {
        __wbg_error: (start, length) => print(text(start, length)),
        __wbg_now: () => performance.now(),
        __wbg_performance: handle,
        __wbg_static_accessor_SELF: handle,
        __wbg___wbindgen_is_undefined: () => false,
        __wbindgen_externref_statics_end: () => handle() + 1,
    };
    const bindings = new Proxy(bound, {
        get: (_, name) => bound[name.replace(/_[0-9a-f]{16}$/, "")] ?? (() => fail(`${name} was called`)),
    });

    const { exports } = new WebAssembly.Instance(module, {
        __wbindgen_placeholder__: bindings,
        __wbindgen_externref_xform__: bindings,
        env: {
            now: () => performance.now() / 1000,
            console_error: (start) => print(text(start, bytes(start).indexOf(0))),
        },
        harness: {
            chosen: () => chosen,
            listed: (start, length, ignored) => run.tests.push({ name: text(start, length), ignored }),
            printed: (start, length) => print(text(start, length)),
            finished(passed) {
                run.outcome = passed ? "passed" : "failed";
                hasFinished = true;
                throw new Error("finished");
            },
            is_child: () => isChild,
            run_child() {
                child = instantiate(chosen, true);
                return child.outcome !== "passed";
            },
            child_console(start, capacity) {
                const encoded = new TextEncoder().encode(child.console);
                bytes(start, capacity).set(encoded.subarray(0, capacity));
                return encoded.length;
            },
        },
        // For the tests of what JavaScript can do to a fiber.
        page: {
            throw_error() {
                throw new Error("thrown by the page");
            },
            call,
            call_and_hide_errors(callback) {
                try {
                    call(callback);
                } catch {}
            },
            call_and_retry(callback, name, length) {
                try {
                    call(callback);
                } catch {
                    exports[text(name, length)](callback);
                }
            },
            call_export: (name, length) => exports[text(name, length)](),
        },
    });
    try {
        globalThis.start = () => exports.main(0, 0);
        runInThisContext("start()", { timeout: SECONDS_FOR_A_TEST * 1000 });
    } catch (error) {
        if (!hasFinished) print(error.stack ?? "an exception came out of `main`");
    }
    return run;
}

const skipped = readFileSync(new URL("skipped.txt", import.meta.url), "utf8")
    .split("\n")
    .filter((line) => line.startsWith(`${binary} `))
    .map((line) => line.slice(binary.length + 1));
const covers = (entry, name) => (entry.endsWith("::") ? name.startsWith(entry) : name === entry);

const { tests, console: listing } = instantiate(-1, false);
const counts = { passed: 0, failed: 0, skipped: 0 };
if (listing) {
    console.error(listing);
    counts.failed++;
}
for (const entry of skipped.filter((entry) => !tests.some(({ name }) => covers(entry, name)))) {
    console.error(`skipped.txt lists ${binary} ${entry}, and there is no such test`);
    counts.failed++;
}
for (const [index, { name, ignored }] of tests.entries()) {
    if (!name.includes(filter) || options.skip.some((text) => name.includes(text))) continue;
    if (ignored || skipped.some((entry) => covers(entry, name))) {
        counts.skipped++;
        continue;
    }
    const run = instantiate(index, false);
    counts[run.outcome === "passed" ? "passed" : "failed"]++;
    if (run.outcome !== "passed") console.error(`FAILED ${binary} ${name}\n${run.console}`);
    else if (options.nocapture) process.stdout.write(run.console);
}
console.log(`${binary}: ${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
process.exitCode = counts.failed > 0 ? 1 : 0;
