// Uploads tunebooks, and trains a style on them.

import { upload } from "./api.js";
import { byId, counted, html, reasonOf, reporting, setText } from "./dom.js";
import { on, progressOf, state, submit } from "./state.js";

/** @typedef {{name: string, text: string, titles: string[], notes: string[]}} Book */

const TITLES_SHOWN = 200;

/** @type {Promise<Book[]>} */
let books = Promise.resolve([]);
/** @type {number | undefined} */
let lastJob;

async function readBooks() {
  const files = [...(byId("books", HTMLInputElement).files ?? [])];
  byId("message").hidden = true;
  byId("book-contents").replaceChildren();
  /** @param {File} file A bad one is listed with its fault, and does not stop the others. */
  const read = (file) =>
    upload("books", { name: file.name }, file).catch((error) => ({
      name: file.name,
      text: "",
      titles: [],
      notes: [reasonOf(error)],
    }));
  books = Promise.all(files.map(read));
  const lines = (await books).flatMap(({ name, titles, notes }) => [
    html("li", {}, html("strong", {}, `${name}: ${counted(titles.length, "tune")}`)),
    ...[...notes, ...titles].slice(0, TITLES_SHOWN).map((line) => html("li", {}, line)),
  ]);
  byId("book-contents").replaceChildren(...lines);
  // It shows only until the user has typed a name.
  byId("style-name", HTMLInputElement).defaultValue = (files[0]?.name ?? "")
    .replace(/\.\w+$/, "")
    .replace(/[^\p{L}\p{N}]+/gu, "-");
}

/** @param {SubmitEvent} event */
async function train(event) {
  event.preventDefault();
  const [name, replace] = [
    byId("style-name", HTMLInputElement).value.trim(),
    byId("replace", HTMLInputElement).checked,
  ];
  if (!replace && state.styles.some((style) => style.name === name)) {
    throw new Error(
      `There is a style named “${name}” already. Choose another name, or tick “Replace”.`,
    );
  }
  lastJob = await submit({
    kind: "train",
    name,
    replace,
    books: (await books).filter(({ text }) => text).map(({ name, text }) => ({ name, text })),
  });
}

function showProgress() {
  const job = state.jobs.get(lastJob ?? 0);
  setText(
    byId("training-state"),
    progressOf(["train"]) ||
      (job?.state === "done" ? `Learned “${job.style}”. Choose it under Style.` : ""),
  );
}

export function setUpTraining() {
  byId("books").onchange = reporting(readBooks);
  byId("training").onsubmit = reporting(train);
  on(["polled"], showProgress);
}
