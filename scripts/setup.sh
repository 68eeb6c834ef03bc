# shellcheck shell=bash
# Installs what the other scripts need, and skips what is there. Sourced from the top of the checkout.

export WIREUP_MPI_DIR=${WIREUP_MPI_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/wireup/mpi}

debian_packages() {
    local missing=() package as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "$0: this needs Debian's ${missing[*]}, and there is no apt-get to install from" >&2
        exit 1
    fi
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}

# installed_jdk RELEASE: prints the folder of a whole JDK of that release, which may be a pattern, or fails.
installed_jdk() {
    local home javac
    javac=$(realpath -q "$(command -v javac)") || true
    for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/* "$WIREUP_MPI_DIR/jdk$1/lib/jvm"; do
        [[ -x $home/bin/javac && -x $home/bin/jlink ]] || continue
        grep -Eqs "^JAVA_VERSION=\"($1)[.\"]" "$home/release" || continue
        [[ $home != "$WIREUP_MPI_DIR"/* || -e $home/../../.complete ]] || continue
        realpath "$home"
        return
    done
    return 1
}

# jdk RELEASE: the same, but installs it from conda-forge or else from Debian if it must.
jdk() {
    local package=openjdk-$1-jdk-headless
    installed_jdk "$1" && return
    (conda_environment "jdk$1" "openjdk=$1") || ! apt-cache show "$package" &>/dev/null || debian_packages "$package"
    installed_jdk "$1"
}

# One that is new enough, or else Debian's default one.
any_jdk() {
    local releases='1[7-9]|[2-9][0-9]'
    installed_jdk "$releases" || { debian_packages default-jdk-headless && installed_jdk "$releases"; }
}

# Sets JAVA_HOME to the JDK whose runtime starts soonest, unless WIREUP_BUILD_JDK names one.
compilers() {
    local packages=() trusted=/etc/ssl/certs/java/cacerts
    echo '#include <stdio.h>' | cc -E - &>/dev/null || packages+=(gcc libc6-dev)
    command -v mvn >/dev/null || packages+=(maven)
    debian_packages "${packages[@]}"
    JAVA_HOME=${WIREUP_BUILD_JDK:-$(jdk 25 || any_jdk)} || true
    if [ ! -x "$JAVA_HOME/bin/jlink" ]; then
        echo "$0: found no JDK 17 or newer${JAVA_HOME:+ in $JAVA_HOME}; WIREUP_BUILD_JDK can name one's folder" >&2
        exit 1
    fi
    export JAVA_HOME PATH=$JAVA_HOME/bin:$PATH
    # A JDK from elsewhere does not know the certificates that this machine trusts, such as a proxy's.
    [ ! -e $trusted ] || export MAVEN_OPTS="-Djavax.net.ssl.trustStore=$trusted ${MAVEN_OPTS:-}"
}

build_tools() {
    compilers
    debian_packages mpich libmpich-dev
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
