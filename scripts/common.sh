# Helpers that the scripts share. Source it; it moves to the root of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/cl-safe
# The Rust that compiles for other systems, and the targets that it has a standard library for.
CROSS=1.94
TARGETS=(x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-unknown-linux-gnu)

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# install WHAT DEBIAN_PACKAGE...
install() {
    local what=$1 as_root=()
    shift
    have apt-get || fail "please install $what (on Debian: $*), then run this again"
    if [ "$(id -u)" != 0 ]; then
        have sudo || fail "please install $what as root: apt-get install $*"
        as_root=(sudo)
    fi
    say "installing $what: $*"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need COMMAND DEBIAN_PACKAGE...
need() { have "$1" || install "$@"; }

has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep "$1" >/dev/null; }

# conda_driver NAME PACKAGE: prints the prefix of a conda-forge driver, installed at first use.
conda_driver() {
    local prefix=$CACHE/drivers/$1
    if ! compgen -G "$prefix/etc/OpenCL/vendors/*.icd" >/dev/null; then
        have micromamba || fail "please install micromamba, which fetches $2"
        say "installing $2 in $prefix"
        micromamba create --quiet --yes -p "$prefix" -c conda-forge "$2" >&2 || fail "could not install $2"
    fi
    echo "$prefix"
}

# toolchain VERSION PACKAGE...: installs conda-forge's Rust in $CACHE/rust-VERSION.
toolchain() {
    local folder=$CACHE/rust-$1 packages=(rust "rust-std-$(rustc --print host-tuple)" "${@:2}")
    packages=("${packages[@]/%/=$1}")
    [ "$(cat "$folder/installed" 2>/dev/null)" != "${packages[*]}" ] || return 0
    have micromamba || fail "please install micromamba, which fetches ${packages[*]}"
    say "installing ${packages[*]} in $folder"
    rm -rf "$folder"
    # Without its dependencies, which are a C toolchain: the system's links the build scripts.
    micromamba create --quiet --yes --no-deps -p "$folder" -c conda-forge "${packages[@]}" >&2
    echo "${packages[*]}" >"$folder/installed"
}

cross_toolchain() { toolchain $CROSS rust-src "${TARGETS[@]/#/rust-std-}"; }
