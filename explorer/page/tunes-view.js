// The view of tunes: the list, and the jobs that add to it.

import { byId, html, reporting, setText, showOptions, showRows } from "./dom.js";
import { follow, on, progressOf, state, submit } from "./state.js";
import { setUpTraining } from "./training.js";
import { openId, openTune, setUpTunePanel } from "./tune-panel.js";

/** @typedef {Pick<import("./tune-panel.js").Tune, "id" | "job" | "title" | "key" | "meter">} Listed */

/** The filter finds the rest. */
const MOST_LISTED = 300;

/** The newest last. @type {Listed[]} */
let tunes = [];

/** @param {Listed} tune */
function setting({ key, meter }) {
  return `${key ?? "?"} ${meter ?? "?"}`;
}

const open = reporting(async (/** @type {string | undefined} */ id) => {
  const opened = openTune(id);
  showList();
  await opened;
});

/** @param {Listed} tune */
function row(tune) {
  /** @param {MouseEvent} event Its `detail` is 0 if it came from the keyboard. */
  const onclick = async (event) => {
    await open(tune.id);
    // On a narrow screen the tune lies below the list.
    if (byId("tune").getBoundingClientRect().top > innerHeight / 2) byId("tune").scrollIntoView();
    if (event.detail === 0) byId("play").focus();
  };
  return html(
    "li",
    {},
    html(
      "button",
      { type: "button", onclick },
      html("span", {}),
      html("span", { className: "quiet" }, setting(tune)),
    ),
  );
}

function showList() {
  const words = byId("tune-filter", HTMLInputElement).value.toLowerCase().split(/\s+/);
  const onlyStarred = byId("starred-tunes", HTMLInputElement).checked;
  // A word that is a key means the key, or "G" would match most titles.
  const keys = new Set(tunes.map(({ key }) => key?.toLowerCase()));
  const passing = tunes.filter(({ id, title, key, meter }) => {
    const text = `${title} ${meter}`.toLowerCase();
    const has = (/** @type {string} */ word) =>
      keys.has(word) ? key?.toLowerCase() === word : text.includes(word);
    return words.every(has) && (!onlyStarred || state.stars.has(id));
  });
  const listed = passing.slice(-MOST_LISTED).reverse();
  // The list is one stop for Tab, and the arrows move within it.
  const stop = (listed.find(({ id }) => id === openId) ?? listed[0])?.id;
  byId("tunes").dataset.empty =
    tunes.length > 0 ? "No tune passes the filter." : "This archive has no tunes yet.";
  showRows(
    byId("tunes"),
    listed,
    (tune) => tune.id,
    row,
    (item, { id, title }) => {
      item.children[0].setAttribute("tabindex", id === stop ? "0" : "-1");
      item.children[0].ariaCurrent = String(id === openId);
      setText(item.children[0].children[0], `${state.stars.has(id) ? "★ " : ""}${title}`);
    },
  );
  setText(
    byId("tune-count"),
    `${listed.length < tunes.length ? `${listed.length} of ` : ""}${tunes.length.toLocaleString("en")}`,
  );
}

/** @param {KeyboardEvent} event */
function stepThroughList(event) {
  const item = document.activeElement?.parentElement;
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

/** @param {SubmitEvent} event */
async function order(event) {
  event.preventDefault();
  await submit({
    kind: event.submitter instanceof HTMLButtonElement ? event.submitter.value : "compose",
    dance: byId("dance", HTMLSelectElement).value || null,
    key: byId("key", HTMLInputElement).value.trim() || null,
    style: byId("style", HTMLSelectElement).value,
    count: byId("count", HTMLInputElement).valueAsNumber,
  });
}

export function setUpTunes() {
  follow("tunes", (/** @type {Listed[]} */ rows, isFirst) => {
    tunes = isFirst ? [] : tunes.concat(rows);
    if (isFirst || !openId) open(tunes.at(-1)?.id);
    else showList();
  });
  on(["stars"], showList);
  on(["polled"], () => {
    showOptions(
      byId("style", HTMLSelectElement),
      state.styles.map(({ name }) => /** @type {[string, string]} */ ([name, name])),
    );
    setText(byId("composing"), progressOf(["compose", "sample", "album"]));
  });
  byId("tune-filter").oninput = byId("starred-tunes").oninput = showList;
  byId("tunes").onkeydown = stepThroughList;
  byId("new-tunes").onsubmit = reporting(order);
  setUpTunePanel();
  setUpTraining();
}
