// Draws sounds as points on two axes, and says which is where.

import { roundValues } from "./chart.js";
import { brief, fitCanvas, themeColour } from "./dom.js";

/** @typedef {import("./sound-list.js").Sound} Sound */
/** @typedef {{label: string, unit: string, isLog: boolean, of: (sound: Sound) => number}} Axis */
/** @typedef {import("./chart.js").Span} Span */

/** @type {Record<string, Axis>} */
export const AXES = {
  // An unpitched sound stands at its strongest partial.
  pitch: { label: "Pitch", unit: "Hz", isLog: true, of: (sound) => sound.pitch ?? sound.peak },
  brightness: { label: "Brightness", unit: "Hz", isLog: true, of: (sound) => sound.brightness },
  noisiness: { label: "Noisiness", unit: "", isLog: true, of: (sound) => sound.noisiness },
  peak: { label: "Strongest partial", unit: "Hz", isLog: true, of: (sound) => sound.peak },
  tilt: { label: "Tilt (MFCC 1)", unit: "dB", isLog: false, of: (sound) => sound.timbre[0] },
  hollow: {
    label: "Hollowness (MFCC 2)",
    unit: "dB",
    isLog: false,
    of: (sound) => sound.timbre[1],
  },
  level: {
    label: "Level",
    unit: "dB",
    isLog: false,
    of: (sound) => 20 * Math.log10(sound.rms),
  },
  // Only a temporal search measures these four.
  envelope: {
    label: "Swell",
    unit: "dB",
    isLog: false,
    of: (sound) => sound.motion?.envelope_db ?? 0,
  },
  depth: {
    label: "Pulse depth",
    unit: "dB",
    isLog: false,
    of: (sound) => sound.motion?.depth_db ?? 0,
  },
  rate: {
    label: "Pulse rate",
    unit: "Hz",
    isLog: false,
    of: (sound) => sound.motion?.rate_hz ?? 0,
  },
  flux: { label: "Flux", unit: "dB", isLog: false, of: (sound) => sound.motion?.flux_db ?? 0 },
  job: { label: "Job", unit: "", isLog: false, of: (sound) => sound.job },
};

/** Each stands out from both the light and the dark background. */
export const RAMP = [
  [63, 105, 225],
  [20, 170, 175],
  [110, 190, 70],
  [240, 175, 35],
  [232, 75, 85],
];
const SHADES = 64;
const PALETTE = new Uint32Array(
  Uint8ClampedArray.from({ length: 4 * SHADES }, (_, at) => {
    const along = ((at >> 2) / SHADES) * (RAMP.length - 1);
    const [from, to] = [0, 1].map((step) => RAMP[Math.floor(along) + step][at % 4] ?? 255);
    return from + (to - from) * (along % 1);
  }).buffer,
);
const MAX_ZOOM = 2000;

/**
 * @param {Axis} axis
 * @param {Sound} sound
 */
function place(axis, sound) {
  return axis.isLog ? Math.log2(Math.max(axis.of(sound), 1)) : axis.of(sound);
}

/**
 * @param {Float32Array} values
 * @param {number} margin As a share of the span.
 * @returns {Span}
 */
