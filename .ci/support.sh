# What the scripts here share. Sourcing it moves to the crate's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Where programs that the machine lacks are installed.
tools=$PWD/target/tools

# Goes before a runner. A fault in the stack code can hang a test binary.
deadline="timeout --verbose ${SINEW_DEADLINE:-600}"

# Installs the Debian packages that are missing.
need_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}"
}

# Other targets' standard libraries are built from source, so that the checks
# work with a toolchain to which no target can be added.
need_std_source() {
    local library=lib/rustlib/src/rust/library version source
    [[ -d $(rustc --print sysroot)/$library ]] && return
    command -v micromamba >/dev/null || { rustup component add rust-src; return; }
    version=$(rustc --version | cut -d' ' -f2)
    source=$tools/rust-src-$version
    [[ -d $source/$library ]] ||
        micromamba create -qy -p "$source" -c conda-forge --no-deps "rust-src=$version"
    export __CARGO_TESTS_ONLY_SRC_ROOT=$source/$library
}

# Runs the suite for the target $1, with any further arguments for cargo.
#
# It leaves out heavy tests and those that run the compiler.
# SINEW_TESTS="limits flow" picks test binaries by name.
run_suite() {
    local target=$1 name names=${SINEW_TESTS:-} binaries=()
    shift
    if [[ -z $names ]]; then
        binaries=(--lib)
        names="allocations events flow headless hostile inspection interop limits model runtime states"
    fi
    for name in $names; do binaries+=(--test "$name"); done
    cargo test --locked --no-fail-fast -p sinew -p sinew-interop-tests -p arena \
        --target "$target" "$@" "${binaries[@]}" -- -q --skip heavy
}
