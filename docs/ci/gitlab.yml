# Add to .gitlab-ci.yml. Set the CI variable HARNESS_GIT to the address that you cloned harness
# from, set your provider's key as a masked variable, and add a nightly pipeline schedule.
# Replace scenarios/ with the path to your suite.
.harness:
  image: rust:1
  variables:
    # Pin a commit here; empty takes the newest. The cached binary is kept until this changes.
    HARNESS_REV: ""
  cache:
    key: harness-$HARNESS_REV
    paths: [.harness/]
  before_script:
    - export PATH="$PWD/.harness/bin:$PATH"
    - test -x .harness/bin/harness || cargo install --locked --root .harness --git "$HARNESS_GIT" ${HARNESS_REV:+--rev "$HARNESS_REV"} tool-harness
  artifacts:
    when: always
    paths: [reports/ci]
    reports:
      junit: reports/ci/junit.xml

agent-replay:
  extends: .harness
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - harness run scenarios/ --mode replay --out reports/ci

agent-live:
  extends: .harness
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - harness run scenarios/ --mode live --trials 3 --max-requests 2000 --out reports/ci
