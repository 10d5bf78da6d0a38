"""The options that commands share. A dataclass among a command's parameters is a group of them."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, cast, get_args

from typer import Argument, BadParameter, Option

from coflab.arguments import ConditionWords, ReadingWords
from coflab.errors import LabError, as_flag
from coflab.loop.round_settings import Help

CONDITIONS = "Conditions"
READING = "How to read the file"

Reason = Annotated[str, Help("Why; kept in the history.", metavar="TEXT")]
DryRun = Annotated[bool, Help("Show what would happen, and store nothing.")]
Confirm = Annotated[bool, Help("Believe a value that looks like a slip of unit, without asking.")]
SkipUnusable = Annotated[bool, Help("Leave out the rows of a list that are no monomers, and name each.")]
Force = Annotated[bool, Help("Overwrite a file that was edited, or is not from coflab.")]
Id = Annotated[str, Argument(metavar="ID", help="Such as COF-343, TAPB+TFB, TpPa-1 or your own name.")]
Seed = Annotated[int, Help("The same campaign and seed give the same answer.")]
ModelName = Annotated[str, Help("ensemble; or nets or gp alone.", metavar="NAME")]
Scheduler = Annotated[str | None, Help("Run on the Dask cluster at this address.", metavar="ADDRESS")]
Forget = Annotated[bool, Help("Drop what you said of this file before.", READING)]


@dataclass(frozen=True)
class AssayConditions:
    """The options that give the conditions of an assay."""

    agent: Annotated[str | None, Help("Sacrificial agent, such as ethanol; or none.", CONDITIONS)] = None
    agent_fraction: Annotated[str | None, Help("Its amount, such as 10% or 0.1 M.", CONDITIONS)] = None
    gas: Annotated[str | None, Help("O2, air, N2, CO2, or a share of O2 such as 50%.", CONDITIONS)] = None
    ph: Annotated[str | None, Help("pH of the liquid.", CONDITIONS)] = None
    light: Annotated[str | None, Help('Such as "Xe, >420 nm".', CONDITIONS)] = None
    loading: Annotated[str | None, Help("Catalyst in g/L.", CONDITIONS)] = None
    cocatalyst: Annotated[str | None, Help('Such as "3 wt% Pt"; or none.', CONDITIONS)] = None
    water: Annotated[str | None, Help("Such as seawater or tap water; or pure.", CONDITIONS)] = None
    other: Annotated[str | None, Help('Your own, such as "temperature: 40 °C".', CONDITIONS)] = None

    @property
    def words(self) -> ConditionWords:
        """The conditions as keyword arguments for a method of `Campaign`."""
        return cast(ConditionWords, vars(self))


@dataclass(frozen=True)
class HowToRead:
    """The options that overrule how a file is read."""

    sheet: Annotated[list[str] | None, Help("A worksheet to read; repeat for more.", READING, "NAME")] = None
    map: Annotated[
        list[str] | None,
        Help(
            'What a column holds, such as "Probe=id" or "TON=property"; repeat for more.',
            READING,
            "HEADING=FIELD",
        ),
    ] = None
    answer: Annotated[
        list[str] | None,
        Help(
            "What some words in the sheet mean, as a question offers; repeat for more.",
            READING,
            "WORDS=MEANING",
        ),
    ] = None
    skip_row: Annotated[
        list[str] | None,
        Help('A line to leave out, such as 7 or "Round 2:7"; repeat for more.', READING, "LINE"),
    ] = None
    decimal: Annotated[str | None, Help("point or comma.", READING, "MARK")] = None
    encoding: Annotated[str | None, Help("Such as cp1250 or gb18030.", READING, "NAME")] = None

    def words(self, unit: str | None = None) -> ReadingWords:
        """Return these options as keyword arguments for a method of `Campaign`."""
        columns: dict[str, str] = {}
        for pair in self.map or ():
            heading, _, name = pair.rpartition("=")
            if not (heading.strip() and name.strip()):
                raise LabError(f"'{pair}' is not a heading and a field.", 'Write it as in $map "Probe=id".')
            if columns.setdefault(heading, name) != name:
                raise LabError(f"The column '{heading}' is mapped twice.", "Give it one field.")
        answers = named_values(self.answer, '$answer "FAIL=skip"')
        return ReadingWords(
            sheets=self.sheet or (),
            columns=columns,
            answers=answers,
            unit=unit,
            decimal=self.decimal,
            encoding=self.encoding,
            skip_rows=self.skip_row or (),
        )


def named_values(pairs: list[str] | None, example: str) -> dict[str, str]:
    """Parse the NAME=VALUE pairs of a repeated option. A refusal shows the `example`."""
    found: dict[str, str] = {}
    for pair in pairs or ():
        name, _, value = (part.strip() for part in pair.rpartition("="))
        if not (name and value):
            raise LabError(f"'{pair[:80]}' is not a name and a value.", f"Write it as in {example}.")
        if name in found:
            raise LabError(f"{name} is given twice.", "Give it once.")
        found[name] = value
    return found


def at_home(value: Any) -> Any:
    """Expand a leading ~/, which Windows' shells leave to us. A name such as ~5mg.csv is just a name."""
    if isinstance(value, list):
        return [at_home(item) for item in value]
    if isinstance(value, Path) and value.parts[:1] == ("~",):
        return value.expanduser()
    return value


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command in a function whose signature Typer can read.

    Typer has no groups of options. A parameter that is a dataclass is therefore spread out into one option
    for each of its fields, and put together again when the command is called.
    """
    groups: dict[str, Any] = {}
    options: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            options += map(_option, signature(groups[name]).parameters.values())
        else:
            options.append(_option(parameter))

    @wraps(command)
    def run(**given: Any) -> None:
        arguments = {name: at_home(value) for name, value in given.items()}
        grouped = {}
        for name, group in groups.items():
            grouped[name] = group(**{field: arguments.pop(field) for field in signature(group).parameters})
        command(**arguments, **grouped)

    run.__signature__ = signature(command).replace(parameters=options)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in options}
    return run


def _explaining(parser: Callable[[str], object]) -> Callable[[object], object]:
    """Wrap an option's parser, since Typer would replace the words of its refusal by its own."""

    def parse(value: object) -> object:
        try:
            return parser(str(value))
        except LabError as refusal:
            raise BadParameter(str(refusal)) from None

    return parse


def _option(parameter: Parameter) -> Parameter:
    """Return the parameter as keyword-only, with its `Help` turned into a Typer `Option`."""
    kind, described = get_args(parameter.annotation) or (None, None)
    if isinstance(described, Help):
        flags = [as_flag(parameter.name)]
        if len(parameter.name) == 1:
            flags.append(f"-{parameter.name}")
        # Python's type names stay out of the help: a flag takes nothing, and the rest a VALUE.
        metavar = "" if kind is bool else described.metavar
        parser = None
        if described.parser:
            parser = _explaining(described.parser)
        option = Option(
            *flags,
            help=described.text,
            metavar=metavar,
            parser=parser,
            rich_help_panel=described.group,
            show_default=parameter.default != "",
        )
        parameter = parameter.replace(annotation=Annotated[kind, option])
    return parameter.replace(kind=Parameter.KEYWORD_ONLY)
