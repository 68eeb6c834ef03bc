# shellcheck shell=bash
# Installs what the other scripts need, and skips what is there. Sourced from the top of the checkout.

export WIREUP_MPI_DIR=${WIREUP_MPI_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/wireup/mpi}

debian_packages() {
    local missing=() package as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}

build_tools() {
    local packages=(gcc libc6-dev mpich libmpich-dev)
    command -v javac >/dev/null || packages+=(default-jdk-headless)
    command -v mvn >/dev/null || packages+=(maven)
    debian_packages "${packages[@]}"
}

# conda_environment NAME PACKAGE...; fails if it is neither there nor installable.
conda_environment() {
    local prefix=$WIREUP_MPI_DIR/$1
    shift
    [ "$(cat "$prefix/.complete" 2>/dev/null)" != "$*" ] || return 0
    command -v micromamba >/dev/null || return 1
    echo "Installing $* from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null || exit
    echo "$*" >"$prefix/.complete"
}

mpich5() {
    conda_environment mpich5 mpich=5 mpi4py python=3.12
}

open_mpi() {
    debian_packages openmpi-bin libopenmpi-dev libpmix-dev libpmix-bin
    conda_environment ompi5 openmpi=5 mpi4py python=3.12
}

slurm() {
    debian_packages slurmctld slurmd slurm-client slurm-wlm-basic-plugins libslurm-dev munge iproute2
}
