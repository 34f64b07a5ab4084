// Draws a tune as a piano roll, with its chords and a cursor.

import { svg } from "./dom.js";
import { noteName } from "./sound-list.js";

/**
 * Times are in seconds.
 * @typedef {object} Roll
 * @property {[start: number, end: number, key: number][]} notes
 * @property {[start: number, name: string][]} chords
 * @property {number[]} bars
 * @property {number} end
 */

const PIXELS_A_SECOND = 72;
const [ROW, TOP, LEFT] = [7, 22, 28];

/**
 * Returns a function that moves the cursor.
 * @param {HTMLElement} frame
 * @param {Roll} roll
 * @param {(seconds: number) => void} seek Called on a click.
 */
export function drawRoll(frame, { notes, chords, bars, end }, seek) {
  const keys = notes.map(([, , key]) => key);
  const [lowest, highest] = [Math.min(...keys, 67) - 1, Math.max(...keys, 72) + 1];
  const x = (/** @type {number} */ seconds) => LEFT + seconds * PIXELS_A_SECOND;
  const y = (/** @type {number} */ key) => TOP + (highest - key) * ROW;
  const [width, height] = [x(end) + 12, y(lowest - 1)];
  const cs = Array.from({ length: highest - lowest + 1 }, (_, at) => lowest + at).filter(
    (key) => key % 12 === 0,
  );
  const cursor = svg("line", { class: "cursor", y2: height });
  const picture = svg(
    "svg",
    { width, height, role: "img", "aria-label": `${notes.length} notes in ${bars.length} bars` },
    ...cs.flatMap((key) => [
      svg("line", { class: "rule", x2: width, y1: y(key - 1), y2: y(key - 1) }),
      svg("text", { x: 3, y: y(key - 1) - 2 }, noteName(key)),
    ]),
    ...bars
      .filter((time) => time >= 0)
      .map((time) => svg("line", { class: "rule", x1: x(time), x2: x(time), y2: height })),
    ...chords.map(([time, name]) => svg("text", { class: "mark", x: x(time) + 3, y: 14 }, name)),
    ...notes.map(([start, stop, key]) =>
      svg("rect", {
        class: "note",
        x: x(start),
        y: y(key),
        width: Math.max(x(stop) - x(start) - 1.5, 1),
        height: ROW - 1,
        rx: 2,
      }),
    ),
    cursor,
  );
  picture.addEventListener("click", (event) => {
    seek(
      Math.max(0, (event.clientX - picture.getBoundingClientRect().left - LEFT) / PIXELS_A_SECOND),
    );
  });
  frame.replaceChildren(picture);
  /** @param {number} seconds */
  const moveCursor = (seconds) => {
    const at = x(Math.min(seconds, end));
    cursor.setAttribute("transform", `translate(${at})`);
    if (at < frame.scrollLeft || at > frame.scrollLeft + 0.85 * frame.clientWidth)
      frame.scrollLeft = at - 0.15 * frame.clientWidth;
  };
  moveCursor(0);
  return moveCursor;
}
