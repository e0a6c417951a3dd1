import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

/** The binary that was installed with this package, if one was. */
export function ownBinary() {
  const { platform, arch } = process;
  try {
    return createRequire(import.meta.url).resolve(
      `tool-harness-${platform}-${arch}/harness${platform === "win32" ? ".exe" : ""}`,
    );
  } catch {
    return undefined;
  }
}

/** Else the one on the PATH, past npm's folders, where `harness` is only this package's script. */
export function binary() {
  const name = process.platform === "win32" ? "harness.exe" : "harness";
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !folder.endsWith(join("node_modules", ".bin")));
  return ownBinary() ?? folders.map((folder) => join(folder, name)).find(existsSync) ?? name;
}
