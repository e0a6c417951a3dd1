/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Content */

/**
 * An element. Content only ever becomes text or nodes, never markup.
 * @param {string} selector a tag with its classes: "p.soft.small"
 * @param {Content} [content]
 * @param {Record<string, string | ((event: Event) => void)>} [attributes] a function listens for the event of that name
 * @returns {HTMLElement}
 */
export function el(selector, content, attributes = {}) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, inert(value));
  }
  return fill(element, content);
}

/** Spells out the characters that would reorder the text around them. @param {string} text */
function inert(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);
}

/**
 * @param {HTMLElement} element
 * @param {Content} content replaces what it held
 */
export function fill(element, content) {
  element.replaceChildren();
  for (const part of [content].flat(3)) {
    if (part instanceof Node) element.append(part);
    else if (part || part === 0) element.append(inert(String(part)));
  }
  return element;
}

/**
 * @param {string} selector
 * @param {Content[]} heads
 * @param {HTMLElement[]} rows
 */
export function table(selector, heads, rows) {
  const cells = heads.map((head) => (head instanceof HTMLTableCellElement ? head : el("th", head, { scope: "col" })));
  return el("div.scroll", el(selector, [el("thead", el("tr", cells)), el("tbody", rows)]), { tabindex: "0" });
}

/**
 * @param {string} label
 * @param {[string, string][]} options each a value and its words
 * @param {(value: string) => void} choose
 * @param {string} [chosen]
 */
export function picker(label, options, choose, chosen) {
  const change = (/** @type {Event} */ event) => choose(/** @type {HTMLSelectElement} */ (event.target).value);
  return el(
    "select",
    options.map(([value, words]) => el("option", words, value === chosen ? { value, selected: "" } : { value })),
    { "aria-label": label, change },
  );
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {{hits: number, total: number}} tally */
export function percent({ hits, total }) {
  if (total === 0) return "–";
  const rounded = Math.round((100 * hits) / total);
  if (rounded === 100 && hits < total) return ">99%";
  return rounded === 0 && hits > 0 ? "<1%" : `${rounded}%`;
}

/** @param {string} name */
export function spaced(name) {
  return name.replaceAll("_", " ");
}
