# shellcheck shell=bash
# What scripts/run, scripts/test and .ci/run share. All output goes to stderr, which leaves stdout to carom.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Lets the wheel's build, in a clone under the checkout, reuse the objects of the main one.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1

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

# configure_unity FOLDER [CMAKE_OPTION...]. With Clang, and one translation unit a folder, so that the standard headers
# are read a dozen times and not a hundred.
configure_unity() {
    CXX=clang++-16 configure "$1" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCAROM_CUDA=OFF "${@:2}"
}

# configure_clang FOLDER [CMAKE_OPTION...]. The command alone, through ccache, so that two such folders share objects.
configure_clang() {
    CMAKE_CXX_COMPILER_LAUNCHER=ccache configure_unity "$1" -DCAROM_GRAPHICS=OFF -DCAROM_WERROR=ON "${@:2}"
}

# configure_sanitized FOLDER [COMPILER_FLAG...]
configure_sanitized() {
    configure_unity "$1" -DCAROM_TESTS=ON -DCAROM_APP=OFF -DCAROM_WERROR=ON -DCMAKE_BUILD_TYPE=Sanitize \
        -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all ${*:2}"
}
