# What `platforms` and `sanitize` share. Sourcing it moves to the crate's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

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

# Runs the suite for the target $1, with any further arguments for cargo.
#
# It leaves out heavy tests and those that run the compiler.
# SINEW_TESTS="limits flow" picks test binaries by name.
run_suite() {
    local target=$1 name names=${SINEW_TESTS:-} binaries=()
    shift
    if [[ -z $names ]]; then
        binaries=(--lib)
        names=$(find tests -maxdepth 2 \( -path 'tests/*/main.rs' -o -regex 'tests/[^/]*\.rs' \) |
            cut -d/ -f2 | sed 's/\.rs$//' | grep -vx compile_fail | sort)
    fi
    for name in $names; do binaries+=(--test "$name"); done
    cargo test --locked --no-fail-fast --target "$target" "$@" "${binaries[@]}" -- -q --skip heavy
}
