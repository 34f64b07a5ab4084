// The view of sounds: what the map shows, and the searches that add to it.

import { upload } from "./api.js";
import { brief, byId, counted, html, reporting, setText, showOptions } from "./dom.js";
import { setUpKeys } from "./keys.js";
import { AXES, RAMP, SoundMap } from "./map.js";
import { bringIntoView, followKeys, followPointer, hovered } from "./map-input.js";
import { select, selected, sounds, starredSounds } from "./sound-list.js";
import { setUpSoundPanel, showChips } from "./sound-panel.js";
import { on, progressOf, state, storedCount, submit } from "./state.js";

/** @typedef {import("./sound-list.js").Sound} Sound */

/** The most that a search can start from. */
const MAX_FAVOURITES = 16;
/** An import may be silent, and then has no place on the map. */
const SILENT_RMS = 1e-4;
const MOTION_AXES = ["envelope", "depth", "rate", "flux"];
const USUAL_AXES = { across: "pitch", up: "brightness", colour: "noisiness" };
/** @type {Record<string, (sound: Sound) => boolean>} */
const FILTERS = {
  all: () => true,
  pitched: (sound) => sound.pitch !== null,
  unpitched: (sound) => sound.pitch === null,
  starred: (sound) => state.stars.has(sound.id),
};

const map = new SoundMap(byId("map", HTMLCanvasElement));

/** @param {string} id */
function choice(id) {
  return byId(id, HTMLSelectElement).value;
}

function showAxes() {
  const [first] = sounds.values();
  const offered = Object.entries(AXES).filter(
    ([name]) => first?.motion || !MOTION_AXES.includes(name),
  );
  for (const [id, usual] of Object.entries(USUAL_AXES)) {
    const chosen = choice(id);
    showOptions(
      byId(id, HTMLSelectElement),
      offered.map(([name, { label }]) => [name, label]),
    );
    byId(id, HTMLSelectElement).value = offered.some(([name]) => name === chosen) ? chosen : usual;
  }
}

function showMap() {
  const [passes, job] = [FILTERS[choice("show")], Number(choice("found-by"))];
  const noisiest = 2 ** byId("noisiest", HTMLInputElement).valueAsNumber;
  const shown = [...sounds.values()].filter(
    (sound) =>
      sound.rms >= SILENT_RMS &&
      passes(sound) &&
      sound.noisiness <= noisiest &&
      (!job || sound.job === job),
  );
  const axes = Object.keys(USUAL_AXES).map((id) => AXES[choice(id)]);
  const [low, high] = map.show(shown, axes);
  const ramp = html("span", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${RAMP.map((colour) => `rgb(${colour})`)})`;
  byId("legend").replaceChildren(
    `${axes[2].label} ${brief(low)}`,
    ramp,
    `${brief(high)} ${axes[2].unit}`,
  );
  byId("legend").hidden = shown.length === 0;
  const some = shown.length < sounds.size ? `${shown.length.toLocaleString("en")} of ` : "";
  setText(byId("shown"), some + counted(sounds.size, "sound"));
}

function showSearches() {
  const [progress, starred] = [progressOf(["discover"]), starredSounds().length];
  const searches = [...state.jobs.values()].filter(
    (job) => job.kind === "discover" && job.archive === state.archive,
  );
  showOptions(byId("found-by", HTMLSelectElement), [
    ["", "Any job"],
    ...searches.map(({ job }) => /** @type {[string, string]} */ ([`${job}`, `Job ${job}`])),
  ]);
  setText(byId("searching"), progress);
  byId("no-sounds").hidden = !state.isKnown || storedCount("sounds") > 0 || progress !== "";
  byId("breed", HTMLButtonElement).disabled = starred === 0;
  byId("breed").title = starred === 0 ? "Star some sounds first" : "";
  const which =
    starred > MAX_FAVOURITES ? ` (the last ${MAX_FAVOURITES} starred)` : ` (${starred} starred)`;
  setText(byId("breed"), `More like these${starred > 0 ? which : ""}`);
}

/** @param {Sound[]} favourites */
function search(favourites) {
  const like = favourites.slice(-MAX_FAVOURITES).map((sound) => sound.id);
  return submit({ kind: "discover", evaluations: Number(choice("effort")), like });
}

const findLike = reporting(async (/** @type {File | undefined} */ file) => {
  if (!file) return;
  if (sounds.size === 0)
    throw new Error("There are no sounds to compare it with yet. Start a search first.");
  /** @type {Sound[]} */
  const nearest = await upload("sounds/nearest", { archive: state.archive }, file);
  location.hash = "sounds";
  byId("matches-section").hidden = false;
  setText(byId("matches-title"), `Like ${file.name}`);
  showChips("matches", nearest, "");
  await select(nearest[0]);
});

function acceptRecordings() {
  const picker = byId("recording", HTMLInputElement);
  byId("pick-recording").onclick = () => picker.click();
  picker.onchange = async () => {
    await findLike(picker.files?.[0]);
    picker.value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const [files, books] = [event.dataTransfer?.files, byId("books", HTMLInputElement)];
    if (!files?.[0] || !/\.(abc|txt)$/i.test(files[0].name)) return findLike(files?.[0]);
    location.hash = "tunes";
    books.files = files;
    books.dispatchEvent(new Event("change"));
  });
}

export function setUpSounds() {
  byId("map-options", HTMLDetailsElement).open = matchMedia("(min-width: 56rem)").matches;
  byId("map-options").addEventListener("input", showMap);
  map.marks = () => [
    ...starredSounds().map((sound) => /** @type {[Sound, string]} */ ([sound, "warm"])),
    [hovered, "quiet"],
    [selected, "ink"],
  ];
  on(["polled", "archive", "stars", "sounds"], showSearches);
  on(["sounds"], showAxes);
  on(["sounds", "stars"], showMap);
  on(["selection"], () => {
    if (selected) bringIntoView(map, selected);
    map.redraw();
  });
  on(["archive"], () => {
    byId("matches-section").hidden = true;
    map.fit();
  });
  byId("search").onclick = byId("first-search").onclick = reporting(() => search([]));
  byId("breed").onclick = reporting(() => search(starredSounds()));
  followPointer(map);
  followKeys(map);
  acceptRecordings();
  setUpSoundPanel();
  setUpKeys();
}
