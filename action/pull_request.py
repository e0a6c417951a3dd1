"""The GitHub Action: replays the suite, diffs it against the pull request's base, and keeps one comment up to date.

The exit code is that of `harness run`. A comment that cannot be posted never changes it.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

PAGE_SIZE = 100
# GitHub refuses a comment of more than 65,536 characters.
MOST_CHARACTERS = 65_000
BAD_INPUT = 2


class GitHub:
    def __init__(self, token: str) -> None:
        self.token = token
        self.address = os.environ.get("GITHUB_API_URL", "https://api.github.com")
        self.issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"

    def send(self, method: str, path: str, body: str | None = None) -> Any:
        data = None if body is None else json.dumps({"body": body}).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = urllib.request.Request(self.address + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)

    def is_ours(self, comment: dict[str, Any]) -> bool:
        """Anyone can paste the marker, so a person's comment counts only if the token is theirs."""
        author = comment.get("user") or {}
        if author.get("type") != "User":
            return True
        try:
            return bool(self.send("GET", "/user").get("login") == author.get("login"))
        except urllib.error.HTTPError:
            return False

    def find_comment(self, number: int, marker: str) -> int | None:
        for page in itertools.count(1):
            comments = self.send("GET", f"{self.issues}/{number}/comments?per_page={PAGE_SIZE}&page={page}")
            for comment in comments:
                if (comment.get("body") or "").startswith(marker) and self.is_ours(comment):
                    return int(comment["id"])
            if len(comments) < PAGE_SIZE:
                break
        return None

    def keep_comment(self, number: int, marker: str, text: str) -> None:
        known = self.find_comment(number, marker)
        body = f"{marker}\n{text}"[:MOST_CHARACTERS]
        if known is None:
            self.send("POST", f"{self.issues}/{number}/comments", body)
        else:
            self.send("PATCH", f"{self.issues}/comments/{known}", body)


def difference(base: str, suite: str, out: Path) -> str:
    """Empty if the base has no such suite."""
    is_fetched = subprocess.run(["git", "cat-file", "-e", base], capture_output=True, check=False).returncode == 0
    if not is_fetched:
        subprocess.run(["git", "fetch", "--quiet", "--no-tags", "--depth=1", "origin", base], check=False)
    command = ["harness", "diff", "--git", base, "--markdown", "--html", str(out / "diff.html"), "--", suite]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False).stdout


def main() -> int:
    # The suite may start an agent, which must not see the token. This script writes the step summary itself.
    token = os.environ.pop("INPUT_TOKEN", "")
    step_summary = os.environ.pop("GITHUB_STEP_SUMMARY", os.devnull)
    suite = os.environ["INPUT_PATH"]
    out = Path(os.environ["INPUT_OUT"])
    pull_request = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")

    summary = out / "summary.md"
    summary.unlink(missing_ok=True)
    code = subprocess.run(["harness", "run", "--mode", "replay", "--out", str(out), "--", suite], check=False).returncode
    if code == BAD_INPUT or not summary.exists():
        text = "## ⚠️ harness: the suite could not be run\n\nThe job's log says why.\n"
    else:
        text = summary.read_text(encoding="utf-8")
        if pull_request:
            alone = f"{text}\n⚠️ This could not be compared with the base branch. The job's log says why.\n"
            text = difference(pull_request["base"]["sha"], suite, out) or alone

    with open(step_summary, "a", encoding="utf-8") as file:
        file.write(text)
    if pull_request and token:
        marker = f"<!-- harness {hashlib.sha256(suite.encode()).hexdigest()[:12]} -->"
        try:
            GitHub(token).keep_comment(pull_request["number"], marker, text)
        except (OSError, ValueError) as error:
            print(f"::notice::No comment was posted ({error}). The step summary has the result.")
    return code


if __name__ == "__main__":
    sys.exit(main())
