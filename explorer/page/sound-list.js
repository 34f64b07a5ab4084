// The chosen archive's sounds, which one is selected, and hearing them.

import { Channel } from "./audio.js";
import { announce, follow, state } from "./state.js";

/**
 * @typedef {object} Sound
 * @property {string} id
 * @property {number} job
 * @property {number | null} pitch
 * @property {number} peak
 * @property {number} brightness
 * @property {number} noisiness
 * @property {number} rms
 * @property {[number, number]} timbre
 * @property {{envelope_db: number, depth_db: number, rate_hz: number, flux_db: number}} [motion]
 */

/** A take is at full level, and much louder than a mix. */
const TAKE_LEVEL = 0.5;
const NOTE_NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];

/** @type {Map<string, Sound>} */
export const sounds = new Map();
/** @type {Sound | undefined} */
export let selected;
export const audition = new Channel();

follow("sounds", (/** @type {Sound[]} */ rows, isFirst) => {
  if (isFirst) {
    sounds.clear();
    selected = undefined;
    announce("selection");
  }
  for (const sound of rows) sounds.set(sound.id, sound);
  announce("sounds");
});

/** @param {Sound} sound */
export function hear(sound) {
  return audition.start(`sounds/${sound.id}/take`, { level: TAKE_LEVEL });
}

/** @param {Sound} sound */
export async function select(sound) {
  // The sound is asked for first, so that nothing is rendered ahead of it.
  const heard = hear(sound);
  selected = sound;
  announce("selection");
  await heard;
}

export function starredSounds() {
  return [...state.stars].flatMap((id) => sounds.get(id) ?? []);
}

/** @param {number} key A MIDI note number. */
export function noteName(key) {
  return `${NOTE_NAMES[key % 12]}${Math.floor(key / 12) - 1}`;
}

/** @param {Sound} sound */
export function pitchName({ pitch }) {
  return pitch === null ? "unpitched" : noteName(Math.round(69 + 12 * Math.log2(pitch / 440)));
}

/** @param {Sound} sound */
export function shortName(sound) {
  return `${sound.id.slice(0, 6)} ${pitchName(sound)}`;
}
