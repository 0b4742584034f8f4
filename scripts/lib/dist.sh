# shellcheck shell=bash
# Lays out target/dist. Source tools.sh first.

DIST=$ROOT/target/dist
MODULES=java.base,java.logging,java.sql,jdk.httpserver,jdk.unsupported

# The programs share one lib directory, so that a node maps each jar once.
copy_jars() {
  local program=$1 jar jars names=()
  IFS=: read -ra jars <<<"$ROOT/$program/target/holdfast-$program-$VERSION.jar:$(<"$ROOT/$program/target/classpath")"
  for jar in "${jars[@]}"; do
    case ${jar##*/} in
      # A read-only root leaves Netty nowhere to unpack its library.
      netty-transport-native-epoll-*-linux-*) (cd "$DIST/lib/native" && "$JAVA_HOME/bin/jar" xf "$jar" META-INF/native) ;;
      *annotation* | jsr305-* | jspecify-* | listenablefuture-* | checker-qual-*) ;;
      *) cp "$jar" "$DIST/lib/" && names+=("${jar##*/}") ;;
    esac
  done
  {
    printf 'Class-Path: '
    printf '  %s\n' "${names[@]}" | sed '1s/^ *//'
  } >"$DIST/manifest"
  "$JAVA_HOME/bin/jar" --create --file "$DIST/lib/$program.jar" --manifest "$DIST/manifest"
  rm "$DIST/manifest"
}

assemble_dist() {
  local program
  rm -rf "$DIST"
  mkdir -p "$DIST"/{bin,etc,cache,lib/native}
  for program in plugin watchdog boot; do
    copy_jars "$program"
    install -m 755 "$ROOT/packaging/dist/launcher" "$DIST/bin/holdfast-$program"
    cat "$ROOT/packaging/dist/common.args" "$ROOT/packaging/dist/$program.args" >"$DIST/etc/$program.args"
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
  # An AOT cache records its jars' times, and the image gives every file this one.
  find "$DIST" -type f -exec touch -d @1 {} +
}

# A changed jar does not invalidate a cache, so every build trains anew.
train_caches() {
  "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:TieredStopAtLevel=1 \
    -cp "$ROOT/packaging/target/classes:$(<"$ROOT/packaging/target/classpath")" dev.holdfast.packaging.Training "$DIST"
}
