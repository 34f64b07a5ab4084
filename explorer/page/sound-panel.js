// Shows the selected sound, and the starred ones.

import { downloadButtons, get } from "./api.js";
import { load } from "./audio.js";
import { brief, byId, html, reporting, setText, showRows } from "./dom.js";
import { drawSpectrogram, drawWaveform } from "./scopes.js";
import { hear, pitchName, select, selected, shortName, starredSounds } from "./sound-list.js";
import { on, showStar, state, toggleStar } from "./state.js";

/** @typedef {import("./sound-list.js").Sound} Sound */

/**
 * @param {string} id The list's.
 * @param {Sound[]} sounds
 * @param {string} whenEmpty
 */
export function showChips(id, sounds, whenEmpty) {
  /** @param {Sound} sound */
  const chip = (sound) =>
    html(
      "li",
      {},
      html("button", { type: "button", onclick: reporting(() => select(sound)) }, shortName(sound)),
    );
  const list = byId(id);
  const hadFocus = list.contains(document.activeElement);
  list.dataset.empty = whenEmpty;
  showRows(list, sounds, (sound) => sound.id, chip);
  // A chip that was chosen has given way to its own neighbours.
  if (hadFocus && !list.contains(document.activeElement))
    (list.querySelector("button") ?? byId("hear", HTMLButtonElement)).focus();
}

async function showSelected() {
  const sound = selected;
  byId("sound").hidden = !sound;
  byId("no-sound").hidden = Boolean(sound);
  if (!sound) return;
  const pitch =
    sound.pitch === null ? "Unpitched" : `${pitchName(sound)}, ${sound.pitch.toFixed(1)} Hz`;
  setText(byId("sound-id"), sound.id);
  setText(
    byId("sound-facts"),
    `${pitch}. Brightness ${brief(sound.brightness)} Hz, noisiness ${brief(sound.noisiness)}.`,
  );
  const wavetable = sound.pitch === null ? undefined : { wavetable: "Wavetable" };
  byId("sound-downloads").replaceChildren(
    ...downloadButtons(sound.id, { wav: "WAV", sfz: "SFZ", ...wavetable, json: "JSON" }),
  );

  const take = await load(`sounds/${sound.id}/take`);
  if (sound !== selected) return;
  const seconds = drawWaveform(byId("waveform", HTMLCanvasElement), take, sound.pitch);
  setText(byId("waveform-span"), `${brief(1000 * seconds)} ms`);
  const details = await get(`sounds/${sound.id}`, { archive: state.archive });
  if (sound !== selected) return;
  drawSpectrogram(byId("spectrogram", HTMLCanvasElement), details.spectrogram);
  showChips("neighbours", details.neighbours, "It is alone in this archive.");
  showChips("ancestors", details.ancestors, "None of its ancestors was kept.");
}

export function setUpSoundPanel() {
  on(["selection"], reporting(showSelected));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", reporting(showSelected));
  on(["selection", "stars"], () => showStar(byId("star-sound"), selected?.id));
  on(["sounds", "stars"], () =>
    showChips(
      "starred",
      starredSounds(),
      "Star sounds to keep them here, and to breed more like them.",
    ),
  );
  byId("hear").onclick = reporting(() => selected && hear(selected));
  byId("star-sound").onclick = reporting(() => selected && toggleStar(selected.id));
}
