"""What every command starts and ends with: finding the campaign, and printing a result or its JSON."""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeVar

from typer import Option

from coflab.commands.options import at_home
from coflab.db import file_changes
from coflab.errors import LabError, Unconfirmed
from coflab.loop.options import Help
from coflab.plain import plain
from coflab.report.terminal import printing

if TYPE_CHECKING:
    from coflab.session import Session

Result = TypeVar("Result")
DEFAULT_FILE = Path("lab.db")
QUESTION = "Is it right as it stands? No stores nothing, and later stores it unconfirmed."
ANSWERS = ("yes", "no", "later")
Db = Annotated[Path | None, Help("The campaign file. Default: $LAB_DB, else ./lab.db.", metavar="FILE")]


def contracted(result: object) -> dict[str, Any]:
    """A COF as `show`, `add` and `propose` print it: `monomers` are SMILES, and `title` has their names."""
    flat: dict[str, Any] = plain(result)
    if "monomer_smiles" not in flat:
        return flat
    return flat | {"monomers": flat["monomer_smiles"], "title": flat["monomers"]}


@dataclass(frozen=True)
class Output:
    as_json: Annotated[bool, Option("--json", help="Print JSON and nothing else.", metavar="")] = False

    def emit(
        self, result: Result, view: Callable[[Result], None], data: object = None, notes: Sequence[str] = ()
    ) -> None:
        """`data` stands for `result` in JSON. `notes` that it has no place for go to standard error."""
        if not self.as_json:
            return view(result)
        printing.notes(notes, stderr=True)
        print(json.dumps(plain(result if data is None else data), indent=2, allow_nan=False, default=str))


@dataclass(frozen=True)
class Reader(Output):
    db: Db = None
    given_earlier: ClassVar[Path | None] = None  # Before the command's name.

    @property
    def named(self) -> Path | None:
        named = self.db or Reader.given_earlier or os.environ.get("LAB_DB")
        return at_home(Path(named)) if named else None

    def open(self, user: str | None = None) -> "Session":
        from coflab.session import Session

        if self.is_missing():
            raise LabError(
                "There is no campaign in this folder.",
                "Start one with `lab propose` or `lab init`, or pass $db.",
            )
        session = Session.open(self.named or DEFAULT_FILE, user=user, progress=printing.progress)
        printing.notes(session.file.warnings(), stderr=True)
        return session

    def is_missing(self) -> bool:
        if self.named or os.path.lexists(DEFAULT_FILE):
            return False
        for folder in Path.cwd().parents:
            if os.path.lexists(folder / DEFAULT_FILE):
                raise LabError(
                    f"There is no campaign here, but there is one in {folder}.",
                    "Go there or name its file with $db. To start a separate one here, run `lab init`.",
                )
        return True


@dataclass(frozen=True)
class Writer(Reader):
    by: Annotated[
        str | None, Help("Who is doing this. Default: $LAB_USER, else your login.", metavar="NAME")
    ] = None

    def open(self, user: str | None = None) -> "Session":
        return super().open(user or self.by)

    def asking(
        self, step: Callable[["Session", bool], Result], confirm: bool
    ) -> Callable[["Session"], Result]:
        """Wrap a `step` that stores values, so that a person at a terminal is asked about any likely slip.

        The step is told whether such values are confirmed. The question is put with the file unlocked.
        """

        def action(session: "Session") -> Result:
            session.asks = not self.as_json and printing.is_watched()
            try:
                return step(session, confirm)
            except Unconfirmed as question:
                printing.say(question.cause, "bold yellow")
                answer = printing.choose(QUESTION, ANSWERS, "no")
            if answer == "no":
                raise LabError("Nothing was stored.", "Correct the value, and enter it again.")
            session.asks = False
            return step(session, answer == "yes")

        return action

    def creating(self, action: Callable[["Session"], Result], *, keep: bool = True) -> Result:
        """Run `action`, on a new ./lab.db if there is none. That file only appears if the action succeeds."""
        if not self.is_missing():
            return action(self.open())
        from coflab.db.file import FileExists, drafting
        from coflab.session import Session

        def afresh(path: Path) -> Result:
            return action(Session.create(path, user=self.by, progress=printing.progress))

        if not keep:
            with tempfile.TemporaryDirectory() as scratch:
                return afresh(Path(scratch) / DEFAULT_FILE)
        try:
            with drafting(DEFAULT_FILE) as draft:
                result = afresh(draft)
        except FileExists:  # Someone else created it meanwhile, so ours was thrown away.
            return action(self.open())
        file_changes.changed.add(DEFAULT_FILE.absolute())
        printing.say(f"Created ./{DEFAULT_FILE} from the built-in library.", stderr=self.as_json)
        return result
