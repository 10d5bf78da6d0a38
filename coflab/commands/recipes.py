"""Commands about how a COF is made."""

from coflab.commands.context import Writer
from coflab.commands.options import Id, Reason
from coflab.report.terminal import recipes as view


def recipes(*, lab: Writer) -> None:
    """List the starting recipes."""
    lab.emit(lab.open().recipes(), view.recipes)


def retry(id: Id, *, reason: Reason = "", lab: Writer) -> None:
    """Give a COF that failed another go."""
    lab.emit(lab.open().retry(id, reason=reason), view.retried)
