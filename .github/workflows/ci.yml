name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
defaults:
  run:
    shell: bash
env:
  CARGO_INCREMENTAL: 0
jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # `.ci/run` installs Debian's packages. Tests of killed processes need an init that collects them.
    container:
      image: rust:1.95-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # The other tests assume Linux's tools or paths. See docs/testing.md.
  portable:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - name: The binary, with the system's git and shell
        run: cargo test -p donegate --test portable
      - name: Processes, files, stamps and the rules
        if: ${{ !cancelled() }}
        run: >-
          cargo test --no-fail-fast -p donegate-process -p donegate-fs -p donegate-local-state -p donegate-ledger-store
          -p donegate-domain -p donegate-reply -p donegate-config -p donegate-shell -p donegate-test-runners
      - if: ${{ !cancelled() }}
        run: cargo test --no-fail-fast --lib -p donegate-git -p donegate-checks
