import numpy as np
import pytest

from curvewright import InputError
from curvewright.data.table import Role
from tests.data.formats.writing import pairs, read, titles, touchstone, values

F = np.array([1.0, 2.0, 4.0])


def matrices(ports):
    return np.random.default_rng(ports).normal(size=(len(F), ports, ports, 2)) @ [1, 1j]


@pytest.mark.parametrize("form", ["RI", "MA", "DB"])
@pytest.mark.parametrize("ports", [1, 2, 3, 4])
def test_each_pair_of_values_has_its_name(tmp_path, form, ports):
    s = matrices(ports)
    (table,) = read(tmp_path, touchstone(F, s, form), f"a.s{ports}p")
    assert titles(table)[0] == "Frequency (MHz)"
    names = {"RI": ("Re({})", "Im({})"), "MA": ("|{}|", "{} phase"), "DB": ("{}", "{} phase")}[form]
    for i, j in np.ndindex(ports, ports):
        found = [values(table, name.format(f"S{i + 1}{j + 1}")) for name in names]
        np.testing.assert_allclose(found, pairs(s[:, i, j], form).T)
    first, second = (name.format("S21" if ports > 1 else "S11") for name in names)
    role = Role.IMAGINARY if form == "RI" else Role.PHASE
    assert table.stated == {"Frequency": Role.X, first: Role.Y, second: role}


def test_version_1_gives_impedances_in_units_of_the_reference(tmp_path):
    (table,) = read(tmp_path, "# Hz Z RI R 50\n1 2 -1\n2 3 -2\n", "a.s1p")
    assert titles(table) == ["Frequency (Hz)", "Re(Z11) (Ω)", "Im(Z11) (Ω)"]
    assert list(values(table, "Im(Z11)")) == [-50, -100]


def test_noise_rows_are_a_table_of_their_own_and_the_defaults_hold(tmp_path):
    text = "#\n1 1 2 3 4 5 6 7 8\n9 2 3 4 5 6 7 8 9\n2 0.5 0.6 70 0.4\n8 1.5 0.5 30 0.2\n"
    network, noise = read(tmp_path, text, "a.s2p")
    assert (titles(network)[0], list(values(network, "|S21|"))) == ("Frequency (GHz)", [3, 4])
    assert list(values(noise, "Rn")) == [20, 10]


def version_2(keywords, rows, ports=2):
    head = f"[Version] 2.0\n# Hz Z RI R 50\n[Number of Ports] {ports}\n[Number of Frequencies] 2\n"
    return f"{head}{keywords}\n{rows}\n"


@pytest.mark.parametrize(
    ("keywords", "rows"),
    [
        ("[Two-Port Data Order] 21_12", "1 1 0 7 0 3 0 4 0\n2 1 0 8 0 3 0 4 0"),
        (
            "[Two-Port Data Order] 12_21\n[Reference] 50\n75\n[Begin Information]\n[Any] 1\nwords\n"
            "[End Information]\n[Network Data]",
            "1 1 0 3 0\n7 0 4 0 2 1 0\n3 0 8 0 4 0\n[End]",
        ),
        ("[Matrix Format] Lower\n[Network Data]", "1 1 0 7 0 4 0\n2 1 0 8 0 4 0\n[End]"),
    ],
)
def test_version_2(tmp_path, keywords, rows):
    (table,) = read(tmp_path, version_2(keywords, rows), "a.ts")
    assert list(values(table, "Re(Z21)")) == [7, 8]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# Hz S RI R 50\n1 2 3\n2 3 4\n", "does not suit 2 ports"),
        ("# Hz S XY R 50\n", "unknown option “XY”"),
        (version_2("", "1 1 0", ports=1), "announces 2 points and holds 1"),
        (version_2("", "1 1 0", ports=9999999), "too few values"),
        (version_2("", "1 1 0 7 0 3 0 4 0"), "order of its parameters"),
        (version_2("[Mixed-Mode Order] D1,2 C1,2\n[Network Data]", "1 2 3"), "mixed-mode"),
    ],
)
def test_refusals(tmp_path, text, words):
    with pytest.raises(InputError, match=f"Touchstone format, but .*{words}"):
        read(tmp_path, text, "a.s2p")
