"""`Campaign`, the Python API: each step of a `Session`, with its result as a dict or a DataFrame."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import pandas as pd

from coflab.loop.options import Settings
from coflab.loop.outputs.common import Prediction
from coflab.loop.outputs.model_outputs import Screened
from coflab.loop.outputs.record_outputs import Audit, History
from coflab.plain import plain
from coflab.session import Session

P = ParamSpec("P")
Typed = TypeVar("Typed")
_STOCK = ["id", "role", "abbreviation", "name", "smiles", "groups", "status", "price", "lead_days", "note"]


def _frame(results: Sequence[object], about: object = None, columns: Sequence[str] = ()) -> pd.DataFrame:
    rows = plain(results)
    frame = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(columns))
    for column in frame.columns:
        # Missing text or counts stay None, as in the JSON. pandas would make them NaN, and the counts floats.
        if frame[column].hasnans and not any(isinstance(row.get(column), float) for row in rows):
            frame[column] = pd.Series([row.get(column) for row in rows], dtype=object)
    frame.attrs = {"notes": [], **(plain(about) or {})}
    return frame


def _listed(name: str, columns: Sequence[str] = ()) -> Callable[[Any], pd.DataFrame]:
    """For a result whose field `name` holds the rows."""

    def flatten(result: Any) -> pd.DataFrame:
        frame = _frame(getattr(result, name), result, columns)
        del frame.attrs[name]
        return frame

    return flatten


def _history(result: History | Audit) -> pd.DataFrame:
    columns = "when who action what why" if isinstance(result, Audit) else "id value bound"
    return _frame(result.entries, result.about, columns.split())


def _ranking(result: Screened) -> pd.DataFrame:
    result.table.attrs = plain(result)
    return result.table


def _step(
    step: Callable[Concatenate[Session, P], Typed], flatten: Callable[[Typed], Any] = plain
) -> Callable[Concatenate["Campaign", P], Any]:
    @wraps(step)
    def method(self: "Campaign", /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return flatten(step(self._session, *args, **kwargs))

    return method


def _proposing(settings: Callable[P, Settings]) -> Callable[Concatenate["Campaign", P], pd.DataFrame]:
    @wraps(Settings.__init__, assigned=())
    def propose(self: "Campaign", /, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        """Retrain, and open a round of `n` candidates. The predictions are NaN until there is a model."""
        asked = settings(*args, **kwargs)
        frame = (
            _listed("batch")(self._session.propose(asked))
            if asked.assays is None
            else _listed("assays")(self._session.assays(asked))
        )
        return frame.astype({field.name: float for field in fields(Prediction)})

    return propose


def _opening(start: Callable[P, Session]) -> "classmethod[Campaign, P, Campaign]":
    @wraps(start.__func__)  # type: ignore[attr-defined]
    def opened(cls: type["Campaign"], /, *args: P.args, **kwargs: P.kwargs) -> "Campaign":
        return cls(start(*args, **kwargs))

    return classmethod(opened)


class Campaign:
    """One campaign, kept in one SQLite file. Get one from `create` or `open`.

    Every method either stores all of its change or raises `LabError` and stores nothing. Tables come back
    as DataFrames, with any remarks in `attrs["notes"]`; everything else as a dict of plain values.
    """

    def __init__(self, session: Session) -> None:
        if not isinstance(session, Session):
            raise TypeError("Use Campaign.open(path) or Campaign.create(path).")
        self._session = session
        for warning in session.file.warnings():
            warnings.warn(warning.removeprefix("Warning: "), stacklevel=3)

    @property
    def path(self) -> Path:
        return self._session.file.path

    def __repr__(self) -> str:
        return f"Campaign.open({str(self.path)!r})"

    create = _opening(Session.create)
    open = _opening(Session.open)
    propose = _proposing(Settings)
    cancel = _step(Session.cancel, _frame)
    claim = _step(Session.claim, _frame)
    monomers = _step(Session.monomers, _frame)
    stock = _step(Session.stock, lambda entries: _frame(entries, columns=_STOCK))
    history = _step(Session.history, _history)
    screen = _step(Session.screen, _ranking)
    suggest = _step(
        Session.suggest, _listed("suggestions", ["smiles", "partner", "predicted", "low", "high"])
    )
    pick = _step(Session.pick)
    plan = _step(Session.plan)
    record = _step(Session.record)
    fail = _step(Session.fail)
    bands = _step(Session.bands)
    import_file = _step(Session.import_file)
    amend = _step(Session.amend)
    confirm = _step(Session.confirm)
    retract = _step(Session.retract)
    retry = _step(Session.retry)
    vary = _step(Session.vary)
    objectives = _step(Session.objectives, _listed("objectives"))
    add_objective = _step(Session.add_objective, _listed("objectives"))
    remove_objective = _step(Session.remove_objective, _listed("objectives"))
    recipes = _step(Session.recipes)
    calibration = _step(Session.calibration)
    exclude = _step(Session.exclude)
    conditions = _step(Session.conditions)
    add = _step(Session.add)
    name = _step(Session.name)
    linkages = _step(Session.linkages)
    rules = _step(Session.rules)
    add_monomers = _step(Session.add_monomers)
    add_candidates = _step(Session.add_candidates)
    set_stock = _step(Session.set_stock)
    import_stock = _step(Session.import_stock)
    opening_notes = _step(Session.opening_notes)
    status = _step(Session.status)
    show = _step(Session.show)
    report = _step(Session.report)
    predict = _step(Session.predict)
    validate = _step(Session.validate)
    explain = _step(Session.explain)
    sheet = _step(Session.sheet)
    export = _step(Session.export)
    template = _step(Session.template)
    backup = _step(Session.backup)
    replay = staticmethod(
        wraps(Session.replay)(lambda *args, **kwargs: plain(Session.replay(*args, **kwargs)))
    )


# pickle finds a method by these names, and a process pool needs that.
for _name, _member in vars(Campaign).items():
    if hasattr(_method := getattr(_member, "__func__", _member), "__wrapped__"):
        _method.__module__, _method.__name__, _method.__qualname__ = __name__, _name, f"Campaign.{_name}"
