# shellcheck shell=bash
# What the throw-away node needs. Source tools.sh first.

# The node runs under unprivileged IDs, so its programs must be where everyone can read them.
LAB_TOOLS=${LAB_TOOLS:-/var/cache/holdfast}
HELM_VERSION=4.2.0
ACTIONLINT_VERSION=1.7.12
export LAB_TOOLS

# Prints why the node cannot run here, or nothing.
lab_obstacle() {
  if [[ $(uname) != Linux ]]; then
    echo "it is built from Linux namespaces, and this is $(uname)"
  elif ((EUID != 0)); then
    echo "it needs root to map its user IDs; try again with sudo"
  elif ! unshare --user true 2>/dev/null; then
    echo "this kernel or container does not allow user namespaces"
  fi
}

check_lab_can_run() {
  local obstacle
  obstacle=$(lab_obstacle)
  [[ -z $obstacle ]] || die "the throw-away node cannot run here: $obstacle. Unit tests run with scripts/test quick."
}

need_lab() {
  check_lab_can_run
  umask 022
  need_packages runc:runc etcd:etcd-server ip:iproute2 openssl:openssl \
    /usr/share/doc/busybox-static:busybox-static /usr/lib/cni/bridge:containernetworking-plugins
  need_containerd
}

# Sets CONTAINERD_BIN to a directory with containerd 1.7 or later, which has NRI and CDI. Debian 12 has
# 1.6, so there the package of Debian 13 is unpacked, and not installed. LAB_CONTAINERD=2 takes Debian 14's.
need_containerd() {
  local release=13 suite=trixie folder mirror apt
  [[ ${LAB_CONTAINERD:-} != 2 ]] || release=14 suite=forky
  folder=$LAB_TOOLS/containerd-debian$release
  export CONTAINERD_BIN=$folder/usr/bin
  [[ ! -x $CONTAINERD_BIN/containerd ]] || return 0
  if ((release == 13)) && ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
    need_packages containerd:containerd
    CONTAINERD_BIN=$(dirname "$(command -v containerd)")
    return
  fi
  say "Unpacking Debian $release's containerd into $folder"
  apt-get update -qq >&2
  mirror=$(apt-get indextargets --format "\$(REPO_URI)" 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || die "containerd comes from a Debian mirror, and apt has none"
  rm -rf "$folder.part" && mkdir -p "$folder.part/lists/partial"
  echo "deb $mirror $suite main" >"$folder.part/sources.list"
  apt=(apt-get -qq -o APT::Sandbox::User=root -o Dir::Etc::sourceparts=- -o "Dir::Cache=$folder.part"
    -o "Dir::Etc::sourcelist=$folder.part/sources.list" -o "Dir::State::lists=$folder.part/lists")
  (cd "$folder.part" && "${apt[@]}" update && "${apt[@]}" download "containerd/$suite" && dpkg-deb -x ./*.deb root) >&2 ||
    die "could not get containerd from Debian $release"
  mv "$folder.part/root" "$folder"
  rm -rf "$folder.part"
}

# Prints the newest official release of each of the three newest minors.
newest_kubernetes() {
  local releases=https://dl.k8s.io/release newest minor
  newest=$(curl -fsSL --max-time 30 $releases/stable.txt) || return
  newest=$(cut -d. -f2 <<<"$newest")
  for minor in $((newest - 2)) $((newest - 1)) "$newest"; do
    curl -fsSL --max-time 30 "$releases/stable-1.$minor.txt" | sed 's/^v//' | xargs || return
  done
}

# from_conda FOLDER PACKAGE...
from_conda() {
  command -v micromamba >/dev/null || return 1
  say "Installing from conda-forge into $1: ${*:2}"
  micromamba create -q -y -p "$1" --override-channels -c conda-forge "${@:2}" >&2 || { rm -rf "$1"; return 1; }
}

# Leaves the programs in $LAB_TOOLS/kubernetes-VERSION/bin. K8S_BIN stands in for the version that it has.
need_kubernetes() {
  local folder=$LAB_TOOLS/kubernetes-$1 name url
  if [[ -n ${K8S_BIN:-} ]]; then
    [[ -x $K8S_BIN/kubelet ]] || die "K8S_BIN is $K8S_BIN, which has no kubelet"
    [[ $("$K8S_BIN/kubelet" --version) != *" v${1%.*}."* ]] || return 0
  fi
  [[ ! -x $folder/bin/kubelet ]] || return 0
  from_conda "$folder" "kubernetes-server=$1" "kubernetes-client=$1" && return 0
  say "Downloading the official Kubernetes $1 into $folder"
  need_packages curl:curl
  # The kubelet comes last, because it marks the directory as complete.
  for name in kubectl kube-apiserver kube-controller-manager kube-scheduler kubelet; do
    url=https://dl.k8s.io/release/v$1/bin/linux/$(machine_arch)/$name
    download "$url" "$folder/bin/$name" "$(curl -fsSL "$url.sha256")"
    chmod 755 "$folder/bin/$name"
  done
}

# Sets HELM. The version is pinned, because the manifests in deploy/ are its output.
need_helm() {
  local folder=$LAB_TOOLS/helm-$HELM_VERSION url
  ((EUID == 0)) || folder=$CACHE/helm-$HELM_VERSION
  export HELM=$folder/bin/helm
  [[ ! -x $HELM ]] || return 0
  from_conda "$folder" "kubernetes-helm=$HELM_VERSION" && return 0
  say "Downloading the official Helm $HELM_VERSION into $folder"
  need_packages curl:curl
  url=https://get.helm.sh/helm-v$HELM_VERSION-$(uname | tr '[:upper:]' '[:lower:]')-$(machine_arch).tar.gz
  download "$url" "$folder/helm.tar.gz" "$(curl -fsSL "$url.sha256sum" | cut -d' ' -f1)"
  unpack "$folder/helm.tar.gz" "$folder/bin"
}

# Sets RELEASE to a checkout of this commit in which its image has been built.
need_release() {
  local commit
  commit=$(git -C "$ROOT" rev-parse --quiet --verify "$1^{commit}") || die "this repository has no commit $1"
  export RELEASE=$CACHE/release-$commit
  [[ ! -f $RELEASE/target/holdfast-image.tar ]] || return 0
  say "Building $1 in $RELEASE"
  mkdir -p "$RELEASE"
  git -C "$ROOT" archive "$commit" | tar -x -C "$RELEASE"
  "$RELEASE/scripts/build"
}

need_actionlint() {
  local folder=$CACHE/actionlint-$ACTIONLINT_VERSION file url
  export ACTIONLINT=$folder/bin/actionlint
  [[ ! -x $ACTIONLINT ]] || return 0
  from_conda "$folder" "actionlint=$ACTIONLINT_VERSION" && return 0
  say "Downloading the official actionlint $ACTIONLINT_VERSION into $folder"
  need_packages curl:curl
  url=https://github.com/rhysd/actionlint/releases/download/v$ACTIONLINT_VERSION
  file=actionlint_${ACTIONLINT_VERSION}_$(uname | tr '[:upper:]' '[:lower:]')_$(machine_arch).tar.gz
  download "$url/$file" "$folder/bin/$file" \
    "$(curl -fsSL "$url/actionlint_${ACTIONLINT_VERSION}_checksums.txt" | sed -n "s/ *$file$//p")"
  tar -C "$folder/bin" -xzf "$folder/bin/$file" actionlint
}
