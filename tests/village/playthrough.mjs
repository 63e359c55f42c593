// Plays the village from its menu to its ending, by keys alone. It follows the game's log.
//
// `start()` gives a running game: `lines`, `down(key)`, `up(key)`, `picture(name)` and `quit()`.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 240_000;

const STORY = [
    "A stranger!",
    "But the goose",
    "Would you bring",
    "0 of 3",
    "1 of 3",
    "2 of 3",
    "Bring the apples",
    "Three of the best",
    "Take these coins",
    "The end. You have 30 gold.",
];

export async function play(start) {
    const first = new Player(await start());
    await first.see("[N] New game");
    await first.picture("1-menu");
    await first.press("n", "A stranger!");
    await first.picture("2-cutscene");
    await first.press("Space", "But the goose");
    await first.press("Escape", "0 of 3");
    await first.hold("ArrowRight", "1 of 3");
    const playing = await first.picture("3-quest");
    await sleep(3000);
    assert.notDeepEqual(await first.picture("3-quest"), playing, "the villagers stand still");
    await first.press("p", "Paused");
    const paused = await first.picture("4-paused");
    await sleep(3000);
    assert.ok(paused.equals(await first.picture("4-paused")), "something moved during the pause");
    await first.game.down("q");
    await first.see("Saved");
    await first.game.quit();
    const firstStory = first.story();

    const second = new Player(await start());
    await second.see("[C] Continue");
    await second.press("c", "Loaded");
    await second.hold("ArrowRight", "Bring the apples");
    await second.hold("ArrowLeft", "Three of the best");
    await second.press("Space", "Take these coins");
    await second.picture("5-thanks");
    // The elder has paid, and has not finished speaking.
    await second.visitMenu("c", "Loaded");
    await second.press("Space", "The end.");
    await second.picture("6-ending");
    assert.deepEqual([...firstStory, ...second.story()], STORY);

    // Each new game has one quest, whatever became of the last.
    await second.visitMenu("n", "A stranger!");
    await second.visitMenu("n", "A stranger!");
    await second.press("Escape", "0 of 3");
    assert.deepEqual(second.story().slice(-5), [STORY[0], ...STORY.slice(0, 4)]);
    await second.press("p", "Paused");
    await second.game.down("q");
    await second.see("Saved");
    await second.game.quit();
}

class Player {
    /** How many lines of the log it has passed. */
    read = 0;

    constructor(game) {
        this.game = game;
    }

    story() {
        return this.game.lines.flatMap((line) => STORY.filter((text) => line.includes(text)));
    }

    async see(text) {
        const { lines } = this.game;
        for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
            const hasFailed = lines.some((line) => /panicked|ERROR|sinew:/.test(line));
            assert.ok(!hasFailed && Date.now() < deadline, `no "${text}" in:\n${lines.join("\n")}`);
            const found = lines.findIndex((line, index) => index >= this.read && line.includes(text));
            if (found >= 0) return void (this.read = found + 1);
        }
    }

    /** It first gives the game time to show what it has logged. */
    async picture(name) {
        await sleep(2000);
        return this.game.picture(name);
    }

    async hold(key, until) {
        await this.game.down(key);
        await this.see(until);
        await this.game.up(key);
    }

    /** It first gives the game time to begin listening. */
    async press(key, expected) {
        await sleep(2000);
        await this.game.down(key);
        await this.game.up(key);
        await this.see(expected);
    }

    async visitMenu(key, expected) {
        await this.press("p", "Paused");
        await this.press("m", "[C] Continue");
        await this.press(key, expected);
    }
}
