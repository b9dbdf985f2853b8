"""What goes into the built application, and what PyInstaller would add that nothing uses."""

import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePath

from curvewright.resources import resource

Entry = tuple[str, str, str]
"""PyInstaller's: the name in the application, the source, and the kind."""

UNUSED_MODULES = [
    # Libraries import these if they happen to be installed.
    *("IPython", "hypothesis", "mypy", "pandas", "pygments", "pytest", "rich", "setuptools"),
    *("tkinter", "readline", "curses", "sqlite3", "pydoc_data"),
    *("PySide6.QtNetwork", "PySide6.QtDBus", "pyqtgraph.examples", "pyqtgraph.opengl"),
    *("PIL._avif", "PIL._webp", "PIL._imagingcms", "PIL._imagingft", "PIL._imagingtk"),
    *("sklearn", "scipy.io", "scipy.datasets"),
]
_UNUSED_FILES = re.compile(
    r"""
      PySide6/(Qt/)?translations/
    | /plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | /plugins/platforms/(lib)?q(eglfs|linuxfb|minimal|vkkhrdisplay|vnc|direct2d)
    | /plugins/imageformats/(lib)?q(?!svg|ico|jpeg)
    | /plugins/.*(qgtk3|virtualkeyboard)
    | opengl32sw
    | mpl-data/(sample_data|images|plot_directive)/
    | \.(pyx|pxd|pxi|pyi|tp|c|cpp|h|hpp|build)$
    """,
    re.VERBOSE,
)
_SYSTEM_LIBRARIES = re.compile(r"lib(stdc\+\+|gcc_s|fontconfig|freetype|X11|X11-xcb)\.so")
"""The desktop's own graphics drivers and font settings break with an older copy of these."""
_LICENCE = re.compile(r"licen[cs]e|copying|notice|METADATA", re.IGNORECASE)


def folders() -> list[Path]:
    """Those among the resources."""
    return [each for each in resource().iterdir() if each.is_dir() and each.name != "__pycache__"]


def is_unused(name: str) -> bool:
    path = PurePath(name)
    return bool(_UNUSED_FILES.search(path.as_posix()) or _SYSTEM_LIBRARIES.match(path.name))


def trimmed(binaries: list[Entry], data: list[Entry]) -> list[Entry]:
    """Without the unused files, and without the libraries that only those load."""
    from PyInstaller.depend.bindepend import get_imports

    loads: dict[str, set[str]] = {}
    for name, source, kind in binaries:
        if kind != "SYMLINK":
            loads[_base(name)] = {_base(library) for library, _ in get_imports(source)}
    loaded = set().union(*loads.values())
    needed = {_base(name) for name, *_ in binaries if not is_unused(name)} - loaded
    # The program itself loads Python's library, whichever modules also name it.
    waiting = [*needed, *(name for name in loads if "python" in name)]
    while waiting:
        needed.add(name := waiting.pop())
        if not is_unused(name):
            waiting += loads.get(name, set()) - needed
    spare = loads.keys() - needed
    kept = [each for each in binaries + data if not is_unused(each[0])]
    return [each for each in kept if _base(each[0]) not in spare]


def _base(name: str) -> str:
    return PurePath(name).name.lower()


def licences(entries: Iterable[Entry]) -> list[Entry]:
    """Those of every library that has a part among the entries."""
    owners = metadata.packages_distributions()
    packages = {re.split(r"[./\\]", name)[0] for name, *_ in entries}
    names = {owner for package in packages for owner in owners.get(package, ())}
    return [
        (str(PurePath("licences", name, *file.parts[1:])), str(file.locate()), "DATA")
        for name in sorted(names)
        for file in metadata.files(name) or ()
        if file.parts[0].endswith(".dist-info") and _LICENCE.search(str(file))
    ]
