// Starts the page, and switches between its views.

import { allowSound, setVolume } from "./audio.js";
import { byId, showOptions } from "./dom.js";
import { setUpJobs } from "./jobs-view.js";
import { setUpSounds } from "./sounds-view.js";
import { announce, choose, on, pollForEver, state } from "./state.js";
import { setUpTunes } from "./tunes-view.js";

const VIEWS = ["sounds", "tunes", "jobs"];

function showView() {
  const wanted = VIEWS.find((view) => location.hash === `#${view}`) ?? VIEWS[0];
  for (const view of VIEWS) byId(`${view}-view`).hidden = view !== wanted;
  for (const link of document.querySelectorAll("a"))
    link.ariaCurrent = link.hash === `#${wanted}` ? "page" : null;
}

// The key is in a cookie by now, and should not be bookmarked or seen over a shoulder.
history.replaceState(null, "", location.pathname + location.hash);
addEventListener("hashchange", showView);
showView();

const [archive, volume] = [byId("archive", HTMLSelectElement), byId("volume", HTMLInputElement)];
archive.onchange = () => choose(archive.value);
on(["polled"], () => {
  const names = new Set(["default", ...state.archives.map(({ name }) => name)]);
  showOptions(
    archive,
    [...names].map((name) => [name, name]),
  );
  archive.value = state.archive;
});
volume.oninput = () => setVolume(volume.valueAsNumber);
setVolume(volume.valueAsNumber);
for (const gesture of ["mousedown", "touchend", "keydown"])
  addEventListener(gesture, allowSound, true);
byId("dismiss").onclick = () => {
  byId("message").hidden = true;
};

setUpSounds();
setUpTunes();
setUpJobs();
announce("archive");
pollForEver();
