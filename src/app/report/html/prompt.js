import { asJson, setupOf } from "./data.js";
import { count, el, indented } from "./dom.js";

/** @param {Tool} tool */
function toolEntry({ name, description, input_schema }) {
  return el("li", [
    el("code", el("b", name)),
    el("p.edit", description || el("i.soft", "(no description)")),
    el("details", [
      el("summary.small.soft", "schema"),
      el("pre.result", indented(asJson(input_schema)), { tabindex: "0" }),
    ]),
  ]);
}

/** @param {Prompt} prompt @param {Setup} setup */
function promptEntry({ model, params, system, tools }, { rename = {}, lacks_tools }) {
  const opening = system ? `“${system.slice(0, 60).trim()}${system.length > 60 ? "…" : ""}”` : "no system prompt";
  return el("details.card.sent", [
    el("summary", [
      el("b", "What the model was sent"),
      el("span.soft.small", ` · ${model} · ${opening}${lacks_tools ? "" : ` · ${count(tools.length, "tool")}`}`),
    ]),
    el("div.stack", [
      params && el("code.soft", asJson(params)),
      system && el("pre", system),
      Object.entries(rename).map(([own, shown]) => el("p.small", `The model saw ${own} as ${shown}.`)),
      lacks_tools
        ? el("p.soft", "The page had no room for the tools. `harness show` has them.")
        : el("ul.list", tools.map(toolEntry)),
    ]),
  ]);
}

/** The system prompt and the tools, folded; one entry for each prompt that an own agent sent. @param {Transcript} transcript */
export function prompts(transcript) {
  const setup = setupOf(transcript);
  if (!setup) return [];
  return (setup.seen ? Object.values(setup.seen) : [setup.prompt]).map((prompt) => promptEntry(prompt, setup));
}
