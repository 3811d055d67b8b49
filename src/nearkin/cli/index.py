"""nearkin index"""

from pathlib import Path
from typing import Annotated

from nearkin.cli.options import Comparing, MinOverlap, TablePath, option
from nearkin.cli.output import report_written


def index(
    table: TablePath,
    *,
    output: Annotated[Path, option("-o --output", "FILE", "The file to write, such as houses.nearkin.")],
    comparing: Comparing,
    min_overlap: MinOverlap = None,
) -> None:
    """Prepare a table for search, and save it. Then: nearkin nearest FILE"""
    from nearkin.base.atomic import check_output
    from nearkin.base.threads import Work
    from nearkin.cli.saved import how_it_was_read
    from nearkin.cli.searched import SearchedTable
    from nearkin.files.write import TABLE_EXTENSIONS
    from nearkin.search.saved.archive import write_index

    file = comparing.open(table)
    check_output(output, inputs=comparing.inputs)
    if str(output) == "-" or output.suffix.lower() in TABLE_EXTENSIONS:
        raise ValueError(f"-o {output}: an index is no table; name a file such as houses.nearkin")
    saved = SearchedTable(file, comparing, min_overlap).index._as_saved()
    write_index(output, saved._replace(reading=how_it_was_read(file)), Work(comparing.jobs), comparing.inputs)
    report_written(output)
