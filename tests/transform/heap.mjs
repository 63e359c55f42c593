// Stands in for the library's services, as `src/switch/web/protocol.rs` describes them.
//
// Every piece is tiny, so that stacks and saved frames grow all the time. No memory is
// used twice, and what is given back is overwritten.

import assert from "node:assert/strict";

// The fields of a context, by word.
const [POINTER, START, SPAN, FRAMES_START, OUTER_FRAMES_END, FRAMES_END] = [0, 1, 2, 3, 4, 5];
const SEGMENT = 32;
const MAIN_STACK = 1 << 20;
/** It is in the main stack's margin. */
const ANSWER = 64;

export class Heap {
    /** All of linear memory. */
    words;
    #next = MAIN_STACK;
    /** The segments of each fiber, by its context. */
    #chains = new Map();

    services = {
        __sinew_grow_fiber_stack: (context, pointer, bytes) => {
            const chain = this.#chains.get(context);
            let [place, segment] = find(chain, pointer);
            if (place - segment.start < bytes) {
                const next = chain.indexOf(segment) + 1;
                segment = chain[next] ??= this.#newSegment();
                segment.leftAt = place;
                place = segment.top;
            }
            this.#setCursor(context, place, segment);
            return context;
        },
        __sinew_grow_main_stack: (_, pointer, bytes) => {
            assert.ok(bytes <= pointer, "the main stack is large enough");
            this.#setCursor(ANSWER, pointer, { start: 0, top: MAIN_STACK });
            return ANSWER;
        },
        __sinew_grow_frames: (context, newest, bytes) => {
            const fields = this.words.subarray(context / 4);
            const outer = this.words.slice(fields[FRAMES_START] / 4, fields[OUTER_FRAMES_END] / 4);
            const inner = this.words.slice(newest / 4, fields[FRAMES_END] / 4);
            this.#spoil(fields[FRAMES_START], fields[FRAMES_END]);
            const size = outer.byteLength + bytes + inner.byteLength + 4 * ((outer.length + inner.length) >> 2);
            const start = this.#take(size);
            this.words.set(outer, start / 4);
            this.words.set(inner, (start + size - inner.byteLength) / 4);
            fields.set([start, start + outer.byteLength, start + size], FRAMES_START);
            return start + size - inner.byteLength;
        },
    };

    /** Gives its context. It has no room at all for saved frames, and spills after `engineStack` bytes. */
    newFiber(root, engineStack) {
        const context = this.#take(64);
        const segment = this.#newSegment();
        this.#chains.set(context, [segment]);
        this.words.set([0, 0, 0, context, context, context, 0, 2 ** 31 - engineStack, root], context / 4);
        this.#setCursor(context, segment.top, segment);
        return context;
    }

    /** Frees the segments that a suspended fiber is not using. */
    shrink(context) {
        const chain = this.#chains.get(context);
        const [place, segment] = find(chain, this.words[context / 4 + POINTER]);
        for (const { start, top } of chain.splice(chain.indexOf(segment) + 1)) this.#spoil(start, top);
        this.#setCursor(context, place, segment);
    }

    #setCursor(context, pointer, { start, top }) {
        const fields = this.words.subarray(context / 4);
        fields[POINTER] = pointer;
        fields[START] = start;
        fields[SPAN] = top - start + 1;
    }

    #newSegment() {
        const start = this.#take(SEGMENT);
        return { start, top: start + SEGMENT };
    }

    /** Leaves a gap before the block, so that no two touch. */
    #take(size) {
        const start = this.#next + 16;
        this.#next = start + Math.ceil(size / 16) * 16;
        return start;
    }

    #spoil(start, end) {
        this.words.fill(0xdeadbeef, start / 4, end / 4);
    }
}

/** The place that a pointer means, and its segment. */
function find(chain, pointer) {
    const segment = chain.find(({ start, top }) => start <= pointer && pointer <= top);
    assert.ok(segment, "the pointer is in no segment");
    return pointer === segment.top && segment !== chain[0] ? find(chain, segment.leftAt) : [pointer, segment];
}
