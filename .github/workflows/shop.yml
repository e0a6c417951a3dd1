# Runs the action of this repository on its own example suite.
name: Shop

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with:
          path: scenarios
