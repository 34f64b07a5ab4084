// What the coordinator last said of jobs, nodes and archives, and the user's stars.

import { get, send } from "./api.js";
import { byId, counted, reasonOf, setText, tell } from "./dom.js";

/**
 * @typedef {object} Job
 * @property {number} job
 * @property {string} kind
 * @property {string} state
 * @property {string | null} reason
 * @property {string | null} advice
 * @property {number} share_done
 * @property {string} [archive]
 * @property {string} [style]
 * @property {number} [evaluations]
 * @property {number} [found]
 * @property {number | null} [validation_loss]
 * @property {[training: number, heldOut: number | null][]} losses
 */

/**
 * @typedef {object} ClusterNode
 * @property {string} name
 * @property {string} role
 * @property {number} threads
 * @property {number} tasks_in_hand
 * @property {number} tasks_done
 * @property {number} evaluations_per_second
 */

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 1500;

export const state = {
  archive: sessionStorage.getItem("archive") ?? "default",
  /** @type {Map<number, Job>} */
  jobs: new Map(),
  /** @type {ClusterNode[]} */
  nodes: [],
  /** @type {{name: string, sounds: number, tunes: number}[]} */
  archives: [],
  /** @type {{name: string, hash: string}[]} */
  styles: [],
  /** @type {Set<string>} */
  stars: new Set(),
  canEngrave: false,
  /** Rises whenever entries or jobs are removed. */
  removals: 0,
  /** Whether the coordinator has answered yet. */
  isKnown: false,
};

/** @typedef {"polled" | "archive" | "stars" | "sounds" | "selection"} Change */
const changes = new EventTarget();

/** @param {Change} change */
export function announce(change) {
  changes.dispatchEvent(new Event(change));
}

/**
 * @param {Change[]} wanted
 * @param {() => unknown} listener
 */
export function on(wanted, listener) {
  for (const change of wanted) changes.addEventListener(change, listener);
}

/** @param {Job} job */
export function isUnderWay(job) {
  return job.state === "running" || job.state === "waiting";
}

/** @param {"sounds" | "tunes"} kind */
export function storedCount(kind) {
  return state.archives.find((archive) => archive.name === state.archive)?.[kind] ?? 0;
}

/**
 * How the first job under way of these kinds stands, or nothing.
 * @param {string[]} kinds
 */
export function progressOf(kinds) {
  const job = [...state.jobs.values()].find((job) => isUnderWay(job) && kinds.includes(job.kind));
  return job ? `Job ${job.job}: ${job.reason ?? `${Math.floor(100 * job.share_done)}% done`}` : "";
}

/** Jobs that this page started, until they end. @type {Set<number>} */
const own = new Set();

async function refresh() {
  // A job that is done never changes again.
  const known = [...state.jobs.values()];
  const after =
    (known.find((job) => job.state !== "done")?.job ?? (known.at(-1)?.job ?? 0) + 1) - 1;
  let reply = await get("state", { after: String(after) });
  // After a removal, what is known may be gone and the rest has moved, so all is read again.
  const hasRemoved = state.isKnown && reply.removals !== state.removals;
  if (hasRemoved) {
    reply = await get("state", { after: "0" });
    state.jobs.clear();
  }
  for (const job of /** @type {Job[]} */ (reply.jobs)) {
    state.jobs.set(job.job, job);
    if (isUnderWay(job) || !own.delete(job.job)) continue;
    if (job.state === "failed") tell(`Job ${job.job} failed: ${job.reason}`, true);
    if (job.state === "interrupted")
      tell(`Job ${job.job} lost its coordinator. Resume it under Jobs.`, true);
    if (job.state === "done" && job.found === 0)
      tell(`Job ${job.job} found nothing new in ${counted(job.evaluations ?? 0, "evaluation")}.`);
  }
  const { nodes, archives, styles, removals, can_engrave: canEngrave } = reply;
  Object.assign(state, { nodes, archives, styles, removals, canEngrave, isKnown: true });
  if (!archives.some((/** @type {{name: string}} */ { name }) => name === state.archive))
    choose("default");
  if (hasRemoved) announce("archive");
  announce("polled");
  await loadStars();
}

