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
  // The arrow keys scroll a table that has the focus. In the grid they move between its links.
  const tabindex = selector === "table.grid" ? "-1" : "0";
  return el("div.scroll", el(selector, [el("thead", el("tr", cells)), el("tbody", rows)]), { tabindex });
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

/**
 * A list that shows its first few items, and more on request.
 * @template T
 * @param {T[]} all
 * @param {number} first
 * @param {(item: T, index: number) => HTMLElement} draw
 */
export function growingList(all, first, draw) {
  const list = el("ul.list", all.slice(0, first).map(draw));
  const grow = () => {
    const shown = list.children.length;
    list.append(...all.slice(shown, shown + 200).map((item, index) => draw(item, shown + index)));
    list.children[shown].querySelector("a")?.focus();
    label();
  };
  const more = el("button", "", { click: grow });
  const label = () => {
    more.hidden = list.children.length === all.length;
    fill(more, `Show the other ${(all.length - list.children.length).toLocaleString("en")}`);
  };
  label();
  return el("div.stack", [list, more]);
}

/** JSON that is too long for a line, with a line for each value. Its numbers and keys stay as they were written. @param {string} text */
export function indented(text) {
  try {
    if (text.length < 80 || typeof JSON.parse(text) !== "object") return text;
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
    if (["{", "[", ","].includes(token)) return token + newLine();
    if (["}", "]"].includes(token)) return newLine() + token;
    return token === ":" ? ": " : token.trim();
  });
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
