"""A label may say how many replicates its group has."""

from curvewright.data.reading import read_text


def test_a_label_with_a_count_in_brackets_stays_text():
    labels = ["Control (n=6)"] * 3 + ["Treated (n=5)"] * 3
    rows = (f"{label},{x},{x * x}" for x, label in enumerate(labels))
    first = read_text("\n".join(["Group,x,y", *rows])).tables[0].columns[0]
    assert (first.name, first.values.tolist()) == ("Group", labels)
