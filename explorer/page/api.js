// Calls the explorer's server. A failure becomes an Error in plain words.

import { html, reporting } from "./dom.js";

const MAX_UPLOAD_BYTES = 64 * 2 ** 20;

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The explorer does not answer. Is tunefinch still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @param {string} path
 * @param {Record<string, string>} [query]
 */
export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

/**
 * @param {"POST" | "PUT"} method
 * @param {string} path
 * @param {unknown} value
 */
export async function send(method, path, value) {
  const headers = { "content-type": "application/json" };
  return (await request(path, { method, headers, body: JSON.stringify(value) })).json();
}

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {File} file
 */
export async function upload(path, query, file) {
  if (file.size > MAX_UPLOAD_BYTES) throw new Error(`${file.name} is over the limit of 64 MiB.`);
  return (
    await request(`${path}?${new URLSearchParams(query)}`, { method: "POST", body: file })
  ).json();
}

/**
 * Buttons and not links, since a link could not show why it failed.
 * @param {string} id
 * @param {Record<string, string>} labels By format.
 */
export function downloadButtons(id, labels) {
  /** @param {string} format */
  const download = async (format) => {
    const response = await request(`entries/${id}/download/${format}`);
    const name = response.headers.get("content-disposition")?.split('"')[1];
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return Object.entries(labels).map(([format, label]) =>
    html(
      "button",
      {
        type: "button",
        ariaLabel: `Download ${label}`,
        onclick: reporting(() => download(format)),
      },
      `↓ ${label}`,
    ),
  );
}
