// A suite's scenarios as tests. The `harness` command runs and judges them.
import { AssertionError } from "node:assert";
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { binary } from "./binary.mjs";
import { stopReporting } from "./calls.mjs";
import { converse } from "./door.mjs";

export { ToolFault, tool } from "./calls.mjs";

export class SuiteError extends Error {
  name = "SuiteError";
}

/** @type {typeof import("./index.js").scenarios} */
export function scenarios(path = ".", { variant = "default" } = {}) {
  const suite = path instanceof URL ? fileURLToPath(path) : resolve(path);
  const chosen = [suite, "--variant", variant];
  const listing = spawnSync(binary(), ["list", ...chosen, "--json"], { encoding: "utf8", maxBuffer: Infinity });
  if (listing.error)
    throw new SuiteError(`\`harness\` could not be started; is it on the PATH? ${listing.error.message}`);
  if (listing.status !== 0) throw new SuiteError(listing.stderr);
  /** @type {{id: string, tags: string[], adapter: string | null}[]} */
  const listed = JSON.parse(listing.stdout).scenarios;
  return listed.map(({ id, tags, adapter }) => ({
    id,
    tags,
    toString: () => id,
    async run(agent, { options = [] } = {}) {
      if (agent && adapter !== "node")
        throw new SuiteError("a test can give its own agent only to a suite with `agent: {node: …}`");
      const words = [...chosen, "--filter", id, "--json", "--jobs", "1", ...options];
      const {
        code,
        printed,
        logged,
        crashes = "",
      } = await (agent ? inTurn(() => host(agent, suite, words)) : run(words, outside ?? process.env));
      if (!printed) throw new SuiteError(logged);
      if (code !== 0)
        throw new AssertionError({ message: `\n${JSON.parse(printed).text}${code === 1 ? "" : crashes}` });
    },
  }));
}

/**
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<{code: number | null, printed: string, logged: string, crashes?: string}>}
 */
async function run(words, env) {
  const folder = await mkdtemp(join(tmpdir(), "harness"));
  try {
    const out = words.includes("--out") ? [] : ["--out", folder];
    const harness = spawn(binary(), ["run", ...words, ...out], { env, stdio: ["ignore", "pipe", "pipe"] });
    const [[code], printed, logged] = await Promise.all([
      once(harness, "close"),
      text(harness.stdout),
      text(harness.stderr),
    ]);
    return { code, printed, logged };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The test's own environment, while a trial's has its place. @type {NodeJS.ProcessEnv | undefined} */
let outside;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** The environment belongs to the whole process, so concurrent tests take turns. @template T @param {() => Promise<T>} work */
function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** Holds each trial in this process, where the test's fixtures are. @param {unknown} agent @param {string} suite @param {string[]} words */
async function host(agent, suite, words) {
  const token = randomUUID();
  let crashes = "";
  let trials = Promise.resolve();

  /** @param {import("node:net").Socket} socket */
  async function accept(socket) {
    // The harness cuts a trial off by killing the other end. It has the verdict either way.
    socket.on("error", () => {});
    const reader = createInterface({ input: socket });
    const lines = reader[Symbol.asyncIterator]();
    const closed = new Promise((done) => socket.on("close", done));
    const opening = JSON.parse((await lines.next()).value);
    if (opening.token !== token) return void socket.destroy();
    trials = trials.then(async () => {
      outside = { ...process.env };
      setEnvironment(opening.environment);
      const talk = converse(
        () => agent,
        join(suite, "agent"),
        lines,
        (line) => socket.write(line),
      );
      // An agent that hangs must not hold up the next test.
      await Promise.race([talk, closed]).catch((error) => (crashes += `\n${inspect(error)}`));
      stopReporting();
      setEnvironment(outside);
      outside = undefined;
      socket.end();
    });
  }

  const server = createServer((socket) => accept(socket).catch(() => socket.destroy())).listen(0, "127.0.0.1");
  try {
    await once(server, "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    const ended = await run(words, { ...process.env, HARNESS_TEST: `${port} ${token}` });
    await trials;
    return { ...ended, crashes };
  } finally {
    server.close();
  }
}

/** @param {NodeJS.ProcessEnv} variables */
function setEnvironment(variables) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, variables);
}
