"""Compare finished runs."""

from pathlib import Path

from hftools.errors import UserError
from hftools.evaluation.ranking import rank
from hftools.evaluation.saved_runs import find_runs
from hftools.files.atomic import atomic_file
from hftools.reporting.comparison import ranking_page, summarize_ranking


def compare(runs: list[Path], output: Path | None = None) -> str:
    """Return the table for the terminal, and write the page of charts to `output` if one is given."""
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The comparison is a web page, so its name should end in .html, but it is {output}.")
    ranking = rank(find_runs(runs))
    if output:
        with atomic_file(output) as file:
            file.write(ranking_page(ranking).encode())
    return summarize_ranking(ranking)
