# What the scripts here share. Sourcing it moves to the crate's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Where programs that the machine lacks are installed.
tools=$PWD/target/tools

# Goes before a runner. A fault in the stack code can hang a test binary.
deadline="timeout --verbose ${SINEW_DEADLINE:-1200}"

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

# Puts the program $1 on the path, from the conda-forge package $2.
install_program() {
    command -v micromamba >/dev/null ||
        { echo "install $2, or micromamba so that this script can" >&2 && return 1; }
    [[ -x $tools/$1/bin/$1 ]] || micromamba create -qy -p "$tools/$1" -c conda-forge "$2"
    PATH=$tools/$1/bin:$PATH
}

need_program() {
    command -v "$1" >/dev/null || install_program "$@"
}

web=wasm32-unknown-unknown

# Older releases of node lack the newer encoding of exceptions.
need_node() {
    node -e 'process.exitCode = +(parseInt(process.versions.node) < 24)' 2>/dev/null ||
        install_program node 'nodejs>=24'
}

# Puts this checkout's `sinew-web` on the path, with what it needs.
need_web_build() {
    need_std_source
    need_node
    cargo build --quiet --locked --release --features web-tool --bin sinew-web --target-dir target
    PATH=$PWD/target/release:$PATH
}

# The program must be of the same release as the crate.
need_wasm_bindgen() {
    local version
    version=$(cargo pkgid wasm-bindgen | cut -d@ -f2)
    PATH=$tools/wasm-bindgen/bin:$PATH
    [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $version" ]] ||
        cargo install --quiet --root "$tools/wasm-bindgen" "wasm-bindgen-cli@$version" --bin wasm-bindgen \
            --config=profile.release.{opt-level=1,lto=false,codegen-units=16}
}

# Runs `cargo test` on wasm, under node.
web_test() {
    RUSTC_WRAPPER=$PWD/tests/web/harness/rustc \
        CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="node $PWD/tests/web/harness/run.mjs" \
        sinew-web cargo test --locked --no-fail-fast --target "$web" --target-dir target/web \
        --features web-harness/runner "$@"
}

suite_names="allocations events flow headless hostile inspection interop limits model runtime saves states"

# Runs the suite for the target $1, with any further arguments for cargo.
#
# It leaves out heavy tests and those that run the compiler.
# SINEW_TESTS="limits flow" picks test binaries by name.
run_suite() {
    local target=$1 name names=${SINEW_TESTS:-} binaries=()
    shift
    if [[ -z $names ]]; then
        binaries=(--lib)
        names=$suite_names
    fi
    for name in $names; do binaries+=(--test "$name"); done
    cargo test --locked --no-fail-fast -p sinew -p sinew-interop-tests -p sinew-save-tests -p arena \
        --target "$target" "$@" "${binaries[@]}" -- -q --skip heavy
}
