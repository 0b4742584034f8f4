#!/usr/bin/env bash
# Runs the Maven release pinned in .mvn/wrapper/maven-wrapper.properties, on JDK 25.
set -euo pipefail
# shellcheck source=scripts/lib/tools.sh
. "$(dirname "$0")/scripts/lib/tools.sh"
need_jdk
need_maven
exec "$MAVEN_HOME/bin/mvn" "$@"
