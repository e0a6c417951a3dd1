#!/usr/bin/env node
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { ownBinary } from "./binary.mjs";

// The PATH is no fallback here: under npm it leads to this script again.
const binary = ownBinary();
if (!binary) {
  console.error(`tool-harness-${process.platform}-${process.arch}, which holds the binary, is not installed`);
  process.exit(2);
}
const harness = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the binary too, which then writes what it has.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => harness.kill());
harness.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
