"""Small files in each format, written from known numbers."""

import json
import zipfile

import numpy as np

from curvewright import read_tables


def read(folder, text, name="data.txt"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_tables(folder / name)


def titles(table):
    return [column.title for column in table.columns]


def values(table, name):
    return table.columns[table.places[name]].values


def row(numbers, separator=" "):
    return separator.join(f"{each:.12g}" for each in numbers)


def jcamp(body, form="XYDATA=(X++(Y..Y))", **labels):
    labels = {"XUNITS": "1/CM", "YUNITS": "ABSORBANCE"} | labels
    head = "".join(f"##{key}= {value}\n" for key, value in labels.items())
    return f"##TITLE=test\n##JCAMP-DX=5.01 $$ a comment\n{head}##{form}\n{body}\n##END=\n"


def jcamp_of(x, y):
    body = "\n".join(row([x[at], *y[at : at + 4]]) for at in range(0, len(x), 4))
    return jcamp(body, FIRSTX=x[0], LASTX=x[-1], NPOINTS=len(x), FIRSTY=y[0])


def cif(x, y, errors):
    rows = "".join(f"{a:.3f} {b:.0f}({c:.0f})\n" for a, b, c in zip(x, y, errors, strict=True))
    return f"data_scan\nloop_\n_pd_meas_2theta_scan\n_pd_meas_intensity_total\n{rows}"


def lvm(*segments, layout="One", separator="Tab"):
    text = (
        f"LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\t{separator}\nX_Columns\t{layout}\n"
        "***End_of_Header***\t\n\t\n" + "\n".join(segments)
    )
    return text.replace("\t", ",") if separator == "Comma" else text


def segment(rows, names="X_Value\tU\tComment", **labels):
    channels = len(set(names.split("\t")[1:]) - {"X_Value", "Comment"})
    head = "".join(f"{key}\t{value}\t\n" for key, value in labels.items())
    return f"Channels\t{channels}\t\n{head}***End_of_Header***\t\n{names}\n{rows}\n"


def lvm_of(x, y):
    rows = "\n".join(f"\t{each}" for each in y)
    labels = {"Samples": len(y), "Y_Unit_Label": "V", "X0": x[0], "Delta_X": x[1] - x[0]}
    return lvm(segment(rows, **labels), layout="No")


def pairs(z, form):
    sizes = {"RI": z.real, "MA": abs(z), "DB": 20 * np.log10(abs(z))}[form]
    return np.stack([sizes, z.imag if form == "RI" else np.angle(z, deg=True)], axis=-1)


def touchstone(f, matrices, form="RI", options="MHz S"):
    ports = matrices.shape[1]
    lines = ["! A comment", f"# {options} {form} R 50"]
    for frequency, matrix in zip(f, matrices, strict=True):
        own = [row(pairs(it, form).flat) for it in (matrix.T if ports == 2 else matrix)]
        lines.append(f"{frequency} " + (" " if ports == 2 else "\n  ").join(own))
    return "\n".join([*lines, ""])


def emsa(x, y):
    body = "".join(row(y[at : at + 5], ", ") + ",\n" for at in range(0, len(y), 5))
    return (
        f"#FORMAT      : EMSA/MAS Spectral Data File\n#NPOINTS     : {len(y)}.\n#NCOLUMNS : 5.\n"
        "#XUNITS      : Energy loss (eV)\n#YLABEL      : Signal\n#DATATYPE    : Y\n"
        f"#XPERCHAN    : {x[1] - x[0]}\n#OFFSET      : {x[0]}\n#SPECTRUM    :\n{body}#ENDOFDATA :\n"
    )


def vamas(x, y):
    lines = [
        "VAMAS Surface Chemical Analysis Standard Data Transfer Format 1988 May 4",
        *("place", "instrument", "operator", "experiment", 1, "a comment", "NORM", "REGULAR"),
        *(1, 1, "time", "s", 0, 0, 0, 0, 1),
        *("C 1s", "sample", 2024, 1, 2, 3, 4, 5, 0, 0, "XPS", 0, "Al", 1486.6, *["1E37"] * 5),
        *("FAT", 20, *["1E37"] * 7, "C", "1s", -1, "Kinetic Energy", "eV", x[0], x[1] - x[0]),
        *(2, "Intensity", "d", "Transmission", "d", "pulse counting", 0.1, 1, 0, 0, 0, 0),
        *(1, "extra", "d", 7, 2 * len(y), min(y), max(y), 3, 3),
        *(it for each in y for it in (each, 3)),
        "end of experiment\n",
    ]
    return "\n".join(map(str, lines))


def xdi(x, y):
    rows = "".join(row([a, 1, 9, b]) + "\n" for a, b in zip(x, y, strict=True))
    names = ("energy eV", "time s", "i0", "mutrans")
    head = "".join(f"# Column.{at}: {name}\n" for at, name in enumerate(names, 1))
    return f"# XDI/1.0\n{head}# ///\n#---\n# energy time i0 mutrans\n{rows}"


def xrdml(x, y, counts="<intensities>{}</intensities>"):
    axes = "".join(
        f'<positions axis="{axis}" unit="deg"><startPosition>{x[0] * share}</startPosition>'
        f"<endPosition>{x[-1] * share}</endPosition></positions>\n"
        for axis, share in (("Omega", 0.5), ("2Theta", 1))
    )
    return (
        '<?xml version="1.0"?>\n<xrdMeasurements xmlns="urn:xrdml"><xrdMeasurement>\n'
        f'<scan scanAxis="Gonio"><dataPoints>\n{axes}{counts.format(row(y))}\n'
        "</dataPoints></scan></xrdMeasurement></xrdMeasurements>\n"
    )


def records(x, y):
    rows = (f'<p><t unit="s">{a}</t><U>{b}</U></p>\n' for a, b in zip(x, y, strict=True))
    return f'<?xml version="1.0"?>\n<run><gain>2</gain>\n{"".join(rows)}</run>\n'


def pzfx(x, form="replicates", **sets):
    """A cell that ends in * is excluded."""

    def cell(value):
        mark = ' Excluded="1"' if str(value).endswith("*") else ""
        return f"<d{mark}>{str(value).rstrip('*')}</d>"

    def column(tag, title, subcolumns):
        own = "".join(f"<Subcolumn>{''.join(map(cell, it))}</Subcolumn>\n" for it in subcolumns)
        return f"<{tag}><Title><B>{title}</B></Title>\n{own}</{tag}>\n"

    ys = "".join(column("YColumn", *each) for each in sets.items())
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<GraphPadPrismFile xmlns="urn:prism">\n'
        f'<Table ID="Table0" YFormat="{form}" TableType="XY"><Title>Data 1</Title>\n'
        f"{column('XColumn', 'Time (min)', [x])}{ys}</Table>\n</GraphPadPrismFile>\n"
    )


def write_prism(path, rows, replicates=({}, {}), **table):
    table = {"uid": "T", "dataFormat": "y_replicates", "replicatesCount": 2} | table
    described = {
        "document": {"sheets": {"data": ["S"]}},
        "data/sheets/S/sheet": {"table": table | {"xDataSet": "X", "dataSets": ["A"]}},
        "data/sets/X": {"title": "Dose (nM)"},
        "data/sets/A": {"title": {"string": "Drug"}, "replicates": replicates},
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in described.items():
            archive.writestr(f"{name}.json", json.dumps(content))
        archive.writestr("data/tables/T/data.csv", rows)
    return path


CURVES = {
    "JCAMP-DX": jcamp_of,
    "LabVIEW": lvm_of,
    "EMSA": emsa,
    "VAMAS": vamas,
    "XDI": xdi,
    "XRDML": xrdml,
    "XML": records,
    "CIF": lambda x, y: cif(x, y, np.ones(len(x))),
    "Prism": lambda x, y: pzfx(x, Signal=[y]),
}
"""Each writes one curve with even steps and whole values."""
