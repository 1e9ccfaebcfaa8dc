# shellcheck shell=bash
# What scripts/run, scripts/test and .ci/run share. All output goes to stderr, which leaves stdout to carom.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs the packages of these groups in packages.txt that are not there yet.
install_missing() {
    local group names name missing=() as_root=()
    while read -r group names; do
        [[ " $* " == *" $group "* ]] || continue
        for name in $names; do
            [[ $(dpkg-query -W -f '${db:Status-Status} ' "$name" 2>/dev/null) =~ (^| )installed ]] || missing+=("$name")
        done
    done <"$root/scripts/packages.txt"
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here. If the build fails, install the equivalents of scripts/packages.txt." >&2
        return 0
    fi
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -q >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -q -y --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps its generator and its other options.
configure() {
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake --log-level=WARNING -S "$root" -B "$root/$1" "${@:2}" >&2
}

# build FOLDER [CMAKE_OPTION...]
build() {
    cmake --build "$root/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}" >&2
}
