// Asks the harness before a tool runs, and tells it afterwards. Outside a trial a wrapped tool is just itself.
import { AsyncLocalStorage } from "node:async_hooks";
import { execFileSync } from "node:child_process";
import { request } from "node:http";
import { text } from "node:stream/consumers";

/** @typedef {Record<string, any>} Json */
/** @typedef {(...args: any[]) => any} AnyFunction */

/** @type {any} */
const everywhere = globalThis;

/**
 * The binary's copy of this file and the package's have to agree.
 * @type {{address?: string, decorated: Set<string>, running: AsyncLocalStorage<string>, originals: WeakMap<AnyFunction, AnyFunction>}}
 */
const shared = (everywhere[Symbol.for("tool-harness")] ??= {
  decorated: new Set(),
  running: new AsyncLocalStorage(),
  originals: new WeakMap(),
});

export class ToolFault extends Error {
  name = "ToolFault";

  /** Either copy may have thrown it. @param {any} error */
  static [Symbol.hasInstance](error) {
    return error?.name === "ToolFault";
  }
}

export class UnknownAgent extends Error {}

/** @param {string} address @param {string[]} names */
export async function reportTo(address, names) {
  shared.address = address;
  await post({ wrapped: [...new Set([...names, ...shared.decorated])].sort() });
}

export function stopReporting() {
  shared.address = undefined;
}

/** @param {unknown} value @returns {string} */
export function asText(value) {
  try {
    return typeof value === "string" ? value : json(value ?? null);
  } catch {
    return String(value);
  }
}

/** @param {unknown} value */
const json = (value) => JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? String(inner) : inner));

/** @param {string} answer Empty unless the status was 200. @returns {Json} */
function read(answer) {
  if (!answer) throw new Error("the harness has ended the trial");
  return JSON.parse(answer);
}

/** Not by `fetch`, which tests replace. @param {Json} body */
async function post(body) {
  /** @type {import("node:http").IncomingMessage} */
  const response = await new Promise((resolve, reject) =>
    request(String(shared.address), { method: "POST", agent: false }, resolve).on("error", reject).end(json(body)),
  );
  const answer = await text(response);
  return read(response.statusCode === 200 ? answer : "");
}

const POST = `const { request } = require("node:http");
const heard = (response) => (response.statusCode === 200 ? response.pipe(process.stdout) : response.resume());
request(process.argv[1], { method: "POST", agent: false }, heard).end(require("node:fs").readFileSync(0));`;

/** A sync tool has to stay sync, and Node has no blocking socket. @param {Json} body */
function postNow(body) {
  const options = { input: json(body), env: {}, maxBuffer: Infinity };
  return read(execFileSync(process.execPath, ["-e", POST, String(shared.address)], options).toString());
}

/** @param {Json} answer @param {boolean} isText @param {unknown} [returned] */
function outcome(answer, isText, returned) {
  if (!("result" in answer)) return returned;
  if (answer.raise) throw new ToolFault(answer.result);
  try {
    return isText ? answer.result : JSON.parse(answer.result);
  } catch {
    return answer.result;
  }
}

/**
 * @param {string} name
 * @param {AnyFunction} given
 * @param {{argumentsOf: (...args: any[]) => Json, isSync?: boolean, isText?: boolean}} how
 *   With `isText`, the harness's JSON is not parsed.
 * @returns {AnyFunction}
 */
export function wrap(name, given, { argumentsOf, isSync = false, isText = false }) {
  const original = shared.originals.get(given) ?? given;

  /** @this {unknown} @param {any[]} args */
  function wrapper(...args) {
    const start = () => original.apply(this, args);
    if (!shared.address) return start();
    const call = { tool: name, args: argumentsOf(...args) };
    const outer = shared.running.getStore();
    // An adapter's wrapper round this one has asked already.
    if (outer === json(call)) return start();

    /** @param {Json} body @param {(answer: Json) => unknown} next */
    const send = (body, next) => (isSync ? next(postNow(body)) : post(body).then(next));
    return send({ ...call, nested: outer !== undefined }, (answer) => {
      if (!("run" in answer)) return outcome(answer, isText);
      /** @param {unknown} value */
      const returned = (value) =>
        send({ ran: answer.run, result: asText(value), raised: false }, (last) => outcome(last, isText, value));
      /** @param {unknown} error */
      const raised = (error) => {
        const result = error instanceof Error ? `${error.name}: ${error.message}` : `Error: ${asText(error)}`;
        return send({ ran: answer.run, result, raised: true }, () => {
          throw error;
        });
      };
      let value;
      try {
        value = shared.running.run(json(call), start);
      } catch (error) {
        return raised(error);
      }
      return typeof value?.then === "function" ? value.then(returned, raised) : returned(value);
    });
  }

  shared.originals.set(wrapper, original);
  return Object.defineProperties(wrapper, { name: { value: name }, length: { value: original.length } });
}

/** @param {any} value @returns {value is Json} */
export const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";

/** @type {typeof import("./index.js").tool} */
export const tool = (original, { name = original?.name, parameters } = {}) => {
  const kind = Object.prototype.toString.call(original);
  if (typeof original !== "function" || kind.includes("Generator")) {
    throw new TypeError("a tool has to be a function that does not yield");
  }
  if (!name) throw new TypeError("a tool needs a name: write `tool(function get_order(…) {…})`, or give `{ name }`");

  /** @param {unknown[]} args */
  function argumentsOf(...args) {
    if (parameters) return Object.fromEntries(parameters.map((parameter, index) => [parameter, args[index]]));
    if (args.length === 0 || isObject(args[0])) return args[0] ?? {};
    throw new TypeError(`${name} takes no object of arguments, so name them: \`tool(…, { parameters: ["id"] })\``);
  }

  shared.decorated.add(name);
  return /** @type {typeof original} */ (wrap(name, original, { argumentsOf, isSync: !kind.includes("Async") }));
};
