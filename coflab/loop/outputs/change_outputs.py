"""The results of the two steps that change what a whole campaign shows: a new standard, and a restore."""

from dataclasses import dataclass
from pathlib import Path

from coflab.loop.outputs.common import Mean
from coflab.loop.outputs.setup_outputs import Standard


@dataclass(frozen=True)
class StandardChange(Standard):
    """The standard conditions, with what changing them does to the values that count."""

    dry_run: bool
    before: str  # The standard before, in words.
    leaving: int  # How many values stop counting for the best so far.
    joining: int  # How many start to.
    best_before: Mean | None
    best: Mean | None
    notes: list[str]  # The same, in sentences.


@dataclass(frozen=True)
class LaterChange:
    """A change that the campaign has, and a backup of it lacks."""

    when: str
    who: str
    what: str


@dataclass(frozen=True)
class Restored:
    """The result of `restore`: what the backup holds, and where the campaign as it was is kept."""

    path: Path
    backup: Path
    kept: Path | None  # None in a dry run, and if there was no file to keep.
    dry_run: bool
    simulated: bool
    measurements: int  # In the backup, as are the rounds.
    rounds: int
    lacking: list[LaterChange]
    notes: list[str]
