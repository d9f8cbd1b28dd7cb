# Runs the suite in shards and merges them into one report. See docs/nightly.md.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      budget:
        description: Time for each shard, at most 100m
        default: 30m

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    # Debian has the servers and libraries that the suite tests. The engine is the runner's
    # and could not mount them from this container, so the nodes are local processes.
    container:
      image: golang:1.26-bookworm
      options: --init
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v7
      - name: Install Apache ZooKeeper, kazoo and Curator
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends zookeeper python3-kazoo libcurator-recipes-java default-jdk-headless
      - run: go install -buildvcs=false ./cmd/zkchaos
      - run: zkchaos doctor
      - name: Run this shard
        env:
          BUDGET: ${{ inputs.budget || '30m' }}
          INDEX: ${{ matrix.shard }}
          TOTAL: ${{ strategy.job-total }}
        # The merge gives the verdict, so a shard fails only if it has no result to hand over.
        run: |
          zkchaos suite --runtime local --budget "$BUDGET" --shard "$INDEX/$TOTAL" --out "shards/$INDEX" ||
            test -s "shards/$INDEX/result.json"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          retention-days: 2

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: List the shards that arrived
        id: shards
        run: echo "folders=$(echo shards/*)" >> "$GITHUB_OUTPUT"
      # A shared runner stalls now and then, so some trials may be inconclusive.
      - uses: ./ # in another repository, zkchaos/zkchaos@VERSION
        with:
          command: report
          args: ${{ steps.shards.outputs.folders }}
          name: nightly
          min-judged: 80
