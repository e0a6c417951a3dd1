// The process that the harness starts: `node launch.mjs FILE EXPORT`.
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { pathToFileURL } from "node:url";
import { Worker, isMainThread } from "node:worker_threads";
import { UnknownAgent } from "./calls.mjs";
import { converse } from "./door.mjs";

/** @typedef {{input: import("node:stream").Writable, end: () => unknown}} Conversation */

const [file, name] = process.argv.slice(2);
const environment = { ...process.env };
const write = process.stdout.write.bind(process.stdout);
// What the agent prints must not be taken for a reply.
process.stdout.write = process.stderr.write.bind(process.stderr);

/** A worker's log is passed on late, and would count for the next trial. */
const flushLog = () => new Promise((done) => process.stderr.write("", done));

async function load() {
  if (!existsSync(file)) throw new UnknownAgent(`there is no ${resolve(file)}`);
  const module = await import(pathToFileURL(file).href);
  // Node does not find every export of a CommonJS module.
  const named = module[name] ?? module.default?.[name];
  if (named === undefined) throw new UnknownAgent(`\`${file}\` does not export \`${name}\``);
  return named;
}

/** @param {NodeJS.ReadableStream} input */
async function serve(input) {
  try {
    await converse(load, resolve(file), createInterface({ input }), (line) => flushLog().then(() => write(line)));
  } catch (error) {
    console.error(error instanceof UnknownAgent ? error.message : error);
    await flushLog();
    process.exit(1);
  }
}

/** @returns {Conversation} */
function inThisThread() {
  const input = new PassThrough();
  serve(input);
  return { input, end: () => input.end() };
}

/** It loads every module afresh, so that no state leaks. @returns {Conversation} */
function inAWorker() {
  const worker = new Worker(new URL(import.meta.url), {
    argv: [file, name],
    env: environment,
    stdin: true,
    stdout: true,
  });
  worker.stdout.on("data", write);
  worker.on("exit", process.exit);
  return { input: /** @type {any} */ (worker.stdin), end: () => worker.off("exit", process.exit).terminate() };
}

/** @param {string} test Its port and token. @returns {Conversation} */
function inTheTest(test) {
  const [port, token] = test.split(" ");
  const input = connect(Number(port), "127.0.0.1").setNoDelay();
  const fail = () => process.exit(1);
  input.on("data", write).on("error", fail).on("end", fail);
  input.write(JSON.stringify({ token, environment }) + "\n");
  return { input, end: () => input.off("end", fail).end() };
}

/** Only under `reuse` does a second conversation come. The first keeps the main thread, which some libraries need. */
async function route() {
  /** @type {Conversation | undefined} */
  let current;
  let id;
  for await (const line of createInterface({ input: process.stdin })) {
    const { conversation } = JSON.parse(line);
    if (!current || conversation !== id) {
      await current?.end();
      current = environment.HARNESS_TEST ? inTheTest(environment.HARNESS_TEST) : current ? inAWorker() : inThisThread();
      id = conversation;
    }
    current.input.write(line + "\n");
  }
  current?.end();
}

await (isMainThread ? route() : serve(process.stdin));
