name: nightly
on:
  schedule: [{cron: "17 1 * * *"}]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  soak:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        arguments: ["--matrix", "--faults 1000", "--faults 1000 --versions newest", "--simulate 100000"]
    # The lab node needs Debian's packages, and the right to make namespaces.
    container:
      image: debian:12
      options: --privileged --init --volume /tmp
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v5
      - run: scripts/soak ${{ matrix.arguments }}
      - if: failure()
        uses: actions/upload-artifact@v6
        with: {name: "reports ${{ matrix.arguments }}", path: "**/target/surefire-reports"}
