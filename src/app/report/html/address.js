// What the reader has chosen stands in the address, so that it survives a reload and can be shared.

export const TRIAL_KEYS = ["scenario", "variant", "trial", "view", "call"];

export function address() {
  return new URLSearchParams(location.hash.slice(1));
}

/** The address with these keys changed. An empty value removes its key. @param {Record<string, string>} changes */
export function addressWith(changes) {
  const next = address();
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return `#${next.toString().replaceAll("%2F", "/")}`;
}

/** Adds no entry to the browser's history. @param {Record<string, string>} changes */
export function remember(changes) {
  history.replaceState(history.state, "", addressWith(changes));
}

export function forgetTrial() {
  remember(Object.fromEntries(TRIAL_KEYS.map((key) => [key, ""])));
}
