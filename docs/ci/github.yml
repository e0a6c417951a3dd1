# Save as .github/workflows/agent.yml. Set the repository variable HARNESS_GIT to the address
# that you cloned harness from, and the secret ANTHROPIC_API_KEY (or your provider's key).
# Replace scenarios/ with the path to your suite.
name: Agent tests

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  harness:
    runs-on: ubuntu-latest
    env:
      # Pin a commit here; empty takes the newest. The cached binary is kept until this changes.
      HARNESS_REV: ""
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        id: cache
        with:
          path: ~/.cargo/bin/harness
          key: harness-${{ runner.os }}-${{ env.HARNESS_REV }}
      - name: Install harness
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          HARNESS_GIT: ${{ vars.HARNESS_GIT }}
        run: cargo install --locked --git "$HARNESS_GIT" ${HARNESS_REV:+--rev "$HARNESS_REV"} tool-harness

      - name: Replay the recordings
        if: github.event_name == 'pull_request'
        run: harness run scenarios/ --mode replay --out reports/ci

      - name: Ask the live model
        if: github.event_name != 'pull_request'
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: harness run scenarios/ --mode live --trials 3 --max-requests 2000 --out reports/ci

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: agent-report
          path: reports/ci
