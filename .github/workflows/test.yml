name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The compile-fail cases run only on this compiler, whose messages they hold.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      # Tests compare text with files in the repository, so keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal
      - name: The default tests, with those of saves
        run: cargo test --locked --no-fail-fast
      - name: The games
        if: ${{ !cancelled() }}
        run: cargo test --locked --no-fail-fast -p arena -p duel
      - name: The Bevy plugin, with Bevy's threads, and its recipes
        if: ${{ !cancelled() }}
        run: cargo test --locked --no-fail-fast -p sinew-bevy-tests -p sinew-bevy-recipes
      - name: Optimised
        if: ${{ !cancelled() }}
        run: cargo test --locked --no-fail-fast --release -p sinew -p sinew-save-tests --tests --test optimised
