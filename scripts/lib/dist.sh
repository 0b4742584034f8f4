# shellcheck shell=bash
# Lays out target/dist. Source tools.sh first.

DIST=$ROOT/target/dist
# For the image's labels and --version. A checkout without git has them only from the variables.
COMMIT=${HOLDFAST_COMMIT:-$(git -C "$ROOT" describe --always --abbrev=40 --dirty --exclude '*' 2>/dev/null || echo unknown)}
# Only a web address counts, and without the credentials that a remote can have.
SOURCE=${HOLDFAST_SOURCE:-$({ git -C "$ROOT" remote get-url origin 2>/dev/null || true; } |
  sed -nE 's|\.git$||; s|^git@([^:]+):|https://\1/|; s|^https://([^/]*@)?|https://|p')}
# The jars before they are shrunk, which the lab's stand-in plugins need.
JARS=$ROOT/target/jars
MODULES=java.base,java.logging,java.sql,jdk.httpserver,jdk.unsupported

# The programs share one lib directory, so that a node maps each jar once.
copy_jars() {
  local program=$1 target=$ROOT/${1/plugin/plugin/main}/target jar jars names=()
  IFS=: read -ra jars <<<"$target/holdfast-$program-$VERSION.jar:$(<"$target/classpath")"
  for jar in "${jars[@]}"; do
    case ${jar##*/} in
      # A read-only root leaves Netty nowhere to unpack its library.
      netty-transport-native-epoll-*-linux-*) (cd "$DIST/lib/native" && "$JAVA_HOME/bin/jar" xf "$jar" META-INF/native) ;;
      *annotation* | jsr305-* | jspecify-* | listenablefuture-* | checker-qual-*) ;;
      *) cp "$jar" "$JARS/" && names+=("${jar##*/}") ;;
    esac
  done
  {
    printf 'Class-Path: '
    printf '  %s\n' "${names[@]}" | sed '1s/^ *//'
  } >"$DIST/manifest"
  "$JAVA_HOME/bin/jar" --create --file "$DIST/lib/$program.jar" --manifest "$DIST/manifest"
  rm "$DIST/manifest"
}

# A class cache holds every method of a loaded class, so each one that no program can reach costs memory.
shrink_jars() {
  local work=$ROOT/target/shrink file
  # Without its variants for newer Java versions, a class is the one that ProGuard has analysed.
  local filter='(!META-INF/versions/**,!module-info.class)'
  rm -rf "$work" && mkdir -p "$work"
  "$JAVA_HOME/bin/jimage" extract --dir "$work/jdk" "$DIST/runtime/lib/modules"
  {
    cat "$ROOT/packaging/shrink.pro"
    packaging_tool ReflectionRules "$JARS"/*.jar
    for file in "$work"/jdk/*; do echo "-libraryjars '$file'$filter"; done
    for file in "$JARS"/*.jar; do echo "-injars '$file'$filter -outjars '$DIST/lib/${file##*/}'"; done
  } >"$work/rules.pro"
  "$JAVA_HOME/bin/java" -XX:+UseParallelGC -Xms768m -Xmx2g -cp "$(<"$ROOT/packaging/target/classpath")" proguard.ProGuard \
    "@$work/rules.pro" >"$work/log" 2>&1 || die "the jars could not be shrunk; see $work/log"
  rm -r "$work/jdk"
  cp "$DIST/lib/plugin.jar" "$JARS/"
}

# check_glibc PATH...: holdfast-boot runs on the host's C library, which can be as old as 2.17.
check_glibc() {
  local newer
  newer=$(grep -RHaoE 'GLIBC_(2\.(1[89]|[2-9][0-9])|ABI_[A-Z_]+)' "$@" | sed -n 1p || true)
  [[ -z $newer ]] || die "${newer%:*} needs ${newer##*:}, and holdfast-boot must run on glibc 2.17; set JAVA_HOME to Temurin 25"
}

assemble_dist() {
  local program
  rm -rf "$DIST" "$JARS"
  mkdir -p "$JARS" "$DIST"/{bin,etc,cache,lib/native}
  for program in plugin watchdog boot; do
    copy_jars "$program"
    install -m 755 "$ROOT/packaging/dist/launcher" "$DIST/bin/holdfast-$program"
    cat "$ROOT/packaging/dist/common.args" "$ROOT/packaging/dist/$program.args" >"$DIST/etc/$program.args"
    echo "-Dholdfast.commit=$COMMIT" >>"$DIST/etc/$program.args"
  done
  mv "$DIST"/lib/native/META-INF/native/*.so "$DIST/lib/native/"
  rm -r "$DIST/lib/native/META-INF"
  cp "$ROOT/LICENSE" "$DIST/"
  cp "$ROOT/packaging/dist/holdfast-boot.service" "$DIST/etc/"

  "$JAVA_HOME/bin/jlink" --add-modules "$MODULES" --strip-java-debug-attributes --no-header-files --no-man-pages \
    --output "$DIST/runtime" || die "the JDK in $JAVA_HOME cannot link a runtime; set JAVA_HOME to Temurin 25"
  # The watchdog trusts its cluster's authority alone, and the build machine's must not travel.
  rm "$DIST/runtime/lib/security/cacerts" "$DIST/runtime/bin/keytool"
  rm -f "$DIST/runtime/bin/jwebserver"
  check_glibc "$DIST/runtime" "$DIST/lib/native"
  shrink_jars
  # An AOT cache records its jars' times, and the image gives every file this one.
  find "$DIST" -type f -exec touch -d @1 {} +
}

# add_manual_and_chart REPOSITORY: the chart and the manifests then name that image, and this commit's manual.
add_manual_and_chart() {
  cp -R "$ROOT"/{README.md,CHANGELOG.md,CONTRIBUTING.md,SECURITY.md,docs,deploy} "$DIST/"
  rm "$DIST/deploy/alerts.test.yaml"
  install -m 755 "$ROOT/scripts/kubectl-holdfast" "$DIST/bin/"
  find "$DIST/deploy" -name '*.yaml' -exec sed -i "s|localhost/holdfast|$1|" {} +
  [[ -z $SOURCE ]] || sed -i -E "s,(manualUrl|runbook_url): docs,\1: $SOURCE/blob/${COMMIT%-dirty}/docs," \
    "$DIST/deploy/chart/values.yaml" "$DIST/deploy/optional/monitoring.yaml"
}

# packaging_tool CLASS ARGUMENT...
packaging_tool() { (run_main packaging "$@"); }

# write_sbom FILE JAVA_HOME BASE: an image with a base has that base's C library, which is not known here.
write_sbom() {
  local glibc=() libc distro release package
  if [[ $3 == scratch ]]; then
    libc=$(getconf GNU_LIBC_VERSION)
    glibc=("${libc#* }" "pkg:generic/glibc@${libc#* }")
    # Scanners know a distribution's fixes only by its own version.
    if package=$(dpkg-query --show "libc6:$(machine_arch)" 2>/dev/null); then
      distro=$(sed -n 's/^ID=//p' /etc/os-release)
      release=$(sed -n 's/^VERSION_ID="\(.*\)"/-\1/p' /etc/os-release)
      glibc[1]="pkg:deb/$distro/libc6@${package##*$'\t'}?distro=$distro$release"
    fi
  fi
  packaging_tool Sbom "$ROOT/target/sbom.json" "$1" "$2" "${glibc[@]}"
}

# A changed jar does not invalidate a cache, so every build trains anew.
train_caches() { packaging_tool Training "$DIST"; }
