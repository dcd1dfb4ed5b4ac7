#!/bin/sh
# Builds lanekeeper and installs it as PREFIX/bin/lanekeeper. Safe to rerun. It edits no shell start-up file.
set -eu

usage='usage: install.sh [--prefix DIR]    (the default is ~/.local)'

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 2
}

prefix=${HOME:+$HOME/.local}
while [ $# -gt 0 ]; do
    case $1 in
        --prefix)
            [ $# -gt 1 ] || fail "--prefix needs a folder; $usage"
            prefix=$2
            shift
            ;;
        --prefix=*) prefix=${1#--prefix=} ;;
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

command -v cargo >/dev/null || fail 'cargo is not on PATH; install Rust with rustup, then run this again'
command -v git >/dev/null || fail 'git is not on PATH; install it with your package manager, then run this again'
command -v "${CC:-cc}" >/dev/null || fail 'there is no C compiler on PATH; install gcc or clang, then run this again'
if ! mkdir -p "$prefix/bin" || [ ! -w "$prefix/bin" ]; then
    fail "cannot write to $prefix/bin; give another --prefix"
fi

cd -- "$(dirname -- "$0")"
host=$(cargo -vV | sed -n 's/^host: //p')
[ -n "$host" ] || fail 'cargo does not run; check your Rust installation with "cargo -vV"'
case $host in
    *-linux-*)
        # A shim starts in front of every command, and the dynamic loader would double its cost.
        [ "${host%musl}" != "$host" ] || [ -f "$("${CC:-cc}" -print-file-name=libc.a)" ] ||
            fail 'the static C library is missing; install it (glibc-static on Fedora, libc6-dev on Debian)'
        RUSTFLAGS="${RUSTFLAGS:+$RUSTFLAGS }-C target-feature=+crt-static -C relocation-model=static"
        export RUSTFLAGS
        ;;
esac
# The attribution index needs none of SQLite's search or geometry modules.
export LIBSQLITE3_FLAGS='-USQLITE_ENABLE_FTS3 -USQLITE_ENABLE_FTS5 -USQLITE_ENABLE_RTREE -USQLITE_ENABLE_DBSTAT_VTAB -USQLITE_ENABLE_LOAD_EXTENSION -DSQLITE_OMIT_LOAD_EXTENSION'
target=${CARGO_TARGET_DIR:-target}
# Naming the target keeps those flags away from build scripts and macros.
cargo build --release --locked --target "$host" --target-dir "$target"

# By rename, so that shims in running sessions never meet half a file.
staged=$prefix/bin/.lanekeeper.$$
trap 'rm -f "$staged"' EXIT
cp "$target/$host/release/lanekeeper" "$staged"
chmod 755 "$staged"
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
