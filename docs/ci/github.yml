# Save as .github/workflows/agent.yml. Replace OWNER/harness@COMMIT with a repository that holds the harness, and set
# SUITE to your suite's folder. The nightly run needs the secret ANTHROPIC_API_KEY, or your provider's.
name: Agent tests

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

env:
  SUITE: scenarios

permissions:
  contents: read
  pull-requests: write

jobs:
  harness:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      # If the suite runs your own agent, install its dependencies here.
      - uses: OWNER/harness@COMMIT
        with:
          path: ${{ env.SUITE }}

      - name: Ask the live model
        if: github.event_name == 'schedule'
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: harness run "$SUITE" --mode live --recheck 5 --max-requests 2000 --out reports/live

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: agent-report
          path: reports
