"""Checks for the Linux libraries that Qt loads, before Qt fails on them with a loader error.

Run as a module, it installs them where it may, and otherwise prints the command that does.
"""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple


class Library(NamedTuple):
    soname: str
    debian: str
    arch: str


_ALWAYS = (
    Library("libEGL.so.1", "libegl1", "libglvnd"),
    Library("libGL.so.1", "libgl1", "libglvnd"),
    Library("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    Library("libdbus-1.so.3", "libdbus-1-3", "dbus"),
    Library("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    Library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
)
_X11 = (
    Library("libX11-xcb.so.1", "libx11-xcb1", "libx11"),
    Library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
    Library("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    Library("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
    Library("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
    Library("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
    Library("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
    Library("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
    Library("libxcb-render.so.0", "libxcb-render0", "libxcb"),
    Library("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
    Library("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
    Library("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
    Library("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
    Library("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
    Library("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
)


def _loads(library: Library) -> bool:
    try:
        ctypes.CDLL(library.soname)
    except OSError:
        return False
    return True


def _platform() -> str:
    default = "wayland" if "WAYLAND_DISPLAY" in os.environ else "xcb"
    return os.environ.get("QT_QPA_PLATFORM") or default


def missing_libraries(platform: str | None = None) -> list[Library]:
    """``platform`` is one of Qt's, by default the one that the window would use."""
    if sys.platform != "linux":
        return []
    needed = _ALWAYS + _X11 if (platform or _platform()).startswith("xcb") else _ALWAYS
    return [library for library in needed if not _loads(library)]


def install_commands(missing: list[Library]) -> list[list[str]]:
    """What to run as root. Empty where the package manager is not one that we know.

    A system without these libraries may have no font either, and Qt would then draw no text.
    """
    if shutil.which("apt-get"):
        packages = [*(library.debian for library in missing), "fonts-dejavu-core"]
        return [["apt-get", "update"], ["apt-get", "install", "-y", *packages]]
    for manager in ("dnf", "zypper"):
        if shutil.which(manager):
            wanted = [f"{library.soname}()(64bit)" for library in missing]
            return [[manager, "install", "-y", *wanted, "font(dejavusans)"]]
    if shutil.which("pacman"):
        packages = [*sorted({library.arch for library in missing}), "ttf-dejavu"]
        return [["pacman", "-S", "--needed", "--noconfirm", *packages]]
    return []


def _advice(missing: list[Library]) -> str:
    names = ", ".join(library.soname for library in missing)
    prefix = [] if os.geteuid() == 0 else ["sudo"]
    steps = " && ".join(shlex.join(prefix + command) for command in install_commands(missing))
    remedy = f"with:\n\n    {steps}\n" if steps else "with your system's package manager."
    return (
        f"Curvewright's window needs system libraries that are missing: {names}.\n"
        f"Install them {remedy}"
    )


def obstacle() -> str | None:
    """Why the window cannot open on this system and what to do about it, or None."""
    if missing := missing_libraries():
        return _advice(missing)
    if sys.platform == "linux" and _platform() == "xcb" and not os.environ.get("DISPLAY"):
        return "There is no display to open the window on. `curvewright fit` works without one."
    return None


def provide(platform: str | None = None) -> str | None:
    """Installs what is missing if that takes no password. Returns what is left for the user."""
    if not (missing := missing_libraries(platform)):
        return None
    # `sudo -n` fails instead of asking, so nobody meets an unexplained password prompt.
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not prefix or (shutil.which("sudo") and _succeeds([*prefix, "true"])):
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for command in install_commands(missing):
            subprocess.run(prefix + command, env=environment, stdout=sys.stderr, check=False)
    return _advice(left) if (left := missing_libraries(platform)) else None


def _succeeds(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def main() -> int:
    if message := provide() or obstacle():
        print(message, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
