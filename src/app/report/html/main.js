import { TRIAL_KEYS, address, addressWith } from "./address.js";
import { comparison } from "./comparison.js";
import { isAudit, overview, trials } from "./data.js";
import { editsSection } from "./difference.js";
import { el, fill } from "./dom.js";
import { exhibits, experiment } from "./experiment.js";
import { filters, grid } from "./grid.js";
import { breakage, confusionSection, danger, effort, heading, review, scores } from "./overview.js";
import { followAddress } from "./trial.js";

document.documentElement.dataset.theme = address().get("theme") ?? "";
// An experiment's variants ran on different scenarios, so their scores do not compare. Its own table does.
const summary = overview.experiment
  ? [experiment(), exhibits(), !overview.experiment.exhibits && danger()]
  : [danger(), el("div.halves", [comparison(), breakage()]), review()];
summary.splice(overview.columns.length === 1 ? 1 : 2, 0, !overview.experiment && scores());
const details = [
  grid(),
  editsSection(),
  !overview.experiment && confusionSection(),
  !isAudit && !overview.experiment?.exhibits && effort(),
];
fill(/** @type {HTMLElement} */ (document.getElementById("page")), [
  heading(),
  summary,
  (trials.length > 0 || !overview.experiment) && details,
]);
followAddress();
addEventListener("hashchange", ({ oldURL }) => {
  const before = new URLSearchParams(new URL(oldURL).hash.slice(1));
  if (Object.entries(filters()).some(([key, value]) => value !== (before.get(key) ?? ""))) {
    document.getElementById("scenarios")?.replaceWith(grid());
    document.getElementById("scenarios")?.scrollIntoView();
    /** @type {HTMLElement | null} */ (document.querySelector(".grid a") ?? document.getElementById("search"))?.focus({
      preventScroll: true,
    });
  }
  followAddress(!before.has("scenario"));
});
// A link was made before the latest filter or theme was chosen, and must not undo that.
addEventListener("click", ({ target }) => {
  const link = /** @type {HTMLElement} */ (target).closest("a");
  const place = new URLSearchParams(link?.hash.slice(1));
  if (link && place.has("scenario"))
    link.hash = addressWith(Object.fromEntries(TRIAL_KEYS.map((key) => [key, place.get(key) ?? ""])));
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});