/** @param {string} archive */
export function choose(archive) {
  if (archive === state.archive) return;
  state.archive = archive;
  sessionStorage.setItem("archive", archive);
  announce("archive");
  wake();
}

let wake = () => {};

export async function pollForEver() {
  for (;;) {
    const woken = new Promise((resolve) => {
      wake = () => resolve(undefined);
    });
    const failure = await refresh().then(() => "", reasonOf);
    setText(byId("connection"), failure.charAt(0).toUpperCase() + failure.slice(1));
    byId("connection").hidden = !failure;
    const timer = setTimeout(
      wake,
      [...state.jobs.values()].some(isUnderWay) ? BUSY_POLL_MS : IDLE_POLL_MS,
    );
    await woken;
    clearTimeout(timer);
  }
}

/** @param {Record<string, unknown>} order */
export async function submit(order) {
  byId("message").hidden = true;
  /** @type {{job: number, notes: string[]}} */
  const { job, notes } = await send("POST", "jobs", { archive: state.archive, ...order });
  own.add(job);
  if (notes.length > 0) tell(notes.join("\n"));
  wake();
  return job;
}

/**
 * @param {number} job
 * @param {"cancel" | "resume"} action
 */
export async function steer(job, action) {
  await send("POST", `jobs/${job}/${action}`, null);
  wake();
}

/**
 * Reads a listing on from `from`, a page at a time.
 * @template T
 * @param {"sounds" | "tunes"} kind
 * @param {Record<string, string>} query
 * @param {string} from
 * @param {(rows: T[], next: string) => void} take
 */
export async function readListing(kind, query, from, take) {
  const archive = state.archive;
  for (let page = { rows: [], next: from, more: true }; page.more; ) {
    page = await get(kind, { ...query, archive, from: page.next });
    if (archive !== state.archive) return;
    take(page.rows, page.next);
  }
}

/**
 * Keeps up with the sounds or tunes of whichever archive is chosen, fetching only what is new.
 * @template T
 * @param {"sounds" | "tunes"} kind
 * @param {(rows: T[], isFirst: boolean) => void} take
 */
export function follow(kind, take) {
  let place = { from: "", count: 0, isReading: false };
  const catchUp = async () => {
    const [mine, count] = [place, storedCount(kind)];
    if (mine.isReading || mine.count === count) return;
    mine.isReading = true;
    try {
      await readListing(kind, {}, mine.from, (/** @type {T[]} */ rows, next) => {
        mine.from = next;
        if (mine === place) take(rows, false);
      });
      mine.count = count;
    } catch {
      // The next poll shows why, and tries again.
    } finally {
      mine.isReading = false;
    }
  };
  on(["archive"], () => {
    place = { from: "", count: 0, isReading: false };
    take([], true);
  });
  on(["archive", "polled"], catchUp);
}

/** Counts toggles, since a listing that was asked for before one is out of date. */
let toggles = 0;

/** Stars can also be set from the command line. */
async function loadStars() {
  const before = toggles;
  /** @type {Set<string>} */
  const stars = new Set();
  /** @param {{id: string}[]} rows */
  const take = (rows) => {
    for (const { id } of rows) stars.add(id);
  };
  await readListing("sounds", { starred: "true" }, "", take);
  await readListing("tunes", { starred: "true" }, "", take);
  const isSame = stars.size === state.stars.size && [...stars].every((id) => state.stars.has(id));
  if (isSame || toggles !== before) return;
  state.stars = stars;
  announce("stars");
}

/** @param {string} id */
export async function toggleStar(id) {
  if (await send("PUT", `entries/${id}/star`, !state.stars.has(id))) state.stars.add(id);
  else state.stars.delete(id);
  toggles += 1;
  announce("stars");
}

/**
 * @param {HTMLElement} button
 * @param {string | undefined} id
 */
export function showStar(button, id) {
  const isStarred = state.stars.has(id ?? "");
  button.ariaPressed = String(isStarred);
  setText(button, isStarred ? "★ Starred" : "☆ Star");
}
