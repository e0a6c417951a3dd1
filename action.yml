name: harness
description: Replays an agent's test suite, and keeps one comment on the pull request up to date with what the edit did.

inputs:
  path:
    description: The suite's folder, from the repository's root.
    default: scenarios
  token:
    description: Needs `pull-requests write`. Without that, as on a fork, the comment goes to the step summary alone.
    default: ${{ github.token }}
  out:
    description: The folder for the reports.
    default: reports/ci

runs:
  using: composite
  steps:
    - id: source
      name: Look for harness
      shell: bash
      run: |
        if ! command -v harness >/dev/null; then
          cd "$GITHUB_ACTION_PATH"
          echo "key=$(find Cargo.* src python node starter examples/tau2-retail -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
        fi
    - if: steps.source.outputs.key != ''
      uses: actions/cache@v6
      with:
        path: ${{ runner.temp }}/harness
        key: harness-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: steps.source.outputs.key != ''
      name: Install harness
      shell: bash
      run: |
        [[ -x $RUNNER_TEMP/harness/bin/harness ]] || cargo install --locked --root "$RUNNER_TEMP/harness" --path "$GITHUB_ACTION_PATH"
        echo "$RUNNER_TEMP/harness/bin" >>"$GITHUB_PATH"
    - name: Replay, and comment
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: python3 "$GITHUB_ACTION_PATH/action/pull_request.py"