function spanOf(values, margin) {
  let [low, high] = values.length > 0 ? [values[0], values[0]] : [5, 13];
  for (const value of values) {
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  const extra = high > low ? (high - low) * margin : 0.5;
  return { low: low - extra, high: high + extra };
}

/**
 * @param {Axis} axis
 * @param {Span} span
 * @param {number} wanted
 * @returns {[place: number, label: string][]}
 */
function ticks(axis, span, wanted) {
  /** @param {number} value */
  const exact = (value) => String(Number(value.toPrecision(6)));
  if (!axis.isLog) return roundValues(span, wanted).map((value) => [value, exact(value)]);
  const octaves = span.high - span.low;
  if (octaves < 3) {
    const values = roundValues(
      { low: 2 ** span.low, high: 2 ** span.high },
      Math.max(3, wanted / 2),
    );
    return values.map((value) => [Math.log2(value), exact(value)]);
  }
  const steps = octaves > 1.3 * wanted ? [1] : [1, 2, 5];
  const values = [1, 10, 100, 1e3, 1e4].flatMap((decade) => steps.map((step) => step * decade));
  return values.map((value) => [Math.log2(value), brief(value)]);
}

export class SoundMap {
  /** @type {Sound[]} */
  shown = [];
  axes = [AXES.pitch, AXES.brightness];
  /** @type {Float32Array[]} */
  places = [new Float32Array(), new Float32Array()];
  colours = new Uint32Array();
  /** @type {Span[]} */
  whole = this.places.map((values) => spanOf(values, 0));
  /** Set once the user has moved it. @type {Span[] | undefined} */
  moved;
  /** Ringed, each in a theme's colour. @type {() => [Sound | undefined, string][]} */
  marks = () => [];
  /** @type {ImageData | undefined} */
  #image;
  #isDue = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  get view() {
    return this.moved ?? this.whole;
  }

  /**
   * Returns the values at the ends of the colours' ramp.
   * @param {Sound[]} sounds
   * @param {Axis[]} axes Across, up, and colour.
   */
  show(sounds, [across, up, colour]) {
    if (across !== this.axes[0] || up !== this.axes[1]) this.moved = undefined;
    const [xs, ys, shades] = [across, up, colour].map((axis) =>
      new Float32Array(sounds.length).map((_, at) => place(axis, sounds[at])),
    );
    const { low, high } = spanOf(shades, 1e-4);
    this.colours = new Uint32Array(sounds.length).map(
      (_, at) => PALETTE[Math.floor(((shades[at] - low) / (high - low)) * SHADES)],
    );
    [this.shown, this.axes, this.places] = [sounds, [across, up], [xs, ys]];
    this.whole = this.places.map((values) => spanOf(values, 0.07));
    this.redraw();
    return [low, high].map((end) => (colour.isLog ? 2 ** end : end));
  }

  /** For each axis, a place times `gain`, plus `offset`, is in CSS pixels. */
  #projection() {
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const [across, up] = this.view;
    const [xGain, yGain] = [width / (across.high - across.low), height / (up.low - up.high)];
    return { xGain, yGain, xOffset: -across.low * xGain, yOffset: -up.high * yGain };
  }

  /** @param {Sound} sound */
  pointOf(sound) {
    const { xGain, yGain, xOffset, yOffset } = this.#projection();
    return [
      place(this.axes[0], sound) * xGain + xOffset,
      place(this.axes[1], sound) * yGain + yOffset,
    ];
  }

  /**
   * The sound whose offset from a point costs least, if any costs under `limit`.
   * @param {number[]} point
   * @param {number} limit
   * @param {(dx: number, dy: number) => number} cost
   */
  nearest([x, y], limit, cost = (dx, dy) => Math.sqrt(dx * dx + dy * dy)) {
    const { xGain, yGain, xOffset, yOffset } = this.#projection();
    const [xs, ys] = this.places;
    let [best, least] = [-1, limit];
    for (let at = 0; at < xs.length; at++) {
      const own = cost(xs[at] * xGain + xOffset - x, ys[at] * yGain + yOffset - y);
      if (own < least) [best, least] = [at, own];
    }
    return best < 0 ? undefined : this.shown[best];
  }

  /**
   * Zooms by `factor` about a point, and then pans. Both are in CSS pixels.
   * @param {number} factor
   * @param {number[]} point
   * @param {number[]} pan
   */
  move(factor, [x, y], [dx, dy] = [0, 0]) {
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const [fixed, shift] = [
      [x / width, 1 - y / height],
      [dx / width, -dy / height],
    ];
    this.moved = this.view.map(({ low, high }, axis) => {
      const whole = this.whole[axis].high - this.whole[axis].low;
      const size = Math.min(Math.max((high - low) / factor, whole / MAX_ZOOM), 2 * whole);
      const start = low + (high - low) * fixed[axis] - size * (fixed[axis] + shift[axis]);
      return { low: start, high: start + size };
    });
    this.redraw();
  }

  fit() {
    this.moved = undefined;
    this.redraw();
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      if (this.canvas.clientWidth > 0) this.#draw();
    });
  }

  #draw() {
    const { context, width, height, scale } = fitCanvas(this.canvas);
    context.putImageData(this.#plot(scale), 0, 0);
    if (this.shown.length > 0) this.#drawAxes(context, width, height);
    for (const [sound, colour] of this.marks()) {
      if (!sound) continue;
      const [x, y] = this.pointOf(sound);
      context.beginPath();
      context.arc(x, y, 7, 0, 2 * Math.PI);
      for (const [lineWidth, name] of /** @type {const} */ ([
        [5, "card"],
        [2.5, colour],
      ])) {
        Object.assign(context, { lineWidth, strokeStyle: themeColour(name) }).stroke();
      }
    }
  }

  /**
   * Writes the points straight into pixels, which is many times faster than a call for each.
   * @param {number} scale Pixels to a CSS pixel.
   */
  #plot(scale) {
    const { width, height } = this.canvas;
    if (this.#image?.width !== width || this.#image.height !== height)
      this.#image = new ImageData(width, height);
    const pixels = new Uint32Array(this.#image.data.buffer).fill(0);
    const zoom = (this.whole[0].high - this.whole[0].low) / (this.view[0].high - this.view[0].low);
    const room = zoom * Math.sqrt((width * height) / (this.shown.length + 1));
    const size = Math.round(Math.min(Math.max(0.5 * room, scale), 8 * scale));
    const disc = Int32Array.from({ length: size * size }, (_, at) => at)
      .filter(
        (at) =>
          Math.hypot((at % size) - (size - 1) / 2, Math.floor(at / size) - (size - 1) / 2) <=
          size / 2 + 0.05,
      )
      .map((at) => Math.floor(at / size) * width + (at % size));
    const { xGain, yGain, xOffset, yOffset } = this.#projection();
    const [[xs, ys], colours] = [this.places, this.colours];
    for (let at = 0; at < xs.length; at++) {
      const x = Math.round((xs[at] * xGain + xOffset) * scale - size / 2);
      const y = Math.round((ys[at] * yGain + yOffset) * scale - size / 2);
      if (x < 0 || y < 0 || x > width - size || y > height - size) continue;
      for (let dot = 0; dot < disc.length; dot++) pixels[y * width + x + disc[dot]] = colours[at];
    }
    return this.#image;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   * @param {number} height
   */
  #drawAxes(context, width, height) {
    const { xGain, yGain, xOffset, yOffset } = this.#projection();
    const [across, up] = this.axes.map(({ label, unit }) => (unit ? `${label}, ${unit}` : label));
    const [xs, ys] = [0, 1].map((axis) =>
      ticks(this.axes[axis], this.view[axis], [width / 70, height / 45][axis]),
    );
    /** @type {[string, number, number][]} */
    const labels = [
      [`↑ ${up}`, 8, 16],
      [`${across} →`, width - 8 - context.measureText(`${across} →`).width, height - 22],
    ];
    Object.assign(context, {
      globalCompositeOperation: "destination-over",
      fillStyle: themeColour("line"),
      globalAlpha: 0.6,
    });
    for (const [at, label] of xs) {
      context.fillRect(Math.round(at * xGain + xOffset), 0, 1, height);
      const x = at * xGain + xOffset;
      if (x > 24 && x < width - 30) labels.push([label, x + 4, height - 6]);
    }
    for (const [at, label] of ys) {
      const y = at * yGain + yOffset;
      context.fillRect(0, Math.round(y), width, 1);
      if (y > 34 && y < height - 14) labels.push([label, 8, y - 4]);
    }
    Object.assign(context, {
      globalCompositeOperation: "source-over",
      fillStyle: themeColour("quiet"),
      globalAlpha: 1,
    });
    Object.assign(context, { strokeStyle: themeColour("card"), lineWidth: 3, lineJoin: "round" });
    for (const label of labels) {
      context.strokeText(...label);
      context.fillText(...label);
    }
  }
}
