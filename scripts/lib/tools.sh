# shellcheck shell=bash
# Finds or fetches the build tools. Each function says what it will fetch before it does.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
VERSION=$(sed -n 's|.*<revision>\(.*\)</revision>.*|\1|p' "$ROOT/pom.xml")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/holdfast
export VERSION

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

# Prints the comment at the top of the calling script, and exits with the given status.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; exit "$1"; }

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

# unpack ARCHIVE FOLDER: a half-unpacked folder never gets the final name.
unpack() {
  rm -rf "$2.part" && mkdir -p "$2.part"
  tar -xzf "$1" -C "$2.part" --strip-components 1
  mv "$2.part" "$2"
  rm "$1"
}

# download_temurin jdk|jre ARCH FOLDER
download_temurin() {
  local arch=${2/amd64/x64} url
  say "Downloading the Temurin 25 ${1^^} for $2 into $3"
  need_packages curl:curl
  url=$(curl -fsS -o /dev/null -w '%{redirect_url}' \
    "https://api.adoptium.net/v3/binary/latest/25/ga/linux/${arch/arm64/aarch64}/$1/hotspot/normal/eclipse") ||
    die "could not reach Adoptium; unpack a Java 25 ${1^^} for $2 into $3"
  download "$url" "$3.tar.gz" "$(curl -fsSL "$url.sha256.txt" | cut -d' ' -f1)"
  unpack "$3.tar.gz" "$3"
}

need_jdk() {
  local home on_path=
  ! command -v javac >/dev/null || on_path=$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")
  for home in "${JAVA_HOME:-}" "$on_path" /usr/lib/jvm/* "$CACHE/jdk"; do
    if [[ -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="25' "$home/release"; then
      export JAVA_HOME=$home
      return
    fi
  done
  [[ $(uname) == Linux ]] || die "install JDK 25 and set JAVA_HOME to it"
  download_temurin jdk "$(machine_arch)" "$CACHE/jdk"
  export JAVA_HOME=$CACHE/jdk
}

need_maven() {
  local properties=$ROOT/.mvn/wrapper/maven-wrapper.properties url sum name
  url=$(sed -n 's/^distributionUrl=//p' "$properties")
  sum=$(sed -n 's/^distributionSha256Sum=//p' "$properties")
  name=$(basename "$url" -bin.tar.gz)
  MAVEN_HOME=$CACHE/$name
  [[ ! -d $MAVEN_HOME ]] || return 0
  say "Downloading $name into $CACHE"
  mkdir -p "$CACHE"
  # An installed Maven knows the user's mirrors, so it is asked first.
  if command -v mvn >/dev/null && (cd "$CACHE" && mvn -B -q dependency:copy -DoutputDirectory=. \
    "-Dartifact=org.apache.maven:apache-maven:${name##*-}:tar.gz:bin" >&2); then
    check_sum "$MAVEN_HOME-bin.tar.gz" "$sum"
  else
    download "$url" "$MAVEN_HOME-bin.tar.gz" "$sum"
  fi
  unpack "$MAVEN_HOME-bin.tar.gz" "$MAVEN_HOME"
}
