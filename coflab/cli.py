"""The commands, in the order that `lab --help` lists them, and the edge where errors become messages."""

import sys
from dataclasses import fields
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from coflab.commands import streams
from coflab.commands.context import Db, Reader
from coflab.commands.options import for_typer
from coflab.errors import LabError
from coflab.loop.round_settings import Help, Settings
from coflab.report.terminal.printing import say
from coflab.version import __version__

# Each is a module of `coflab.commands` and a function in it. Only the module that is asked for is loaded.
PANELS = {
    "In a browser": ["setup_commands:serve"],
    "The loop": [
        "setup_commands:init",
        "round_commands:propose",
        "record_commands:record",
        "round_commands:status",
        "round_commands:report",
    ],
    "At the bench": [
        "record_commands:sheet",
        "bench_commands:plate",
        "record_commands:cycles",
        "record_commands:fail",
        "round_commands:retry",
        "round_commands:pick",
        "round_commands:cancel",
        "round_commands:claim",
        "record_commands:bands",
        "bench_commands:pxrd",
        "bench_commands:uvvis",
    ],
    "The record": [
        "record_commands:import_",
        "record_commands:template",
        "record_commands:history",
        "record_commands:amend",
        "record_commands:confirm",
        "record_commands:retract",
        "record_commands:export",
        "record_commands:backup",
        "setup_commands:restore",
    ],
    "The model": [
        "model_commands:show",
        "model_commands:structure",
        "model_commands:screen",
        "model_commands:predict",
        "model_commands:validate",
        "model_commands:explain",
        "setup_commands:suggest",
    ],
    "Try it out": ["model_commands:demo", "model_commands:replay"],
    "Set-up": [
        "round_commands:plan",
        "setup_commands:add",
        "setup_commands:name",
        "setup_commands:linkages",
        "setup_commands:rules",
        "setup_commands:exclude",
        "round_commands:recipes",
        "record_commands:calibration",
    ],
}
# The commands that have subcommands. They are listed last, under "Set-up".
GROUPS = {
    "objectives": "setup_commands:objectives_app",
    "tiers": "bench_commands:tiers_app",
    "conditions": "setup_commands:conditions_app",
    "monomers": "setup_commands:monomers_app",
    "stock": "setup_commands:stock_app",
    "pool": "setup_commands:pool_app",
}
TAKE_NEGATIVE_VALUES = ("record", "amend")
# Options that an alias or a script sets, and its user then overrides. These may be given twice.
OVERRIDABLE = {
    *(field.name for field in fields(Settings)),
    *("db", "by", "seeds", "first_seed", "rounds", "top", "sort", "scale", "scheduler"),
    *("min_availability", "noise", "out", "folder"),
}


class _PlainHelp:
    def get_help_option(self, context: Any) -> Any:
        """Return the --help option, which would otherwise be listed as taking a <bool>."""
        option = super().get_help_option(context)  # type: ignore[misc]
        option.metavar = ""
        return option


class _Group(_PlainHelp, TyperGroup):
    pass


class _Command(_PlainHelp, TyperCommand):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        """Refuse an option that is given twice, since the parser would silently keep only its last value."""
        _, _, given = self.make_parser(context).parse_args(list(words))
        for option in given:
            holds_data = option.name not in OVERRIDABLE and not getattr(option, "is_flag", False)
            if holds_data and not option.multiple and given.count(option) > 1:
                raise LabError(f"{option.opts[0]} is given twice, and takes one value.", "Give it once.")
        return super().parse_args(context, words)


def _top_options(*, db: Db = None, version: Annotated[bool, Help("Show the version.")] = False) -> None:
    # These are the options that come before a command's name.
    Reader.given_earlier = db
    if version:
        say(f"coflab {__version__}")
        raise typer.Exit


def build_app(first_word: str = "") -> typer.Typer:
    """Return the program with only the command that `first_word` names, or with all if it names none.

    Typer works through every option of every command that it is given, which takes longer than most steps.
    """
    app = typer.Typer(
        cls=_Group,
        help="Which COF to make next, and the record of what was made. Start with: lab propose --n 8",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help"]},
    )
    app.callback(invoke_without_command=True)(for_typer(_top_options))
    names = [_name(command) for commands in PANELS.values() for command in commands] + list(GROUPS)
    if first_word in names:
        wanted = [first_word]
    else:
        wanted = names
    for panel, commands in PANELS.items():
        for command in commands:
            if _name(command) in wanted:
                app.command(
                    _name(command),
                    cls=_Command,
                    rich_help_panel=panel,
                    context_settings={"ignore_unknown_options": _name(command) in TAKE_NEGATIVE_VALUES},
                )(for_typer(_loaded(command)))
    for name, group in GROUPS.items():
        if name in wanted:
            app.add_typer(_adapted(_loaded(group)), name=name, rich_help_panel="Set-up")
    return app


def _name(command: str) -> str:
    return command.partition(":")[2].rstrip("_")


def _loaded(command: str) -> Any:
    return resolve_name(f"coflab.commands.{command}")


@cache  # The group is changed in place, and so only once.
def _adapted(group: typer.Typer) -> typer.Typer:
    """Give a group and its commands our classes, and signatures that Typer can read."""
    group.info.cls = _Group
    if group.registered_callback and group.registered_callback.callback:
        group.registered_callback.callback = for_typer(group.registered_callback.callback)
    for entry in group.registered_commands:
        entry.cls = _Command
        if entry.callback:
            entry.callback = for_typer(entry.callback)
    return group


def main() -> None:
    """Run the command that `sys.argv` names, and exit. A refusal becomes a message and exit code 1."""
    with streams.guarded():
        app = build_app(*sys.argv[1:2])
        try:
            # On Windows, Typer would expand ~, * and %NAME% in every argument, notes and SMILES included.
            get_command(app)(prog_name="lab", windows_expand_args=False)
        except LabError as refusal:
            streams.remark(f"Error: {refusal}", "red")
            sys.exit(1)
