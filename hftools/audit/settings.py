"""What an audit is asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from hftools.audit.gates import GATES
from hftools.errors import UserError
from hftools.files.options import TableOptions

AS_IN_TRAINING = ("blank_labels", "unknown_values", "min_votes")


@dataclass(frozen=True)
class AuditSettings:
    """The flags of `hftools audit`; `table` describes `file`, and `gates` maps a gate's name to its limit."""

    hateful_labels: str | None = None
    suite: Path | None = None
    no_suite: bool = False
    file: Path | None = None
    table: TableOptions = TableOptions()
    label_column: str | None = None
    group_column: str | None = None
    file_hateful_labels: str | None = None
    sample_size: int = 250
    seed: int = 42
    update_card: bool = False
    trust_remote_code: bool = False
    gates: dict[str, float] = field(default_factory=dict)
    blank_labels: str | None = None
    unknown_values: str | None = None
    min_votes: str | None = None

    def __post_init__(self) -> None:
        if self.sample_size < 1:
            raise UserError(f"--sample_size must be at least 1, found {self.sample_size}.")
        if self.no_suite and not self.file:
            raise UserError("--no_suite leaves nothing to audit on. Add --file with your labelled posts.")
        labelling = {
            name: getattr(self, name)
            for name in ("label_column", *AS_IN_TRAINING, "group_column", "file_hateful_labels")
        }
        for name, value in (vars(self.table) | labelling).items():
            if value and not self.file:
                raise UserError(f"--{name} describes your own posts, so it needs --file.")
        for name in self.gates:
            if self.no_suite and GATES[name].needs_suite:
                raise UserError(f"--{name} is measured on the suite. Drop it, or drop --no_suite.")
