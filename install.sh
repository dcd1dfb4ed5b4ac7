#!/bin/sh
# Installs PREFIX/bin/lanekeeper, from source or from a release archive. Safe to rerun. It edits no shell start-up file.
set -eu

usage='usage: install.sh [--from ARCHIVE] [--prefix DIR]    (the default prefix is ~/.local)'

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 2
}

prefix=${HOME:+$HOME/.local}
unset archive
while [ $# -gt 0 ]; do
    case $1 in
        --prefix)
            [ $# -gt 1 ] || fail "--prefix needs a folder; $usage"
            prefix=$2
            shift
            ;;
        --prefix=*) prefix=${1#--prefix=} ;;
        --from)
            [ $# -gt 1 ] || fail "--from needs an archive; $usage"
            archive=$2
            shift
            ;;
        --from=*) archive=${1#--from=} ;;
        -h | --help)
            echo "$usage"
            exit 0
            ;;
        *) fail "unknown argument $1; $usage" ;;
    esac
    shift
done
case $prefix in
    '') fail 'there is no folder to install in; give --prefix DIR' ;;
    /*) ;;
    \~ | \~/*) prefix=$HOME${prefix#\~} ;;
    *) prefix=$PWD/$prefix ;;
esac

need_git() {
    command -v git >/dev/null || fail 'git is not on PATH; install it with your package manager, then run this again'
}

make_room() {
    if ! mkdir -p "$prefix/bin" || [ ! -w "$prefix/bin" ]; then
        fail "cannot write to $prefix/bin; give another --prefix"
    fi
    staged=$prefix/bin/.lanekeeper.$$
    trap 'rm -f "$staged"' EXIT
}

build() {
    command -v cargo >/dev/null || fail 'cargo is not on PATH; install Rust with rustup, or give a release archive to --from'
    need_git
    command -v "${CC:-cc}" >/dev/null || fail 'there is no C compiler on PATH; install gcc or clang, then run this again'
    builder=$(dirname -- "$0")/release/build
    [ -f "$builder" ] || fail "there is no source beside this script; $usage"
    make_room
    host=$(cargo -vV | sed -n 's/^host: //p')
    case $host in
        '') fail 'cargo does not run; check your Rust installation with "cargo -vV"' ;;
        *-linux-gnu*)
            [ -f "$("${CC:-cc}" -print-file-name=libc.a)" ] ||
                fail 'the static C library is missing; install it (glibc-static on Fedora, libc6-dev on Debian)'
            ;;
    esac
    binary=$(sh "$builder" "$host")
    cp "$binary" "$staged"
}

unpack() {
    [ -f "$archive" ] || fail "there is no file $archive; give --from the path of a release's .tar.gz"
    need_git
    if [ -f "$archive.sha256" ]; then
        sum=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$archive")
        grep -qi "${sum%% *}" -- "$archive.sha256" || fail "$archive does not match $archive.sha256; fetch both again"
    else
        echo "There is no $archive.sha256, so the archive was not checked." >&2
    fi
    member=$(tar -tzf - <"$archive" 2>/dev/null | grep -E '^(\./)?([^/-][^/]*/)?lanekeeper$' | head -n 1)
    [ -n "$member" ] || fail "$archive is no whole release archive of lanekeeper; fetch it again"
    make_room
    tar -xzOf - "$member" <"$archive" >"$staged" || fail "cannot unpack $archive into $prefix/bin; it is damaged, or the disk is full"
}

if [ "${archive+given}" ]; then unpack; else build; fi
chmod 755 "$staged"
"$staged" --version >/dev/null 2>&1 || fail "that lanekeeper does not run on $(uname -sm); take the archive for this machine"
# By rename, so that shims in running sessions never meet half a file.
mv -f "$staged" "$prefix/bin/lanekeeper"

completions() {
    mkdir -p "$prefix/share/$2" && "$prefix/bin/lanekeeper" completions "$1" >"$prefix/share/$2/$3"
}
{
    completions bash bash-completion/completions lanekeeper &&
        completions zsh zsh/site-functions _lanekeeper &&
        completions fish fish/vendor_completions.d lanekeeper.fish &&
        "$prefix/bin/lanekeeper" man "$prefix/share/man/man1"
} || echo "Completions and manual pages could not be written to $prefix/share." >&2

echo "Installed $prefix/bin/lanekeeper" >&2
case :$PATH: in
    *":$prefix/bin:"*) ;;
    *) printf 'It is not on your PATH. To add it:\n  export PATH="%s/bin:%s"\n' "$prefix" "\$PATH" >&2 ;;
esac
