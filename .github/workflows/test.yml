name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      # Tests compare text with files in the repository, so keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      # The compile-fail cases run only on this compiler, whose messages they hold.
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: cargo +1.95.0 test --locked --no-fail-fast
