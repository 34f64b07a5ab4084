// Shows and plays one tune.

import { downloadButtons, get } from "./api.js";
import { Channel } from "./audio.js";
import { brief, byId, counted, html, reporting, setText, showOptions, svg } from "./dom.js";
import { drawRoll } from "./roll.js";
import { audition, selected, shortName, starredSounds } from "./sound-list.js";
import { on, showStar, state, toggleStar } from "./state.js";

/**
 * @typedef {object} Tune
 * @property {string} id
 * @property {number} job
 * @property {string} title
 * @property {string | null} key
 * @property {string | null} meter
 * @property {number} bars
 * @property {string} abc
 * @property {Record<string, number> | null} characteristics
 * @property {import("./roll.js").Roll | null} roll
 */
/** @typedef {Record<string, {mean: number, sd: number, min: number, max: number}>} Spreads */

/** The tune that was last asked for. @type {string | undefined} */
export let openId;
/** @type {((seconds: number) => void) | undefined} */
let moveCursor;
const channel = new Channel();
/** By a style's hash. @type {Map<string, Spreads>} */
const spreadsOf = new Map();

function stop() {
  channel.stop();
  setText(byId("play"), "Play");
}

const playFrom = reporting(async (/** @type {number} */ from) => {
  const sound = byId("player", HTMLSelectElement).value;
  audition.stop();
  setText(byId("play"), "Stop");
  const playing = await channel
    .start(`tunes/${openId}/audio${sound && `?sound=${sound}`}`, { from })
    .catch((error) => {
      stop();
      throw error;
    });
  if (!playing) return;
  const follow = () => {
    if (channel.playing !== playing) return;
    moveCursor?.(playing.position());
    requestAnimationFrame(follow);
  };
  follow();
  await playing.ended;
  if (channel.playing === playing) stop();
});

/**
 * @param {number} value
 * @param {Spreads[string]} spread
 */
function gauge(value, { mean, sd, min, max }) {
  const [low, high] = [Math.min(min, value), Math.max(max, value)];
  const at = (/** @type {number} */ own) =>
    4 + 92 * Math.min(Math.max((own - low) / (high - low) || 0, 0), 1);
  const isUsual = Math.abs(value - mean) <= sd;
  return svg(
    "svg",
    {
      width: "100%",
      height: 14,
      role: "img",
      "aria-label": `${isUsual ? "Within" : "Outside"} ${brief(mean - sd)} to ${brief(mean + sd)}`,
    },
    svg("line", { class: "rule", x1: `${at(min)}%`, x2: `${at(max)}%`, y1: 7, y2: 7 }),
    svg("rect", {
      class: "usual",
      x: `${at(mean - sd)}%`,
      width: `${at(mean + sd) - at(mean - sd)}%`,
      y: 1,
      height: 12,
      rx: 3,
    }),
    svg("circle", { class: isUsual ? "mark" : "outside", cx: `${at(value)}%`, cy: 7, r: 4 }),
  );
}

/** @param {Tune} tune */
async function showCharacteristics({ id, job, characteristics }) {
  const style = state.styles.find(({ name }) => name === state.jobs.get(job)?.style);
  if (style && !spreadsOf.has(style.hash)) {
    spreadsOf.set(
      style.hash,
      (await get(`styles/${encodeURIComponent(style.name)}`)).characteristics,
    );
  }
  if (id !== openId) return;
  const spreads = spreadsOf.get(style?.hash ?? "");
  const rows = Object.entries(characteristics ?? {}).flatMap(([name, value]) => [
    html("span", {}, name.replace("_", " ")),
    spreads ? gauge(value, spreads[name]) : html("span", {}),
    html("span", {}, brief(value)),
  ]);
  byId("characteristics").replaceChildren(...rows);
  const bands = style
    ? `A band is one deviation about the mean of style “${style.name}”, and a line its whole range.`
    : "Its style has been removed.";
  setText(byId("ranges-note"), characteristics ? bands : "This tune is too irregular to measure.");
}

/** @param {string | undefined} id */
export async function openTune(id) {
  stop();
  openId = id;
  /** @type {Tune | undefined} */
  const tune = id && (await get(`tunes/${id}`));
  if (id !== openId) return;
  byId("tune").hidden = !tune;
  byId("no-tune").hidden = Boolean(tune);
  if (!tune) return;
  const { roll } = tune;
  setText(byId("tune-title"), tune.title);
  const facts = roll
    ? `${tune.key}, ${tune.meter ?? "free meter"}, ${counted(tune.bars, "bar")}`
    : "Not valid ABC, so it cannot be played";
  setText(byId("tune-facts"), `${facts}. ${tune.id}, from job ${tune.job}.`);
  setText(byId("abc"), tune.abc);
  showStar(byId("star-tune"), id);
  byId("tune-downloads").replaceChildren(
    ...downloadButtons(tune.id, {
      abc: "ABC",
      ...(roll && { midi: "MIDI", wav: "WAV" }),
      json: "JSON",
    }),
  );
  byId("play", HTMLButtonElement).disabled = byId("roll").hidden = !roll;
  moveCursor = roll ? drawRoll(byId("roll"), roll, playFrom) : undefined;
  const score = byId("score", HTMLImageElement);
  score.hidden = !(roll && state.canEngrave);
  byId("no-score").hidden = state.canEngrave;
  if (!score.hidden) score.src = `api/tunes/${id}/score`;
  await showCharacteristics(tune);
}

function showPlayers() {
  const choices = [
    ...new Map(
      [selected ?? [], ...starredSounds()].flat().map((sound) => [sound.id, sound]),
    ).values(),
  ];
  showOptions(byId("player", HTMLSelectElement), [
    ["", "the house band"],
    ...choices.map(
      (sound) =>
        /** @type {[string, string]} */ ([
          sound.id,
          `${state.stars.has(sound.id) ? "★" : "selected:"} ${shortName(sound)}`,
        ]),
    ),
  ]);
}

export function setUpTunePanel() {
  on(["selection", "stars", "sounds"], showPlayers);
  on(["stars"], () => showStar(byId("star-tune"), openId));
  addEventListener("hashchange", stop);
  addEventListener("keydown", (event) => event.key === "Escape" && stop());
  byId("play").onclick = () => (byId("play").textContent === "Stop" ? stop() : playFrom(0));
  byId("player").onchange = () => channel.playing && playFrom(channel.playing.position());
  byId("star-tune").onclick = reporting(() => openId && toggleStar(openId));
  byId("score").onerror = reporting(() => {
    byId("score").hidden = true;
    throw new Error("The score could not be engraved.");
  });
}
