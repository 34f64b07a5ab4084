// Plays the selected sound from the screen's keys, the computer's, or a MIDI keyboard.

import { Channel, load } from "./audio.js";
import { byId, html, reporting, setText } from "./dom.js";
import { audition, noteName, selected } from "./sound-list.js";
import { on } from "./state.js";

/** By position, from C: the home row is the white keys. */
const COMPUTER_KEYS = [..."AWSEDFTGYHUJKOLP"];
const SCREEN_KEYS = 25;
const BLACK = [1, 3, 6, 8, 10];
/** As in an exported SFZ, one loop serves three keys. */
const [LOWEST_ROOT, HIGHEST_ROOT] = [24, 108];
const [NOTE_OFF, NOTE_ON, CONTROL, SUSTAIN_PEDAL] = [0x80, 0x90, 0xb0, 64];
/** Lets the selected sound itself be fetched first, and a quick succession pass. */
const PREFETCH_MS = 250;

let lowest = 48;
let prefetchTimer = 0;
/** By whatever holds each note down. @type {Map<string, {key: number, channel: Channel}>} */
const held = new Map();

/** @param {number} key */
function rootOf(key) {
  return Math.min(Math.max(3 * Math.round(key / 3), LOWEST_ROOT), HIGHEST_ROOT);
}

function showHeld() {
  const keys = [...held.values()].map(({ key }) => key);
  byId("keys")
    .querySelectorAll("button")
    .forEach((button, at) => {
      button.classList.toggle("down", keys.includes(lowest + at));
    });
}

/** @param {string} holder */
function release(holder) {
  held.get(holder)?.channel.stop();
  held.delete(holder);
  showHeld();
}

const press = reporting(
  async (/** @type {string} */ holder, /** @type {number} */ key, /** @type {number} */ level) => {
    if (!selected || (holder.startsWith("pointer") && held.get(holder)?.key === key)) return;
    release(holder);
    audition.stop();
    const channel = new Channel();
    held.set(holder, { key, channel });
    showHeld();
    await channel.start(`sounds/${selected.id}/loop/${rootOf(key)}`, {
      loop: true,
      semitones: key - rootOf(key),
      level,
    });
  },
);

function prefetch() {
  clearTimeout(prefetchTimer);
  prefetchTimer = setTimeout(async () => {
    const sound = selected;
    for (let key = lowest; sound && sound === selected && key < lowest + SCREEN_KEYS; key += 3) {
      // If it fails, pressing the key says why.
      await load(`sounds/${sound.id}/loop/${rootOf(key)}`).catch(() => {});
    }
  }, PREFETCH_MS);
}

/** @param {number} octaves */
function shift(octaves) {
  lowest = Math.min(Math.max(lowest + 12 * octaves, LOWEST_ROOT), HIGHEST_ROOT - SCREEN_KEYS + 1);
  const buttons = Array.from({ length: SCREEN_KEYS }, (_, at) => {
    const key = lowest + at;
    const label = [key % 12 === 0 ? noteName(key) : "", COMPUTER_KEYS[at] ?? ""]
      .filter(Boolean)
      .join("\n");
    // The letter keys play these, so they need not each be a stop for Tab.
    const button = html(
      "button",
      { type: "button", tabIndex: -1, ariaLabel: noteName(key) },
      label,
    );
    button.classList.toggle("black", BLACK.includes(key % 12));
    button.onpointerdown = button.onpointerenter = (event) => {
      // Without capture, a finger can slide from key to key.
      button.releasePointerCapture(event.pointerId);
      if (event.buttons === 1) press(`pointer ${event.pointerId}`, key, 1);
    };
    button.onpointerup = button.onpointerleave = (event) => release(`pointer ${event.pointerId}`);
    return button;
  });
  byId("keys").replaceChildren(...buttons);
  prefetch();
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const isTyping = event.target instanceof HTMLSelectElement || byId("sounds-view").hidden;
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = COMPUTER_KEYS.findIndex((letter) => event.code === `Key${letter}`);
  if (step >= 0) press(event.code, lowest + step, 1);
  if (event.code === "KeyZ") shift(-1);
  if (event.code === "KeyX") shift(1);
}

/** The notes that only the pedal holds, while it is down. @type {Set<string> | undefined} */
let sustained;

/** @param {MIDIMessageEvent} event */
function onMidi({ data }) {
  const [status, number, value] = data ?? [];
  const [kind, holder] = [status & 0xf0, `midi ${number}`];
  if (kind === NOTE_ON && value > 0) {
    sustained?.delete(holder);
    press(holder, number, 0.15 + 0.85 * (value / 127) ** 2);
  } else if (kind === NOTE_ON || kind === NOTE_OFF) {
    if (sustained) sustained.add(holder);
    else release(holder);
  } else if (kind === CONTROL && number === SUSTAIN_PEDAL) {
    if (value < 64) sustained?.forEach(release);
    sustained = value < 64 ? undefined : (sustained ?? new Set());
  }
}

async function useMidi() {
  if (!navigator.requestMIDIAccess)
    throw new Error("This browser offers no MIDI here. Try Chrome or Firefox, on localhost.");
  const access = await navigator.requestMIDIAccess().catch(() => {
    throw new Error("The browser did not allow MIDI.");
  });
  const listen = () => {
    /** @type {string[]} */
    const names = [];
    access.inputs.forEach((input) => {
      input.onmidimessage = onMidi;
      if (input.state === "connected") names.push(input.name ?? "a keyboard");
    });
    setText(
      byId("midi-state"),
      names.length > 0 ? `Listening to ${names.join(", ")}` : "No MIDI keyboard is plugged in.",
    );
  };
  access.onstatechange = listen;
  listen();
}

export function setUpKeys() {
  shift(0);
  const keys = byId("keys", HTMLFieldSetElement);
  keys.disabled = true;
  on(["selection"], () => {
    keys.disabled = !selected;
    prefetch();
  });
  addEventListener("keydown", onKeyDown);
  addEventListener("keyup", (event) => release(event.code));
  // A key that is let go in another window sends nothing here.
  addEventListener("blur", () =>
    [...held.keys()].filter((holder) => holder.startsWith("Key")).forEach(release),
  );
  byId("octave-down").onclick = () => shift(-1);
  byId("octave-up").onclick = () => shift(1);
  byId("midi").onclick = reporting(useMidi);
}
