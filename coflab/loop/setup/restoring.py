"""Going back to a backup. What was in its place is kept beside it, so a restore can always be undone."""

import os
from pathlib import Path

from coflab.arguments import checked_text
from coflab.db.file import CampaignFile, Damaged, Foreign
from coflab.errors import LabError
from coflab.loop.outputs.setup_outputs import LaterChange, Restored
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions, acting_user
from coflab.wording import change_tag, counted, to_the_minute

_OWN_FOLDER = "Choose another file, or restore this one in an empty folder."


def restore(
    path: Path, backup: Path, user: str | None, *, dry_run: bool = False, reason: str = ""
) -> Restored:
    """Put a backup in the place of the campaign at `path`, which may be damaged or missing."""
    reason = checked_text(reason, "reason")
    source, saved = _read_backup(backup)
    if path.exists() and path.samefile(backup):
        raise LabError(f"{backup.name} is the campaign itself.", "Name a backup of it, or another $db.")
    is_sound, present = _read_present(path)
    lacking = []
    if present:
        _check_belongs(backup, saved, present)
        lacking = [
            LaterChange(change.at, change.who, f"{change_tag(change.action)}: {change.what}")
            for change in present.changes.values()
            if saved.changes.get(change.id) != change
        ]
    kept = None
    if not dry_run:
        kept = CampaignFile(path).restore(source, acting_user(user), reason, is_sound=is_sound)
        CampaignFile.open(path).watch()  # Whoever restored it need not be told so later.
    return Restored(
        path=path.absolute(),
        backup=backup.absolute(),
        kept=kept,
        dry_run=dry_run,
        simulated=saved.pool.setup.simulated,
        measurements=len(saved.measurements),
        rounds=saved.round,
        lacking=lacking,
        notes=_notes(saved, present, len(lacking), has_file=bool(kept) or (dry_run and path.exists())),
    )


def _read_backup(backup: Path) -> tuple[CampaignFile, Snapshot]:
    """Open a backup and read all of it, without changing it even if its format is old."""
    if not backup.exists():
        raise LabError(f"There is no file {backup}.", "Check its name and folder.")
    try:
        file = CampaignFile.open(backup, migrate=False)
        return file, Transactions(file).read()
    except Foreign:
        raise LabError(
            f"{backup.name} is not a backup of a campaign, so nothing was restored.",
            "Choose a .db file from `lab backup`. A workbook of results goes to `lab import`.",
        ) from None
    except Damaged:
        raise LabError(
            f"{backup.name} is damaged or cut short, so nothing was restored.",
            "Copy it again, or choose another backup.",
        ) from None
    except LabError as error:  # Name the file alone, since an upload is kept in a temporary folder.
        raise LabError(error.cause.replace(str(backup.absolute()), backup.name), error.fix) from None


def _read_present(path: Path) -> tuple[bool, Snapshot | None]:
    """Return whether SQLite can still use the campaign's file, and the campaign if it can be read."""
    if not os.path.lexists(path):
        return False, None
    try:
        file = CampaignFile.open(path, migrate=False)
    except (Damaged, Foreign):
        # A crash can leave an empty file. Anything else that is sound and not ours is a mistyped path.
        if not path.is_file() or (path.stat().st_size and CampaignFile(path).is_of_another_program()):
            raise LabError(f"{path} is not a campaign, and was left untouched.", "Check $db.") from None
        return False, None
    try:
        return True, Transactions(file).read()
    except Damaged:
        return True, None


def _check_belongs(backup: Path, saved: Snapshot, present: Snapshot) -> None:
    """Refuse the backup of another campaign, unless nothing has been done in this one yet."""
    if saved.pool.setup.identity == present.pool.setup.identity:
        return
    if saved.pool.setup.simulated:
        raise LabError(f"{backup.name} is a simulated campaign, and no backup of this one.", _OWN_FOLDER)
    if present.pool.setup.simulated:
        raise LabError(f"This campaign is simulated, and {backup.name} is a real one.", _OWN_FOLDER)
    if present.versions or present.rounds:
        first = saved.changes[1]
        raise LabError(
            f"{backup.name} is of another campaign, which {first.who} started on {first.at[:10]}.",
            _OWN_FOLDER,
        )


def _notes(saved: Snapshot, present: Snapshot | None, lacking: int, *, has_file: bool) -> list[str]:
    last = saved.changes[len(saved.changes)]
    notes = [
        f"The backup has {counted(len(saved.measurements), 'measurement')} and "
        f"{counted(saved.round, 'round')}. Its last change was by {last.who}, "
        f"at {to_the_minute(last.at)} UTC."
    ]
    if saved.pool.setup.simulated:
        notes.append("Warning: it is a simulated campaign, so it takes no real results.")
    if present is None:
        if has_file:
            notes.append(
                "Warning: the file that it replaces is damaged, so what the backup lacks is not known."
            )
    elif saved.pool.setup.identity != present.pool.setup.identity:
        notes.append("Warning: it is of another campaign than the one it replaces, which has no results.")
    elif lacking:
        notes.append(
            f"Warning: it lacks {counted(lacking, 'change')} of the campaign that it replaces, which has "
            f"{counted(len(present.measurements), 'measurement')} and {counted(present.round, 'round')}."
        )
    else:
        notes.append("It lacks nothing of the campaign that it replaces.")
    return notes
