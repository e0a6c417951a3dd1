import { editsSection } from "./difference.js";
import { el, fill } from "./dom.js";
import { grid } from "./grid.js";
import { breakage, comparison, confusionSection, danger, effort, heading, scores } from "./overview.js";
import { followAddress } from "./trial.js";

fill(/** @type {HTMLElement} */ (document.getElementById("page")), [
  heading(),
  danger(),
  scores(),
  el("div.halves", [comparison(), breakage()]),
  grid(),
  editsSection(),
  confusionSection(),
  effort(),
]);
followAddress();
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});
