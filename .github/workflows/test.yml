name: Test
on:
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo test --locked
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      # The tests' own scripts use GNU's flags.
      - run: |
          brew install coreutils findutils gnu-sed
          for tools in coreutils findutils gnu-sed; do echo "$(brew --prefix "$tools")/libexec/gnubin"; done >>"$GITHUB_PATH"
      - run: cargo test --locked
