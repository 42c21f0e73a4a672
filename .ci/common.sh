# Sourced by run and slow, from the workspace root.

shared=$PWD/../shared
# What the checks install, and what they write.
tools=${SINEW_CI_TOOLS:-$PWD/target/ci}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

step() {
    printf '\n== %s (%d s in)\n' "$*" "$SECONDS"
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Installs those of the Debian packages that are missing.
need_packages() {
    local missing=() package as_root=()
    for package in "$@"; do
        dpkg -s "$package" >/dev/null 2>&1 || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs Python packages into an environment of our own, and puts its programs on the path.
need_python() {
    [[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
    PATH=$tools/python/bin:$PATH
}

# Prints one value of the JSON object on standard input.
field() {
    python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"
}
