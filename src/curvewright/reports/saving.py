"""What can be saved of a fit, for the window and the command line alike."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from curvewright.files import check_target, format_of, replacing, save_bytes
from curvewright.project.dataset import Dataset
from curvewright.project.fit_list import members_of_fits, named_fits
from curvewright.project.opening import sources_of
from curvewright.project.report_setup import REPORT_FORMATS

TABLE_FORMATS = {"xlsx": "Excel workbook", "csv": "CSV table"}


class Output(NamedTuple):
    formats: Mapping[str, str]
    """The title of each, by its suffix."""
    write: Callable[[Dataset, Path, str], Sequence[str] | None]

    def save(
        self, dataset: Dataset, path: Path, sources: Sequence[str | Path] = ()
    ) -> Sequence[str]:
        """The format follows the suffix. Gives what the file could not show.

        Safe on any thread. Raises ``InputError``.
        """
        file_format = format_of(path, self.formats)
        check_target(path, [*sources, *sources_of(dataset.project)])
        return self.write(dataset, path, file_format) or ()


def _write_results(dataset: Dataset, path: Path, file_format: str, whole: bool = False) -> None:
    from curvewright.reports.fitted_data import spreadsheet_encoding
    from curvewright.reports.results import FORMATS, as_sheets, of_every_fit
    from curvewright.wording.finished import finished_and_not, finished_fits, titled_members

    if file_format == "xlsx":
        from curvewright.reports.results_table import NO_BOUND
        from curvewright.reports.workbook import write_workbook

        every = whole and titled_members(finished_and_not(named_fits(dataset))[0])
        with replacing(path) as file:
            write_workbook(as_sheets(every or finished_fits(dataset)), file, NO_BOUND)
        return
    if whole:
        text = of_every_fit(dataset, file_format)
    else:
        text = FORMATS[file_format].write(finished_fits(dataset))
    text += "\n" * (not text.endswith("\n"))
    encoding = spreadsheet_encoding(text.isascii()) if file_format == "csv" else "utf-8"
    save_bytes(path, text.encode(encoding))


def _write_table(dataset: Dataset, path: Path, _: str, whole: bool = False) -> None:
    from curvewright.reports.results_table import ResultsTable
    from curvewright.wording.finished import finished_fits

    if not whole:
        finished_fits(dataset)
    ResultsTable.of(members_of_fits(dataset) if whole else dataset.members).save(path)


def _write_data(dataset: Dataset, path: Path, file_format: str, whole: bool = False) -> None:
    from curvewright.reports.fitted_data import columns_with_fit, sheets_with_fits, write_csv
    from curvewright.wording.finished import finished_and_not, finished_fits

    fits = finished_and_not(named_fits(dataset))[0] if whole else {"": finished_fits(dataset)}
    with replacing(path) as file:
        if file_format == "xlsx":
            from curvewright.reports.workbook import write_workbook

            write_workbook(sheets_with_fits(fits), file)
        else:
            write_csv(columns_with_fit(dataset), file)


def _write_report(dataset: Dataset, path: Path, file_format: str) -> Sequence[str]:
    """As it is set up in the project."""
    from curvewright.reports.document.contents import contents_of

    report, notices = contents_of(dataset), list[str]()
    if file_format == "pdf":
        from curvewright.reports.document.pdf import as_pdf as written
        from curvewright.reports.document.pdf import lost_letters

        notices = lost_letters(report)
    elif file_format == "docx":
        from curvewright.reports.document.word import as_docx as written
    else:
        from curvewright.reports.document.web_page import as_html as written
    save_bytes(path, written(report))
    return notices


def _write_script(dataset: Dataset, path: Path, _: str) -> None:
    from curvewright.reports.script import script_of
    from curvewright.wording.finished import finished_fits

    fits, record = finished_fits(dataset), dataset.record
    assert record is not None
    script = script_of(fits, record, path)
    for name, content in script.companions.items():
        save_bytes(path.with_name(name), content, sources_of(dataset.project))
    save_bytes(path, script.text.encode())


_RESULT_FORMATS = {"txt": "Text", "tex": "LaTeX", "json": "JSON"}
OUTPUTS = {
    "report": Output(REPORT_FORMATS, _write_report),
    "results": Output(TABLE_FORMATS | _RESULT_FORMATS, _write_results),
    "results-table": Output(TABLE_FORMATS, _write_table),
    "data": Output(TABLE_FORMATS, _write_data),
    "script": Output({"py": "Python script"}, _write_script),
}
OF_PROJECT = {
    "project-report": OUTPUTS["report"],
    "project-results": Output(OUTPUTS["results"].formats, partial(_write_results, whole=True)),
    "project-results-table": Output(TABLE_FORMATS, partial(_write_table, whole=True)),
    "project-data": Output({"xlsx": TABLE_FORMATS["xlsx"]}, partial(_write_data, whole=True)),
}
"""Those that can speak of every fit in the project."""
