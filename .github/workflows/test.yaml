name: test
on:
  push: {branches: [main]}
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    # The lab node needs Debian's packages, and the right to make namespaces.
    container:
      image: debian:12
      options: --privileged --init --volume /tmp
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: scripts/test
      - if: failure()
        uses: actions/upload-artifact@v6
        with: {name: reports, path: "**/target/surefire-reports"}
