"""What every command starts and ends with: finding the campaign, and printing a result or its JSON."""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, TypeVar

from typer import Option

from coflab.campaign import Campaign
from coflab.commands.options import at_home
from coflab.commands.streams import remark, remark_notes
from coflab.db import file_changes
from coflab.db.file import FileExists, drafting
from coflab.errors import Conflict, LabError, Unconfirmed
from coflab.loop.round_settings import Help
from coflab.plain_values import Result, plain
from coflab.report.terminal import printing

T = TypeVar("T")
DEFAULT_FILE = Path("lab.db")
QUESTION = "Is it right as it stands? No stores nothing, and later stores it unconfirmed."
ANSWERS = ("yes", "no", "later")
Db = Annotated[Path | None, Help("The campaign file. Default: $LAB_DB, else ./lab.db.", metavar="FILE")]


@dataclass(frozen=True)
class Output:
    """The --json option, and the printing of a result."""

    as_json: Annotated[bool, Option("--json", help="Print JSON and nothing else.", metavar="")] = False

    def emit(
        self, result: Result[T] | T, view: Callable[[T], None], data: object = None, notes: Sequence[str] = ()
    ) -> None:
        """Print the result through its `view`, or as JSON.

        In JSON, `data` takes the place of the result if it is given, and the `notes` go to standard error.
        """
        if not self.as_json:
            if isinstance(result, Result):
                return view(result.typed)
            return view(result)
        remark_notes(notes)
        if data is None:
            data = result
        print(json.dumps(data, indent=2, allow_nan=False, default=_for_json))


def _for_json(value: object) -> object:
    """Return a dataclass as plain values, and anything else that JSON lacks, such as a path, as text."""
    flat = plain(value)
    if flat is value:
        return str(value)
    return flat


@dataclass(frozen=True)
class Reader(Output):
    """The options of a command that reads a campaign."""

    db: Db = None
    given_earlier: ClassVar[Path | None] = None  # A --db that came before the command's name.

    @property
    def named(self) -> Path | None:
        """The file that --db or $LAB_DB names, if either does."""
        named = self.db or Reader.given_earlier or os.environ.get("LAB_DB")
        if not named:
            return None
        return at_home(Path(named))

    def open(self, user: str | None = None) -> Campaign:
        """Open the campaign, and print any warnings about its file."""
        if self.is_missing():
            raise LabError(
                "There is no campaign in this folder.",
                "Start one with `lab propose` or `lab init`, or pass $db.",
            )
        campaign = Campaign.open(
            self.named or DEFAULT_FILE, user=user, progress=printing.progress, warn=False
        )
        remark_notes([*campaign.transactions.file.news, *campaign.transactions.file.warnings()])
        return campaign

    def is_missing(self) -> bool:
        """Return whether no file is named and there is no ./lab.db. Refuse if a parent folder has one."""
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
    """The options of a command that may change a campaign."""

    by: Annotated[
        str | None, Help("Who is doing this. Default: $LAB_USER, else your login.", metavar="NAME")
    ] = None

    def open(self, user: str | None = None) -> Campaign:
        """Open the campaign, so that changes are signed with the name from --by."""
        return super().open(user or self.by)

    def asking(self, step: Callable[..., T], *, confirm: bool) -> Callable[[Campaign], T]:
        """Wrap a `step` that stores values, so that a person at a terminal is asked about any likely slip.

        It is called as `step(campaign, confirmed=...)`. The question is put with the file unlocked.
        """

        def action(campaign: Campaign) -> T:
            campaign.transactions.asks = not self.as_json and printing.is_watched()
            try:
                return step(campaign, confirmed=confirm)
            except Unconfirmed as question:
                printing.say(question.cause, "bold yellow")
                answer = printing.choose(QUESTION, ANSWERS, "no")
            if answer == "no":
                raise LabError("Nothing was stored.", "Correct the value, and enter it again.")
            campaign.transactions.asks = False
            return step(campaign, confirmed=answer == "yes")

        return action

    def overruling(self, step: Callable[..., T], *, force: bool) -> T:
        """Run `step(force=...)`. If another's claim is in the way, ask a person at a terminal about it."""
        try:
            return step(force=force)
        except Conflict as conflict:
            if "force" not in conflict.fields or self.as_json or not printing.is_watched():
                raise
            printing.say(conflict.cause, "bold yellow")
        if printing.choose("They may have started. Go on all the same?", ("yes", "no"), "no") == "no":
            raise LabError("Nothing was changed.")
        return step(force=True)

    def creating(self, action: Callable[[Campaign], T], *, keep: bool = True) -> T:
        """Run `action` on the campaign, or on a new ./lab.db if there is none.

        The new file appears only if the action succeeds, and never if `keep` is false.
        """
        if not self.is_missing():
            return action(self.open())

        def on_new_campaign(path: Path) -> T:
            return action(Campaign.create(path, user=self.by, progress=printing.progress))

        if not keep:
            with tempfile.TemporaryDirectory() as scratch:
                return on_new_campaign(Path(scratch) / DEFAULT_FILE)
        try:
            with drafting(DEFAULT_FILE) as draft:
                result = on_new_campaign(draft)
        except FileExists:  # Someone else created it meanwhile, so ours was thrown away.
            return action(self.open())
        file_changes.changed.add(DEFAULT_FILE.absolute())
        created = f"Created ./{DEFAULT_FILE} from the built-in library."
        if self.as_json:
            remark(created)
        else:
            printing.say(created)
        return result
