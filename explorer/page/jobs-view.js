// The view of jobs and nodes, with the archive's growth and the losses of training.

import { lineChart } from "./chart.js";
import { brief, byId, counted, html, reporting, setText, showRows } from "./dom.js";
import { isUnderWay, on, state, steer } from "./state.js";

/** @typedef {import("./state.js").Job} Job */

const MOST_LISTED = 200;
const MOST_PLOTTED = 3;
const MOST_SAMPLES = 400;

/** Evaluations and sounds, as each search was seen to stand. @type {Map<number, number[][]>} */
const histories = new Map();

/** @param {Job} job */
function describe({
  kind,
  archive,
  style,
  found = 0,
  evaluations = 0,
  losses,
  validation_loss: loss,
  reason,
  advice,
}) {
  const work =
    kind === "train"
      ? `Style “${style}”, ${counted(losses.length, "epoch")}${loss ? `, best held-out loss ${loss.toFixed(3)}` : ""}`
      : `${counted(found, kind === "discover" ? "sound" : "tune")} in ${counted(evaluations, "evaluation")}, archive “${archive}”`;
  return [work, reason ?? advice].filter(Boolean).join("; ");
}

/** @param {Job} job */
function jobRow({ job, kind }) {
  const onclick = reporting(() =>
    steer(job, isUnderWay(/** @type {Job} */ (state.jobs.get(job))) ? "cancel" : "resume"),
  );
  return html(
    "li",
    {},
    html("strong", {}, `${job}. ${kind} `, html("span", { className: "state" })),
    html("progress", { ariaLabel: `Job ${job}` }),
    html("button", { type: "button", onclick }),
    html("span", { className: "quiet" }),
  );
}

/**
 * @param {HTMLElement} row
 * @param {Job} job
 */
function updateJobRow(row, job) {
  const [name, progress, button, detail] = row.children;
  setText(name.children[0], job.state);
  progress.setAttribute("value", String(job.share_done));
  setText(button, isUnderWay(job) ? "Cancel" : "Resume");
  button.ariaLabel = `${button.textContent} job ${job.job}`;
  button.toggleAttribute("hidden", job.state === "done");
  setText(detail, describe(job));
}

function showNodes() {
  const rows = state.nodes.map((node) => {
    const slots = node.role === "trainer" ? 1 : node.threads;
    const cells = [
      node.name,
      node.role,
      `${Math.min(node.tasks_in_hand, slots)} of ${slots}`,
      brief(node.tasks_done),
      brief(node.evaluations_per_second),
    ];
    return html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
  });
  const none = html(
    "tr",
    {},
    html("td", { colSpan: 5, className: "quiet" }, "None. Jobs wait for a worker or a trainer."),
  );
  byId("nodes").replaceChildren(...(rows.length > 0 ? rows : [none]));
}

/** @param {Job[]} searches */
function noteGrowth(searches) {
  for (const { job, evaluations = 0, found = 0 } of searches) {
    const history = histories.get(job) ?? [];
    if (history.at(-1)?.[0] === evaluations) continue;
    const kept = history.length < MOST_SAMPLES ? history : history.filter((_, at) => at % 2 === 0);
    histories.set(job, [...kept, [evaluations, found]]);
  }
}

/** @param {Job[]} searches */
function showGrowth(searches) {
  const points = [[0, 0]];
  for (const { job } of searches) {
    const [spent, held] = points[points.length - 1];
    points.push(
      ...(histories.get(job) ?? []).map(([evaluations, found]) => [
        spent + evaluations,
        held + found,
      ]),
    );
  }
  const frame = byId("growth");
  const none = html("p", { className: "quiet" }, "No search has added to this archive.");
  frame.replaceChildren(
    searches.length > 0
      ? lineChart(frame.clientWidth, ["Evaluations", `Sounds in “${state.archive}”`], [points])
      : none,
  );
}

/** @param {Job[]} jobs */
function showLosses(jobs) {
  const trained = jobs
    .filter((job) => job.losses.length > 0)
    .slice(-MOST_PLOTTED)
    .reverse();
  byId("losses-section").hidden = trained.length === 0;
  const frame = byId("losses");
  const charts = trained.map(({ style, losses }) => {
    const series = [0, 1].map((which) =>
      losses.flatMap((pair, at) => {
        const loss = pair[which];
        return loss === null ? [] : [[at + 1, loss]];
      }),
    );
    const label = `“${style}”, nats a character${series[1].length > 0 ? "; held-out tunes dashed" : ""}`;
    return lineChart(frame.clientWidth, ["Epoch", label], series);
  });
  frame.replaceChildren(...charts);
}

function show() {
  const jobs = [...state.jobs.values()];
  const [busy, searches] = [
    jobs.filter(isUnderWay).length,
    jobs.filter((job) => job.kind === "discover"),
  ];
  setText(byId("busy"), String(busy));
  byId("busy").hidden = busy === 0;
  noteGrowth(searches);
  if (byId("jobs-view").hidden) return;
  const listed = jobs
    .filter((job, at) => isUnderWay(job) || at >= jobs.length - MOST_LISTED)
    .reverse();
  byId("jobs").dataset.empty = "No job has been started.";
  showRows(byId("jobs"), listed, (job) => job.job, jobRow, updateJobRow);
  showNodes();
  showGrowth(searches.filter((job) => job.archive === state.archive));
  showLosses(jobs);
}

export function setUpJobs() {
  on(["polled", "archive"], show);
  addEventListener("hashchange", show);
  addEventListener("resize", show);
}
