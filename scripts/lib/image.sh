# shellcheck shell=bash
# Lays out an image's files, one directory per layer. Source tools.sh and dist.sh first.

# The C library of this machine, for an image that has no base.
copy_system_libraries() {
  local libraries library libc locale=/usr/lib/locale/C.utf8
  mapfile -t libraries < <(
    { ldd "$DIST/runtime/bin/java" "$DIST"/runtime/lib/{*.so,server/libjvm.so} "$DIST"/lib/native/*.so 2>/dev/null || true; } |
      sed -n 's|^\t\(.* => \)\?\(/[^ ]*\) (0x.*|\2|p' | grep -vF "$DIST" | sort -u
  )
  libc=$(printf '%s\n' "${libraries[@]}" | grep '/libc\.so\.6$') || die "the Java runtime does not use glibc; use --base"
  # Before 2.34, glibc loads these only when it resolves a name, so ldd does not list them.
  for library in "${libraries[@]}" "${libc%/*}"/lib{nss_dns,nss_files,resolv}.so.2; do
    install -D -m 755 "$library" "$1$library"
  done
  # Without its files glibc ignores the image's LC_ALL. Before 2.35, Debian spells the directory C.UTF-8.
  [[ -d $locale ]] || locale=/usr/lib/locale/C.UTF-8
  [[ -d $locale ]] || die "this machine has no C.UTF-8 locale under /usr/lib/locale; install it, or use --base"
  mkdir -p "$1/usr/lib/locale"
  cp -RL "$locale" "$1$locale"
}

# lay_out_image ARCH BASE RUNTIME: RUNTIME is empty for this machine's own architecture.
lay_out_image() {
  local layers=$ROOT/target/image/$1 home=opt/holdfast program
  rm -rf "$layers"
  mkdir -p "$layers"/{1-runtime,2-libraries,3-holdfast}/$home "$layers/3-holdfast/$home/"{bin,lib,host}
  [[ $2 != scratch ]] || copy_system_libraries "$layers/1-runtime"
  [[ -z $3 ]] || check_glibc "$3"
  cp -RL "${3:-$DIST/runtime}" "$layers/1-runtime/$home/runtime"
  cp -R "$DIST/lib" "$layers/2-libraries/$home/"
  mv "$layers/2-libraries/$home"/lib/{holdfast-*,plugin,watchdog,boot}.jar "$layers/3-holdfast/$home/lib/"
  cp -R "$DIST"/{etc,LICENSE} "$layers/3-holdfast/$home/"
  write_sbom "$layers/3-holdfast/$home/sbom.json" "${3:-$JAVA_HOME}" "$2"
  # A cache fits only the runtime that made it.
  [[ -n $3 ]] || cp -R "$DIST/cache" "$layers/3-holdfast/$home/"
  # What "holdfast-boot install" copies to the host, and a name for this build of it.
  cp "$DIST"/{bin/holdfast-boot,etc/boot.args,etc/holdfast-boot.service} "$layers/3-holdfast/$home/host/"
  (cd "$layers" && find . -type f ! -path '*/cache/*' ! -name sbom.json -print0 | sort -z | xargs -0 cat) |
    sha256sum | cut -c-16 >"$layers.build"
  mv "$layers.build" "$layers/3-holdfast/$home/host/build"
  # As in packaging/dist/launcher.
  local -A jars=([plugin]=/$home/lib/plugin.jar [watchdog]=/$home/lib/plugin.jar:/$home/lib/watchdog.jar
    [boot]=/$home/lib/plugin.jar:/$home/lib/boot.jar)
  local -A caches=([plugin]=-XX:AOTCache=/$home/cache/plugin.aot [boot]=-XX:AOTCache=/$home/cache/plugin.aot
    [watchdog]=-XX:SharedArchiveFile=/$home/cache/plugin.aot:/$home/cache/watchdog.jsa)
  for program in plugin watchdog boot; do
    # The image has no shell: the kernel runs java, and appends the launcher's path.
    {
      [[ -n $3 ]] || echo "${caches[$program]}"
      echo "-Djava.library.path=/$home/lib/native -cp ${jars[$program]} dev.holdfast.$program.Main --launcher"
    } >>"$layers/3-holdfast/$home/etc/$program.args"
    echo "#!/$home/runtime/bin/java @/$home/etc/$program.args" |
      install -m 755 /dev/stdin "$layers/3-holdfast/$home/bin/holdfast-$program"
  done
}

# Prints the directory of a Java 25 runtime for another architecture.
foreign_runtime() {
  local variable=JRE_${1^^}
  [[ -n ${!variable:-} || -d $CACHE/jre-$TEMURIN-$1 ]] || download_temurin jre "$1" "$CACHE/jre-$TEMURIN-$1"
  echo "${!variable:-$CACHE/jre-$TEMURIN-$1}"
}

# write_image BASE INSECURE tar|push TARGET ARCH...: a push prints the image's name with its digest.
write_image() { packaging_tool Main "$ROOT/target/image" "$VERSION" "$COMMIT" "${SOURCE:-unknown}" "$@"; }
