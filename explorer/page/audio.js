// Fetches audio and plays it.

import { request } from "./api.js";

/** The server's rate. At any other, a loop would be resampled and click at its seam. */
const SAMPLE_RATE = 44100;
const KEPT_SAMPLES = 30e6;
const RELEASE_SECONDS = 0.02;

/** It can decode before the user has allowed sound. */
const decoder = new OfflineAudioContext(1, 1, SAMPLE_RATE);
/** @type {{context: AudioContext, master: GainNode} | undefined} */
let output;
let volume = 0;

/** Browsers allow this only in answer to a click or a key. */
export function allowSound() {
  if (!output) {
    const context = new AudioContext({ sampleRate: SAMPLE_RATE, latencyHint: "interactive" });
    output = { context, master: new GainNode(context, { gain: volume }) };
    // Ten fingers on the keys would otherwise clip.
    const limiter = new DynamicsCompressorNode(context, { threshold: -3, knee: 0, ratio: 20 });
    output.master.connect(limiter).connect(context.destination);
  }
  output.context.resume();
}

export function isSoundAllowed() {
  return output !== undefined;
}

/** @param {number} position From 0 to 1. */
export function setVolume(position) {
  volume = position ** 2;
  output?.master.gain.setTargetAtTime(volume, output.context.currentTime, RELEASE_SECONDS);
}

/** The latest used last. @type {Map<string, {buffer: Promise<AudioBuffer>, samples: number}>} */
const cache = new Map();

/** @param {string} path */
export function load(path) {
  const fetchIt = async () => decoder.decodeAudioData(await (await request(path)).arrayBuffer());
  const entry = cache.get(path) ?? { buffer: fetchIt(), samples: 0 };
  cache.delete(path);
  cache.set(path, entry);
  entry.buffer.then(
    (buffer) => {
      entry.samples = buffer.length * buffer.numberOfChannels;
      let held = [...cache.values()].reduce((sum, { samples }) => sum + samples, 0);
      for (const [oldest, { samples }] of cache) {
        if (held <= KEPT_SAMPLES) break;
        held -= samples;
        cache.delete(oldest);
      }
    },
    () => cache.delete(path),
  );
  return entry.buffer;
}

/** @typedef {{stop: () => void, position: () => number, ended: Promise<unknown>}} Playing */

/**
 * @param {AudioBuffer} buffer
 * @param {{from?: number, level?: number, loop?: boolean, semitones?: number}} [options]
 * @returns {Playing}
 */
export function play(buffer, { from = 0, level = 1, loop = false, semitones = 0 } = {}) {
  allowSound();
  const { context, master } = /** @type {NonNullable<typeof output>} */ (output);
  const source = new AudioBufferSourceNode(context, {
    buffer,
    loop,
    playbackRate: 2 ** (semitones / 12),
  });
  const [gain, start] = [new GainNode(context, { gain: 0 }), context.currentTime];
  gain.gain.setTargetAtTime(level, start, 0.002);
  source.connect(gain).connect(master);
  source.start(start, from);
  return {
    stop() {
      gain.gain.setTargetAtTime(0, context.currentTime, RELEASE_SECONDS);
      source.stop(context.currentTime + 8 * RELEASE_SECONDS);
    },
    position: () => from + context.currentTime - start,
    ended: new Promise((resolve) => source.addEventListener("ended", resolve)),
  };
}

/** Plays one thing at a time. What is asked for last wins, whichever loads first. */
export class Channel {
  /** @type {Playing | undefined} */
  playing;
  #asked = 0;

  /**
   * Returns nothing if something else was asked for meanwhile.
   * @param {string} path
   * @param {Parameters<typeof play>[1]} [options]
   */
  async start(path, options) {
    this.stop();
    const ticket = this.#asked;
    const buffer = await load(path);
    if (ticket !== this.#asked) return undefined;
    this.playing = play(buffer, options);
    return this.playing;
  }

  stop() {
    this.#asked += 1;
    this.playing?.stop();
    this.playing = undefined;
  }
}
