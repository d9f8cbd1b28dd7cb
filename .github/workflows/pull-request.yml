# Explores for three minutes, and compares the findings with the last run on main. See docs/nightly.md.
name: pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: ./ # in another repository, zkchaos/zkchaos@VERSION
        with:
          command: explore
          args: --budget 3m
