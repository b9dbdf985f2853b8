#!/bin/sh
# Installs Curvewright with its menu entry, its icon and its file type.
#   ./install.sh [PREFIX]               PREFIX is ~/.local, or /usr/local for root
#   ./install.sh --uninstall [PREFIX]   leaves your settings, saved models and projects alone
set -eu
here=$(cd "$(dirname "$0")" && pwd -P)
action=install
case "${1:-}" in
--uninstall) action=uninstall && shift ;;
-*) sed -n '2,4s/^# //p' "$0" && exit 2 ;;
esac
given=${1:-}
if [ -n "$given" ]; then
    prefix=$(realpath -m -- "$1") share=$prefix/share
elif [ "$(id -u)" = 0 ]; then
    prefix=/usr/local share=/usr/local/share
else
    prefix=$(realpath -m -- "$HOME/.local") share=${XDG_DATA_HOME:-$HOME/.local/share}
fi
target=$prefix/lib/curvewright
link=$prefix/bin/curvewright

fail() {
    echo "$1" >&2
    exit 1
}

is_ours() { [ "$(readlink "$link")" = "$target/curvewright" ]; }

if [ -e "$target" ] && [ ! -f "$target/share/applications/curvewright.desktop" ]; then
    fail "$target is not an installed Curvewright, and was left alone."
fi

install() {
    if [ -e "$link" ] && ! is_ours; then
        fail "$link belongs to another installation, such as one by pip or pipx. Remove that first."
    fi
    mkdir -p "$prefix/lib" "$prefix/bin" "$share"
    if [ "$here" != "$(realpath -m "$target")" ]; then
        # The earlier version stays until the new one is whole.
        rm -rf "$target.new"
        cp -RP "$here" "$target.new"
        rm -rf "$target"
        mv "$target.new" "$target"
    fi
    ln -sfn "$target/curvewright" "$link"
    cp -R "$target/share/." "$share"
    # A desktop entry takes its backslashes out twice, and gives % a meaning.
    quoted=$(printf %s "$target/curvewright" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    entry=applications/curvewright.desktop
    { grep -v '^Exec=' "$target/share/$entry" && printf 'Exec="%s" %%F\n' "$quoted"; } >"$share/$entry"
    echo "Curvewright is in your applications menu, and its command is $link."
    echo "To remove it, run $target/install.sh --uninstall${given:+ $prefix}"
}

uninstall() {
    [ -d "$target" ] || fail "Curvewright is not installed in $prefix."
    (cd "$target/share" && find . -type f) | while read -r file; do rm -f "$share/$file"; done
    if is_ours; then rm "$link"; fi
    rm -rf "$target"
    echo "Curvewright is removed. Your settings, saved models and projects are still there."
}

$action
# A desktop that lacks these tools does not read their caches.
update-mime-database "$share/mime" >/dev/null 2>&1 || true
update-desktop-database "$share/applications" >/dev/null 2>&1 || true
touch -c "$share/icons/hicolor"
