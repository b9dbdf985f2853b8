# PyInstaller's recipe, for every platform. `python packaging/build.py` runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)

import contents
import icons

from curvewright.project.storage.project_file import SUFFIX
from curvewright.resources import manual_folder, resource
from curvewright.version import __version__

PROJECT_TYPE = "org.curvewright.project"

analysis = Analysis(
    [str(Path(SPECPATH).parent / "src" / "curvewright" / "__main__.py")],
    datas=[
        *((str(each), f"curvewright_resources/{each.name}") for each in contents.folders()),
        (str(manual_folder()), "curvewright_resources/manual"),
        *collect_data_files("docx"),
        *collect_data_files("latex2mathml"),
    ],
    # Rarely used parts are imported by name, where no analysis of the source can see them.
    hiddenimports=["curvewright_resources", *collect_submodules("curvewright")],
    excludes=contents.UNUSED_MODULES,
    # It finds its templates by a path through its own folders, which must therefore exist.
    module_collection_mode={"docx": "pyz+py"},
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "PS", "SVG"]}},
)
# This hook would give matplotlib an empty cache, and so a search for fonts, at every start.
scripts = [each for each in analysis.scripts if each[0] != "pyi_rth_mplconfig"]
files = contents.trimmed(analysis.binaries, analysis.datas)
files += contents.licences([*analysis.pure, *files])
modules = PYZ(analysis.pure)

icon = None
if sys.platform == "win32":
    icons.write_ico(icon := Path(workpath, "curvewright.ico"))
elif sys.platform == "darwin":
    icons.write_icns(icon := Path(workpath, "curvewright.icns"))


def program(name, *, console):
    how = {"console": console, "icon": icon and str(icon), "upx": False}
    return EXE(modules, scripts, name=name, exclude_binaries=True, **how)


programs = [program("curvewright", console=sys.platform != "darwin")]
if sys.platform == "win32":
    # A Windows program has a console either always or never.
    programs.append(program("curvewright-window", console=False))
folder = COLLECT(*programs, files, name="curvewright", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Curvewright.app",
        icon=str(icon),
        bundle_identifier="org.curvewright.Curvewright",
        version=__version__,
        info_plist={
            "LSApplicationCategoryType": "public.app-category.education",
            "NSHighResolutionCapable": True,
            "NSPrincipalClass": "NSApplication",
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Curvewright project",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [PROJECT_TYPE],
                },
                {
                    "CFBundleTypeName": "Measurements",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": ["public.data"],
                },
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": PROJECT_TYPE,
                    "UTTypeDescription": "Curvewright project",
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeIconFile": icon.name,
                    "UTTypeTagSpecification": {"public.filename-extension": [SUFFIX[1:]]},
                }
            ],
        },
    )
