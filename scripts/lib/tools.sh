# shellcheck shell=bash
# Finds or fetches the build tools. Each function says what it will fetch before it does.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
VERSION=$(sed -n 's|.*<revision>\(.*\)</revision>.*|\1|p' "$ROOT/pom.xml")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/holdfast
TEMURIN=25.0.5+8
export VERSION

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

# Prints the comment at the top of the calling script, and exits with the given status.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; exit "$1"; }

# check_arguments REGEX ARGUMENT...: a mistake must show before the minutes that a build takes.
check_arguments() {
  [[ ${2:-} != --help && ${2:-} != -h ]] || usage 0
  [[ ${*:2} =~ ^($1)$ ]] || misuse "cannot use the arguments '${*:2}'"
}

misuse() {
  printf 'error: %s\n\n' "$*" >&2
  usage 2 >&2
}

# The machine's architecture as Kubernetes and image registries spell it.
machine_arch() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64 | arm64) echo arm64 ;;
    *) die "Holdfast builds on amd64 and arm64, not on $(uname -m)" ;;
  esac
}

# need_packages COMMAND_OR_FILE:DEBIAN_PACKAGE...
need_packages() {
  local pair missing=()
  for pair; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${pair%:*}" >/dev/null || [[ -e ${pair%:*} ]] || missing+=("${pair#*:}")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    die "install these packages (Debian's names), then try again: ${missing[*]}"
  fi
  say "Installing with apt-get: ${missing[*]}"
  # Runlevel 1 keeps the packages from starting their services on this machine.
  apt-get update -qq >&2
  RUNLEVEL=1 SYSTEMD_OFFLINE=1 DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# check_sum FILE SHA256
check_sum() {
  local found
  found=$(if command -v sha256sum >/dev/null; then sha256sum <"$1"; else shasum -a 256 <"$1"; fi)
  [[ ${found%% *} == "$2" ]] || { rm -f "$1"; die "$1 has SHA-256 ${found%% *}, not $2"; }
}

# download URL FILE SHA256
download() {
  need_packages curl:curl
  mkdir -p "$(dirname "$2")"
  curl -fsSL --retry 3 -o "$2" "$1" || die "could not download $1"
  check_sum "$2" "$3"
}

# unpack ARCHIVE FOLDER: a half-unpacked directory never gets the final name.
unpack() {
  rm -rf "$2.part" && mkdir -p "$2.part"
  tar -xzf "$1" -C "$2.part" --strip-components 1
  mv "$2.part" "$2"
  rm "$1"
}

# download_temurin jdk|jre ARCH FOLDER
download_temurin() {
  local arch=${2/amd64/x64} sum
  case $1-$2 in
    jdk-amd64) sum=68982529869257d0ee6b824ec5aa270ff8b118bb438670da0b97ebdab178d7fb ;;
    jdk-arm64) sum=bb5b2ded252f21c6090cf780b0a408ad0d83bbb557e702955643557f13231880 ;;
    jre-amd64) sum=6fac98f0c8202efc3135a9e9e42aa61963ec42d1c5cbb40caf231e7b14a24ef6 ;;
    jre-arm64) sum=963931723891302ebb2687178532c3d793d71e2577cd058061c7efb396140a86 ;;
  esac
  say "Downloading the Temurin $TEMURIN ${1^^} for $2 into $3"
  download "https://github.com/adoptium/temurin25-binaries/releases/download/jdk-${TEMURIN/+/%2B}/OpenJDK25U-$1_${arch/arm64/aarch64}_linux_hotspot_${TEMURIN/+/_}.tar.gz" \
    "$3.tar.gz" "$sum"
  unpack "$3.tar.gz" "$3"
}

need_jdk() {
  local home on_path=
  ! command -v javac >/dev/null || on_path=$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")
  for home in "${JAVA_HOME:-}" "$on_path" /usr/lib/jvm/* "$CACHE/jdk-$TEMURIN"; do
    if [[ -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="25' "$home/release"; then
      export JAVA_HOME=$home
      return
    fi
  done
  [[ $(uname) == Linux ]] || die "install JDK 25 and set JAVA_HOME to it"
  download_temurin jdk "$(machine_arch)" "$CACHE/jdk-$TEMURIN"
  export JAVA_HOME=$CACHE/jdk-$TEMURIN
}

# The wrapper downloads Maven from Apache, which a machine with only a Maven mirror cannot reach.
# An installed Maven knows the mirror, so it fetches the same file into the wrapper's cache.
need_maven() {
  local properties=$ROOT/.mvn/wrapper/maven-wrapper.properties url name dists i code hash=0
  url=$(sed -n 's/^distributionUrl=//p' "$properties")
  name=$(basename "$url" -bin.zip)
  dists=${MAVEN_USER_HOME:-$HOME/.m2}/wrapper/dists/$name
  # The wrapper names its directory by the URL's hash, as Java computes it.
  for ((i = 0; i < ${#url}; i++)); do
    printf -v code %d "'${url:i:1}"
    hash=$(((hash * 31 + code) & 0xffffffff))
  done
  printf -v hash %x "$hash"
  [[ ! -d $dists/$hash ]] || return 0
  need_packages unzip:unzip
  command -v mvn >/dev/null || return 0
  say "Downloading $name into $dists"
  mkdir -p "$dists"
  (cd "$dists" && mvn -B -q dependency:copy -DoutputDirectory=. \
    "-Dartifact=org.apache.maven:apache-maven:${name##*-}:zip:bin" >&2) || return 0
  check_sum "$dists/$name-bin.zip" "$(sed -n 's/^distributionSha256Sum=//p' "$properties")"
  (cd "$dists" && unzip -qo "$name-bin.zip" && mv "$name" "$hash" && rm "$name-bin.zip")
}

maven() {
  need_jdk
  need_maven
  "$ROOT/mvnw" -B --no-transfer-progress -f "$ROOT/pom.xml" "$@"
}

# run_main MODULE CLASS ARGUMENT...: replaces this shell with a main class of a module that is built.
run_main() {
  exec "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    -XX:+UseSerialGC "-XX:TieredStopAtLevel=${JIT_LEVEL:-1}" "-Dholdfast.root=$ROOT" \
    -cp "$ROOT/$1/target/classes:$(<"$ROOT/$1/target/classpath")" "dev.holdfast.${1##*/}.$2" "${@:3}"
}
