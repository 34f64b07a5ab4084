// Draws line charts.

import { brief, svg } from "./dom.js";

/** @typedef {{low: number, high: number}} Span */

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [190, 42, 16, 22, 34];

/**
 * Round values within a span, about `wanted` of them.
 * @param {Span} span
 * @param {number} wanted
 */
export function roundValues({ low, high }, wanted) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / wanted));
  const step =
    decade * ([1, 2, 5].find((times) => (high - low) / (times * decade) <= wanted) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, at) => (first + at) * step + 0,
  );
}

/** @param {number[]} values */
function spanOf(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { low, high: high > low ? high : low + 1 };
}

/**
 * The first series is solid, and the second dashed.
 * @param {number} width
 * @param {[across: string, up: string]} labels
 * @param {number[][][]} series Shape `[series][point][axis]`, with a point at least.
 */
export function lineChart(width, labels, series) {
  const [across, up] = [0, 1].map((axis) => spanOf(series.flat().map((point) => point[axis])));
  const x = (/** @type {number} */ value) =>
    LEFT + ((value - across.low) / (across.high - across.low)) * (width - LEFT - RIGHT);
  const y = (/** @type {number} */ value) =>
    TOP + ((up.high - value) / (up.high - up.low)) * (HEIGHT - TOP - BOTTOM);
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `${labels[1]} against ${labels[0]}` },
    svg("text", { y: 11 }, labels[1]),
    svg("text", { x: width, y: HEIGHT - 3, "text-anchor": "end" }, labels[0]),
    ...roundValues(up, 5).flatMap((value) => [
      svg("line", { class: "rule", x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, brief(value)),
    ]),
    ...roundValues(across, 6)
      .filter(Number.isInteger)
      .map((value) =>
        svg(
          "text",
          { x: x(value), y: HEIGHT - BOTTOM + 15, "text-anchor": "middle" },
          brief(value),
        ),
      ),
    ...series.map((points, at) =>
      svg("polyline", {
        class: `series-${at}`,
        points: points.map((point) => `${x(point[0])},${y(point[1])}`).join(" "),
      }),
    ),
  );
}
