// Moves the map and picks from it, by pointer, touch and keyboard.

import { isSoundAllowed } from "./audio.js";
import { byId, reporting } from "./dom.js";
import { audition, hear, select, selected } from "./sound-list.js";
import { toggleStar } from "./state.js";

/** @typedef {import("./map.js").SoundMap} SoundMap */

/** In CSS pixels. */
const REACH = 14;
const DRAG_FROM = 5;
const KEY_PAN = 60;
const KEY_STRIDE = 8;
/** A pointer that only passes over a sound does not fetch it. */
const HOVER_MS = 45;
const ZOOM_STEP = 1.6;
/** @type {Record<string, number[]>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {import("./sound-list.js").Sound | undefined} */
export let hovered;

/** @param {SoundMap} map */
function middleOf({ canvas }) {
  return [canvas.clientWidth / 2, canvas.clientHeight / 2];
}

/**
 * @param {SoundMap} map
 * @param {import("./sound-list.js").Sound} sound
 */
export function bringIntoView(map, sound) {
  const [point, middle] = [map.pointOf(sound), middleOf(map)];
  const offsets = middle.map((centre, axis) => centre - point[axis]);
  if (middle[0] > 0 && offsets.some((offset, axis) => Math.abs(offset) > middle[axis] - 4))
    map.move(1, middle, offsets);
}

/** @param {SoundMap} map */
export function followPointer(map) {
  /** Those that are down. @type {Map<number, number[]>} */
  const pointers = new Map();
  let [travelled, timer] = [0, 0];
  const grip = () => {
    const [first, second = first] = pointers.values();
    const spread = Math.hypot(first[0] - second[0], first[1] - second[1]);
    return { centre: [0, 1].map((axis) => (first[axis] + second[axis]) / 2), spread };
  };
  /** @param {typeof hovered} sound */
  const hover = (sound) => {
    if (sound === hovered) return;
    hovered = sound;
    map.redraw();
    clearTimeout(timer);
    if (sound && isSoundAllowed() && byId("hover", HTMLInputElement).checked) {
      timer = setTimeout(
        reporting(() => hear(sound)),
        HOVER_MS,
      );
    }
  };
  const { canvas } = map;
  canvas.addEventListener("pointerdown", (event) => {
    if (pointers.size === 0) travelled = 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const point = [event.offsetX, event.offsetY];
    if (!pointers.has(event.pointerId)) return hover(map.nearest(point, REACH));
    const before = grip();
    pointers.set(event.pointerId, point);
    const after = grip();
    const pan = after.centre.map((now, axis) => now - before.centre[axis]);
    travelled += Math.hypot(...pan);
    if (travelled > DRAG_FROM) map.move(after.spread / before.spread || 1, before.centre, pan);
  });
  canvas.addEventListener(
    "pointerup",
    reporting(async (event) => {
      if (!pointers.delete(event.pointerId) || travelled > DRAG_FROM) return;
      clearTimeout(timer);
      const sound = map.nearest(
        [event.offsetX, event.offsetY],
        event.pointerType === "touch" ? 2 * REACH : REACH,
      );
      if (sound) await select(sound);
      else audition.stop();
    }),
  );
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => hover(undefined));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    map.move(2 ** (-event.deltaY / 300), [event.offsetX, event.offsetY]);
  });
  byId("zoom-in").onclick = () => map.move(ZOOM_STEP, middleOf(map));
  byId("zoom-out").onclick = () => map.move(1 / ZOOM_STEP, middleOf(map));
  byId("zoom-fit").onclick = () => map.fit();
}

/**
 * The next sound from the selected one, favouring those that lie straight ahead.
 * @param {SoundMap} map
 * @param {number[]} direction
 */
function nextAlong(map, [across, down]) {
  if (!selected) return map.nearest(middleOf(map), Infinity);
  return map.nearest(map.pointOf(selected), Infinity, (dx, dy) => {
    const [ahead, aside] = [dx * across + dy * down, Math.abs(dx * down - dy * across)];
    return ahead > 0.01 ? Math.abs(ahead - KEY_STRIDE) + 2 * aside : Infinity;
  });
}

/** @param {SoundMap} map */
export function followKeys(map) {
  /** @type {Record<string, () => unknown>} */
  const actions = {
    "+": () => map.move(ZOOM_STEP, selected ? map.pointOf(selected) : middleOf(map)),
    "=": () => actions["+"](),
    "-": () => map.move(1 / ZOOM_STEP, middleOf(map)),
    0: () => map.fit(),
    Enter: () => selected && hear(selected),
    Escape: () => audition.stop(),
    "*": () => selected && toggleStar(selected.id),
  };
  map.canvas.addEventListener(
    "keydown",
    reporting(async (event) => {
      const [direction, action] = [DIRECTIONS[event.key], actions[event.key]];
      if (event.ctrlKey || event.metaKey || event.altKey || !(direction || action)) return;
      event.preventDefault();
      if (action) return await action();
      if (event.shiftKey)
        return map.move(
          1,
          middleOf(map),
          direction.map((way) => -way * KEY_PAN),
        );
      const sound = nextAlong(map, direction);
      if (sound) await select(sound);
    }),
  );
}
