// Draws a sound's waveform and spectrogram.

import { fitCanvas, themeColour } from "./dom.js";

/** @typedef {{low: number, high: number, levels: number[][]}} Spectrogram */

const PERIODS = 4;
const UNPITCHED_SECONDS = 0.03;
/** Past the take's fade-in. */
const START_SECONDS = 0.05;

/**
 * Returns the seconds shown.
 * @param {HTMLCanvasElement} canvas
 * @param {AudioBuffer} take
 * @param {number | null} pitch
 */
export function drawWaveform(canvas, take, pitch) {
  const { context, width, height } = fitCanvas(canvas);
  const seconds = pitch ? Math.max(PERIODS / pitch, 0.002) : UNPITCHED_SECONDS;
  const [start, end] = [START_SECONDS, START_SECONDS + seconds].map((time) =>
    Math.round(time * take.sampleRate),
  );
  const samples = take.getChannelData(0).subarray(start, end);
  context.clearRect(0, 0, width, height);
  context.beginPath();
  samples.forEach((sample, at) => {
    context.lineTo((at / (samples.length - 1)) * width, ((1 - sample) * height) / 2);
  });
  Object.assign(context, {
    strokeStyle: themeColour("accent"),
    lineWidth: 1.2,
    lineJoin: "round",
  }).stroke();
  return seconds;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Spectrogram} spectrogram
 */
export function drawSpectrogram(canvas, { low, high, levels }) {
  const image = new ImageData(levels.length, levels[0].length);
  levels.forEach((column, time) => {
    column.forEach((level, band) => {
      const heat = level / 255;
      const colour = [
        10 + 400 * heat ** 2,
        12 + 240 * heat ** 3,
        28 + 330 * heat * (1 - heat) + 150 * heat ** 6,
        255,
      ];
      image.data.set(colour, 4 * ((image.height - 1 - band) * image.width + time));
    });
  });
  const small = new OffscreenCanvas(image.width, image.height);
  small.getContext("2d")?.putImageData(image, 0, 0);
  const { context, width, height } = fitCanvas(canvas);
  context.drawImage(small, 0, 0, width, height);
  Object.assign(context, {
    fillStyle: "#fff",
    strokeStyle: "#000",
    lineWidth: 2.5,
    textBaseline: "middle",
  });
  for (const [label, hz] of Object.entries({ "100 Hz": 100, "1 kHz": 1000, "10 kHz": 10000 })) {
    const y = height * (1 - Math.log(hz / low) / Math.log(high / low));
    context.strokeText(label, 4, y);
    context.fillText(label, 4, y);
  }
}
