// Builds and finds elements, and tells the user what happened. Text is never parsed as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {WeakMap<Element, Map<string | number, HTMLElement>>} */
const rowsOf = new WeakMap();

/**
 * Makes a list show `items`. A row that stays is updated in place, so it keeps the focus.
 * @template T
 * @param {Element} list
 * @param {T[]} items
 * @param {(item: T) => string | number} keyOf
 * @param {(item: T) => HTMLElement} create
 * @param {(row: HTMLElement, item: T) => void} [update]
 */
export function showRows(list, items, keyOf, create, update) {
  const before = rowsOf.get(list);
  const rows = new Map(
    items.map((item) => [keyOf(item), before?.get(keyOf(item)) ?? create(item)]),
  );
  for (const [key, row] of before ?? []) if (!rows.has(key)) row.remove();
  let next = list.firstElementChild;
  for (const item of items) {
    const row = /** @type {HTMLElement} */ (rows.get(keyOf(item)));
    update?.(row, item);
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next);
  }
  rowsOf.set(list, rows);
}

/**
 * @param {HTMLSelectElement} select
 * @param {[value: string, label: string][]} options
 */
export function showOptions(select, options) {
  showRows(
    select,
    options,
    (option) => option.join(),
    ([value, label]) => html("option", { value }, label),
  );
}

/**
 * Leaves equal text alone, so that a screen reader does not say it again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Sizes a canvas to its box. The context then draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function fitCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = Math.min(devicePixelRatio, 2);
  const [across, down] = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== across || canvas.height !== down)
    [canvas.width, canvas.height] = [across, down];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.font = "11px system-ui, sans-serif";
  return { context, width, height, scale };
}

/** @param {string} name */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
export function brief(value) {
  return compact.format(value).replace("K", "k");
}

/**
 * @param {string} text
 * @param {boolean} [isFailure]
 */
export function tell(text, isFailure = false) {
  byId("message").hidden = false;
  byId("message").classList.toggle("failure", isFailure);
  byId("message-text").textContent = text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Wraps an event's handler, so that its failure shows on the page.
 * @template {unknown[]} A
 * @param {(...args: A) => unknown} action
 * @returns {(...args: A) => Promise<void>}
 */
export function reporting(action) {
  return async (...args) => {
    try {
      await action(...args);
    } catch (error) {
      tell(reasonOf(error), true);
    }
  };
}
