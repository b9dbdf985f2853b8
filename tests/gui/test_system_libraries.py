import subprocess
from types import SimpleNamespace

import pytest

from curvewright.__main__ import main
from curvewright.gui import system_libraries

APT = "sudo apt-get update && sudo apt-get install -y libegl1 libxcb-cursor0 fonts-dejavu-core"


@pytest.fixture
def system(monkeypatch):
    """A Debian desktop that lacks two libraries, and a user whose sudo wants a password."""
    system = SimpleNamespace(
        absent={"libEGL.so.1", "libxcb-cursor.so.0"},
        programs={"apt-get", "sudo"},
        user=1000,
        sudo_is_free=False,
        installs=True,
        ran=[],
    )

    def load(name):
        if name in system.absent:
            raise OSError(name)

    def run(command, **how):
        system.ran.append(" ".join(command))
        allowed = system.user == 0 or system.sudo_is_free
        if allowed and system.installs and "install" in command:
            system.absent = set()
        return subprocess.CompletedProcess(command, 0 if allowed else 1)

    def replace(name, **parts):
        monkeypatch.setattr(system_libraries, name, SimpleNamespace(**parts))

    system.environment = {"DISPLAY": ":0"}
    replace("ctypes", CDLL=load)
    replace("subprocess", run=run)
    replace("shutil", which=lambda name: name if name in system.programs else None)
    replace("os", environ=system.environment, geteuid=lambda: system.user)
    monkeypatch.setattr(system_libraries.sys, "platform", "linux")
    return system


def test_a_user_without_root_gets_the_exact_command(system, capsys):
    assert system_libraries.main() == 1
    assert capsys.readouterr().err == (
        "Curvewright's window needs system libraries that are missing: libEGL.so.1, "
        f"libxcb-cursor.so.0.\nInstall them with:\n\n    {APT}\n\n"
    )
    assert system.ran == ["sudo -n true"]


@pytest.mark.parametrize("manager", ["dnf", "zypper", "pacman"])
def test_each_package_manager_has_its_command(system, manager):
    system.programs = {manager}
    rpm = "install -y 'libEGL.so.1()(64bit)' 'libxcb-cursor.so.0()(64bit)' 'font(dejavusans)'"
    arch = "-S --needed --noconfirm libglvnd xcb-util-cursor ttf-dejavu"
    expected = f"sudo {manager} {arch if manager == 'pacman' else rpm}"
    assert expected in system_libraries.provide().splitlines()[-1]
    assert not system.ran


def test_an_unknown_system_is_told_the_libraries(system):
    system.programs = set()
    assert system_libraries.obstacle().endswith(
        "libEGL.so.1, libxcb-cursor.so.0.\nInstall them with your system's package manager."
    )


@pytest.mark.parametrize(("user", "prefix"), [(0, ""), (1000, "sudo -n ")])
def test_they_are_installed_where_that_takes_no_password(system, user, prefix, capsys):
    system.user, system.sudo_is_free = user, True
    assert system_libraries.main() == 0
    assert system.ran[-2:] == APT.replace("sudo ", prefix).split(" && ")
    assert not capsys.readouterr().err


def test_root_is_told_of_a_failed_install_without_sudo(system, capsys):
    system.user, system.installs = 0, False
    assert system_libraries.main() == 1
    assert APT.replace("sudo ", "") in capsys.readouterr().err


@pytest.mark.parametrize(
    "environment", [{"QT_QPA_PLATFORM": "offscreen"}, {"WAYLAND_DISPLAY": "wayland-0"}]
)
def test_only_x11_needs_its_libraries(system, environment):
    system.environment.update(environment)
    assert [each.soname for each in system_libraries.missing_libraries()] == ["libEGL.so.1"]
    assert len(system_libraries.missing_libraries("xcb")) == 2


def test_a_complete_system_is_left_alone(system):
    system.absent, system.user = set(), 0
    assert system_libraries.main() == 0
    assert not system.ran
    system.environment.clear()
    assert "no display" in system_libraries.obstacle()


def test_other_platforms_need_nothing(system, monkeypatch):
    monkeypatch.setattr(system_libraries.sys, "platform", "darwin")
    system.environment.clear()
    assert system_libraries.obstacle() is None


def test_the_program_advises_but_never_installs(system, capsys):
    system.sudo_is_free = True
    assert main([]) == 2
    assert APT in capsys.readouterr().err
    assert not system.ran
