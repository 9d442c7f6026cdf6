# shellcheck shell=bash
# What the shell scripts share: messages, packaging, and installing from apt. Source it from the root of the checkout.

# shellcheck disable=SC2034  # The scripts use it.
target=${CARGO_TARGET_DIR:-target}

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Prints the calling script's opening comment and exits: with 0 if the argument asks for help, else with 2.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"
    [[ $1 == --help || $1 == -h ]] || exit 2
    exit 0
}

crate_version() { sed -n '0,/^version = /s/^version = "\(.*\)"/\1/p' Cargo.toml; }

# Writes standard input to a file, and makes its folder.
put() { install -D -m 644 /dev/stdin "$1"; }

is_installed() {
    # There is a line for each architecture that dpkg knows the package in.
    grep -qx installed <<<"$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null)"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "there is no sudo here; run this as root, then try again: $*"
    fi
}

# Installs those of the named packages that are missing. With none missing, it needs no root and no network.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        say "No apt here, so nothing is installed. Your system needs its equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
    # One broken third-party source fails the update, and need not stop the install.
    as_root "${apt[@]}" update || say "Some package lists could not be updated; going on with the others"
    as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

install_build_packages() {
    command -v cargo >/dev/null || fail "cargo is not on PATH; install Rust first (https://rustup.rs)"
    install_missing gcc libc6-dev pkg-config clang libclang-dev ocl-icd-opencl-dev \
        libavcodec-dev libavformat-dev libavutil-dev libswscale-dev libswresample-dev libavfilter-dev \
        libjpeg-dev libtiff-dev libwebp-dev libjxl-dev liblcms2-dev fonts-dejavu-core
}
