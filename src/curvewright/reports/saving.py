"""What can be saved of a fit, for the window and the command line alike."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from curvewright.files import check_target, format_of, replacing, save_bytes
from curvewright.project.dataset import Dataset
from curvewright.project.opening import sources_of

TABLE_FORMATS = {"xlsx": "Excel workbook", "csv": "CSV table"}


class Output(NamedTuple):
    formats: Mapping[str, str]
    """The title of each, by its suffix."""
    write: Callable[[Dataset, Path, str], None]

    def save(self, dataset: Dataset, path: Path, sources: Sequence[str | Path] = ()) -> None:
        """The format follows the suffix. Safe on any thread. Raises ``InputError``."""
        file_format = format_of(path, self.formats)
        check_target(path, [*sources, *sources_of(dataset.project)])
        self.write(dataset, path, file_format)


def _write_results(dataset: Dataset, path: Path, file_format: str, whole: bool = False) -> None:
    from curvewright.reports.fitted_data import spreadsheet_encoding
    from curvewright.reports.results import FORMATS, of_every_fit
    from curvewright.wording.finished import finished_fits

    if whole:
        text = of_every_fit(dataset, file_format)
    else:
        text = FORMATS[file_format].write(finished_fits(dataset))
    text += "\n" * (not text.endswith("\n"))
    encoding = spreadsheet_encoding(text.isascii()) if file_format == "csv" else "utf-8"
    save_bytes(path, text.encode(encoding))


def _write_table(dataset: Dataset, path: Path, _: str, whole: bool = False) -> None:
    from curvewright.project.fit_list import members_of_fits
    from curvewright.reports.results_table import ResultsTable
    from curvewright.wording.finished import finished_fits

    if not whole:
        finished_fits(dataset)
    ResultsTable.of(members_of_fits(dataset) if whole else dataset.members).save(path)


def _write_data(dataset: Dataset, path: Path, _: str) -> None:
    from curvewright.reports.fitted_data import columns_with_fit, write_csv
    from curvewright.wording.finished import finished_fits

    finished_fits(dataset)
    with replacing(path) as file:
        write_csv(columns_with_fit(dataset), file)


def _write_report(dataset: Dataset, path: Path, file_format: str, whole: bool = False) -> None:
    from curvewright.plotting.mathtext import on_drawing_thread
    from curvewright.reports.report import contents_of
    from curvewright.reports.report_html import as_html

    @on_drawing_thread
    def pdf() -> bytes:
        from curvewright.reports.report_pdf import as_pdf

        return as_pdf(report)

    report = contents_of(dataset, whole=whole)
    save_bytes(path, pdf() if file_format == "pdf" else as_html(report))


def _write_script(dataset: Dataset, path: Path, _: str) -> None:
    from curvewright.reports.script import script_of
    from curvewright.wording.finished import finished_fits

    fits, record = finished_fits(dataset), dataset.record
    assert record is not None
    script = script_of(fits, record, path)
    for name, content in script.companions.items():
        save_bytes(path.with_name(name), content, sources_of(dataset.project))
    save_bytes(path, script.text.encode())


OUTPUTS = {
    "report": Output({"pdf": "PDF document", "html": "Web page"}, _write_report),
    "results": Output(
        {"csv": "CSV table", "txt": "Text", "tex": "LaTeX", "json": "JSON"}, _write_results
    ),
    "results-table": Output(TABLE_FORMATS, _write_table),
    "data": Output({"csv": "CSV table"}, _write_data),
    "script": Output({"py": "Python script"}, _write_script),
}
OF_PROJECT = {
    f"project-{name}": Output(OUTPUTS[name].formats, partial(write, whole=True))
    for name, write in (
        ("report", _write_report),
        ("results", _write_results),
        ("results-table", _write_table),
    )
}
"""Those that can speak of every fit in the project."""
