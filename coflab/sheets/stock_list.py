"""Reading an inventory or a shopping list.

Each row is a bottle: on the shelf, empty, to buy, or not to be had.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from coflab.domain import inventory
from coflab.domain.inventory import State
from coflab.domain.spelling import is_blank, keyword, plain, quoted, split_quantity
from coflab.errors import BadRow, LabError, Line
from coflab.sheets.monomer_list import ABBREVIATION, INCHI, SMILES
from coflab.sheets.table.layout import Field, Layout
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table, read_table
from coflab.sheets.table.sheet import FilledRow, Sheet

_THING = r"(monomer|compound|chemical|reagent|linker|substance|molecule|material|item|product|building block)"
_AMOUNT = r"(amount|quantity|qty|mass|weight|volume|grams|stock)"
_STRUCTURES = ("smiles", "inchi")
_NAMES = ("name", "monomer", "title", "abbreviation")
_IDENTITIES = (*_STRUCTURES, "id", *_NAMES, "cas", "listed")  # The surest first.
# The keys that can say whether a bottle is there.
_STATING = ("status", "in_stock", "is_empty", "to_order", "left", "amount")
# In a title, a subtitle or a file's name.
_WANTED = r"\b(to (buy|order)|(shopping|order|wish) ?list)\b"
_TO_BUY = re.compile(rf"(?i){_WANTED}|\b(price ?list|quot(e|es|ation)|catalog(ue)?)\b")
# The keys of the columns that give each term of a stock entry. A status may add to the note.
_TERMS = {"price": {"price", "paid"}, "lead_days": {"lead_time"}, "note": {"note", "status"}}
# Headings under which a 0 is a rating or a threshold, and not an empty bottle.
_RATING = re.compile(r"(?i)hazard|health|flammab|reactiv|instab|nfpa|\b(min|max|minimum|threshold|charge)\b")
_NO_PRICE = re.compile(r"(on )?(request|quote)|[ie]nquire|poa|free|gift")
_NOTHING = re.compile(r"0([.,]0*)? ?(m?g|m?l|%)?")


def _any_unit(unit: str) -> bool:
    return bool(re.fullmatch(r"(?i)[mkµu]?[gl]( ?(/|or) ?m?[gl])?|grams|%|bottles|m?mol", unit))


STOCK_LAYOUT = Layout(
    fields=[
        Field("smiles", rf"(molecule )?{SMILES}"),
        Field("inchi", rf"{INCHI} ?(key)?"),
        Field("id", r"(monomer )?id"),
        Field("cas", r"cas( ?(rn|no|nr|number|nummer|#|registry number|号))?|real cas"),
        Field(
            "name",
            rf"(({_THING}|full|iupac|ca index|common|english|container|sample|entity) )?names?"
            rf"|name of (the )?{_THING}",
        ),
        Field("name", r"bezeichnung|nom|nombre|(药品|试剂|化学品|英文)?名称?"),
        Field("monomer", rf"{_THING}s?|chemikalie|substanz|stoff|produit|reactivo"),
        Field("title", rf"(entity |resource )?title|({_THING} )?description"),
        Field(
            "title", rf"((our|my|lab|cof|list of) )+{_THING}s|{_THING}s (in|on|we) .+|({_THING}s? )?inventory"
        ),
        Field("title", r"(our|my|list of) bottles"),
        Field("abbreviation", ABBREVIATION),
        Field("listed", r"(di|tri)?(amine|aldehyde)s?( monomers| linkers)?"),
        Field(
            "status",
            r"((stock|inventory|order|container|bottle|item|checkout) )?(status|state)"
            r"|availability|zustand|état|estado|状态",
        ),
        Field("in_stock", r"(in )?stock(ed)?|(on )?(the )?shelf|in (the )?lab|have( it)?|vorhanden"),
        Field("in_stock", r"(is )?available"),
        Field("ordered", r"(date )?ordered( on)?|order date"),
        Field("received", r"(date )?(received|arrived|delivered)( on| date)?"),
        Field(
            "is_empty",
            r"(is )?(date )?(empty|emptied|used up|finished|disposed|discarded|disposal|archived|deleted)"
            r"( (date|on|at))?|leer|entsorgt",
        ),
        Field("to_order", r"to (buy|order)|on order|(needs? (to )?)?re ?order"),
        Field(
            "left",
            rf"(({_AMOUNT}|%|percent) )?(left|remaining|stored|on hand)|{_AMOUNT} (in stock|available)"
            rf"|balance|(current|remaining|available|stock) {_AMOUNT}|(fill|stock) level"
            r"|(no of |number of |# )?(bottles|containers)"
            r"|(rest)?bestand|restmenge|füllstand|剩余量?|余量|库存量?",
            _any_unit,
        ),
        Field(
            "amount",
            r"(real )?amount|quantity|qty|mass|volume|how much|menge|quantité|cantidad|数量",
            _any_unit,
        ),
        Field("used", rf"({_AMOUNT} )?(used|consumed)|used {_AMOUNT}", _any_unit),
        Field("size", r"((pack|package|container|bottle|unit) )?size|gebinde(grösse)?|规格", _any_unit),
        Field(
            "price",
            r"(unit |list )?(price|cost)|preis|prix|precio|价格|单价",
            lambda unit: bool(inventory.currencies_in(unit)),
        ),
        Field(
            "paid",
            r"(price |amount )?paid|purchase (price|cost)",
            lambda unit: bool(inventory.currencies_in(unit)),
        ),
        Field("currency", r"currency"),
        Field("lead_time", r"(lead|delivery|shipping)( ?time)?", inventory.is_lead_time_unit),
        Field(
            "location",
            r"(storage )?(location|place)( path)?|storage( name)?|where|cabinet|cupboard|room"
            r"|(stand|lager)ort|(存放)?位置",
        ),
        Field("note", r"notes?|comments?|remarks?|bemerkung(en)?|备注"),
        Field("campaign", r"campaign( id)?"),
    ],
    identities=_IDENTITIES,
    is_usable=lambda keys: bool(keys & set(_IDENTITIES)),
    advice=lambda keys: (
        "has no column that names the monomers.",
        "If those are names, put each on a line of its own. If that row is a bottle, add a row of headings. "
        "Otherwise pass $map HEADING=name.",
    ),
    worksheets="stock|inventory|shopping list",
    is_certain=lambda columns: any(column.field.key in (*_STATING, "size", "price") for column in columns),
    bare_heading="name",
)


@dataclass(frozen=True)
class StockRow:
    """One bottle. A `fault` or a `warning` only matters if the bottle turns out to hold a monomer."""

    line: Line
    names: tuple[str, ...]  # All that says what is in it, the surest first.
    state: State = "shelf"
    price: float | None = None
    lead_days: float | None = None
    note: str = ""
    cas: str = ""
    called: str = ""  # The name to show.
    fault: BadRow | None = None
    warning: str = ""
    # The fields of a stock entry that its list speaks of, if only by a blank cell. The others are kept.
    stated: frozenset[str] = field(default=frozenset({"status"}), compare=False)


def read_stock(
    path: str | Path, asked: ReadingOptions | None = None, unstated: State | None = None
) -> Table[StockRow]:
    """Return a row for each bottle. `unstated` is the state of the rows that do not give their own."""
    currencies: set[str] = set()
    return read_table(path, STOCK_LAYOUT, asked, lambda sheet: _Inventory(sheet, unstated, currencies).rows())


class _Inventory:
    """Reads the bottles of one worksheet. `currencies` are those met so far in the file."""

    def __init__(self, sheet: Sheet, unstated: State | None, currencies: set[str]) -> None:
        self._sheet = sheet
        self._unstated = unstated
        self._currencies = currencies
        self._lists = self._settle_identities()
        self._units = sheet.units
        self._distinct: dict[str, set[str]] = {}
        self._currencies |= inventory.currencies_in(self._units.get("price", ""))
        titles = [remark.text for remark in sheet.remarks() if remark.scope == "title"]
        self._title = re.sub("[-_]", " ", "\n".join([sheet.name, *titles]))
        self._is_order = bool(_TO_BUY.search(self._title))
        self._terms = frozenset(term for term, keys in _TERMS.items() if keys & sheet.columns.keys())

    def rows(self) -> list[StockRow]:
        self._ask_about_unread_states()
        return [bottle for bottles in self._sheet.read(self._bottles) for bottle in bottles]

    def _settle_identities(self) -> list[str]:
        """Choose the columns that say what is in a bottle, and return the keys of side-by-side lists."""
        sheet = self._sheet
        lists = sheet.candidates.pop("listed", [])
        sheet.drop("listed")
        if not sheet.columns.keys() & {*_STRUCTURES, *_NAMES, "cas"}:
            keys = [f"listed#{column.place}" for column in lists]
            sheet.columns |= dict(zip(keys, lists, strict=True))
            return keys
        # Beside a name, a plain "ID" numbers the bottles, and A3 would pass for one of our monomers.
        column = sheet.columns.get("id")
        if column and keyword(column.heading) == "id" and not (column.field.is_literal or sheet.campaign):
            sheet.drop("id")
        return []

    def _ask_about_unread_states(self) -> None:
        """Ask about any column with an unknown heading that may say which bottles are empty."""
        keys = self._sheet.columns.keys()
        is_bare = not keys & set(_STATING)
        for column, texts in self._sheet.unused():
            if _RATING.search(column.heading):
                continue
            has_amounts = any(re.fullmatch(r"[~<>]? ?[0-9.,]+ ?m?[gl]", keyword(text)) for text in texts)
            for text in sorted(texts):
                # A 0 with no unit could be anything, so it counts only where nothing else gives a state.
                nothing = _NOTHING.fullmatch(keyword(text))
                is_zero = nothing and "left" not in keys and (nothing[2] or is_bare)
                is_gone = _is_absent(text) or (has_amounts and inventory.state_in(text) == "empty")
                if is_zero or (is_gone and "status" not in keys):
                    raise LabError(
                        f"The column {quoted(column.name)} holds {quoted(text)}, so it may say which bottles "
                        "are empty.",
                        f"If it does, pass {column.mapped_to('status')}. "
                        f"If not, pass {column.mapped_to('ignore')}.",
                    )

    def _bottles(self, record: FilledRow) -> list[StockRow]:
        cells = {key: text for key, text in record.cells.items() if not is_blank(text)}
        if self._lists:
            return [self._bottle(record, cells | {"name": cells[key]}) for key in self._lists if key in cells]
        return [self._bottle(record, cells)]

    def _bottle(self, record: FilledRow, cells: dict[str, str]) -> StockRow:
        for key in cells.keys() & set(_NAMES):
            cells[key], remark = _without_remark(cells[key])
            if remark:
                cells.setdefault("status", remark)
        names = tuple(cells[key] for key in _IDENTITIES if key in cells)
        if not names:
            raise LabError("The row names no monomer.", "Give its id, abbreviation, name or SMILES.")
        called = next((cells[key] for key in _NAMES if key in cells), "")
        note = record.cells.get("note", "")
        cas = plain(cells.get("cas", ""))
        row = StockRow(record.line, names, note=note, cas=cas, called=called)
        try:
            row = replace(row, state=self._state(cells, record.section), stated=self._terms)
        except LabError as error:
            return replace(row, fault=error.at(record.line))
        if not (row.state == "buy" and self._is_only_an_offer(cells, record.section)):
            row = replace(row, stated=row.stated | {"status"})
        if keyword(cells.get("status", "")).startswith(("expired", "quarantine")):
            row = replace(row, note="; ".join(filter(None, [note, cells["status"]])))
        try:
            return replace(row, price=self._price(record, cells), lead_days=self._lead_days(record, cells))
        except LabError as error:
            if row.state == "buy":
                return replace(row, fault=error.at(record.line))
            return replace(row, warning=f"{error.cause} It is not kept.")  # Nothing is bought on it.

    def _state(self, cells: dict[str, str], section: str) -> State:
        """Return the bottle's state.

        Something left in a bottle outweighs an order for the next, and nothing outweighs an empty one.
        """
        said = self._said(cells, section)
        key = "left" if "left" in cells else "amount"
        contents = None
        if key in cells:
            contents = inventory.state_of_amount(cells[key])
            if not (contents or said):
                cause = f"{quoted(cells[key])} is not an amount."
                raise LabError(cause, 'Write it like "5 g", "50%" or "empty".')
        # Words that say how the next bottle can be had tell more than that this one is empty.
        next_bottle = None
        if said in ("buy", "make", "unavailable"):
            next_bottle = said
        if contents and contents != "shelf":
            return next_bottle or contents
        has_some_left = contents and key == "left"
        if has_some_left and said != "empty" and not inventory.is_under_way(cells.get("status", "")):
            return "shelf"
        if "left" not in cells and self._is_used_up(cells):
            return next_bottle or "empty"
        return said or self._unstated or self._implied(cells, section)

    def _is_only_an_offer(self, cells: dict[str, str], section: str) -> bool:
        """Return whether the row says what a bottle costs, and nothing of whether the group has one."""
        is_wanted = re.search(_WANTED, f"{self._title}\n{section}", re.IGNORECASE)
        return not (is_wanted or self._unstated or self._said(cells, section) or cells.keys() & set(_STATING))

    def _is_used_up(self, cells: dict[str, str]) -> bool:
        """Return whether a column of what was used has reached the bottle's amount."""
        used = keyword(cells.get("used", ""))
        had = keyword(cells.get("amount") or cells.get("size", ""))
        if used in ("all", "100%", "100 %"):
            return True
        with suppress(LabError):
            (taken, unit), (whole, own_unit) = split_quantity(used), split_quantity(had)
            units = {unit or self._units["used"], own_unit or self._units.get("amount", "")} - {""}
            return taken >= whole and len(units) <= 1
        return False

    def _said(self, cells: dict[str, str], section: str) -> State | None:
        """Return the state that the row gives in words, if it gives one."""
        if (
            "is_empty" in cells and inventory.is_yes(cells["is_empty"]) is not False
        ):  # Or the date of disposal.
            return "empty"
        states = [inventory.parse_state(cells[key]) for key in ("status", "in_stock") if key in cells]
        if states == ["empty"] and self._is_availability and "price" not in cells:
            if inventory.is_yes(cells.get("in_stock", "")) is False:
                return "unavailable"
            return "empty"
        # A remark counts only if it says that the bottle is not there.
        texts = cells.get("note", ""), cells.get("location", ""), section
        remarks = [inventory.state_in(text) for text in texts if _is_absent(text)]
        if "empty" in remarks:
            states.append("empty")
        if not states and self._is_awaited(cells):
            states.append("buy")
        # "Ordered from Acros" may be how a bottle that has an amount and a place came to be here.
        is_wanted = "buy" in remarks or inventory.is_yes(cells.get("to_order", ""))
        if is_wanted and not states and not ("amount" in cells and "location" in cells):
            states.append("buy")
        if "in_stock" in cells and states[-1] == "shelf" and "empty" not in states:
            return "shelf"  # Whatever has been ordered since.
        order: tuple[State, ...] = ("unavailable", "buy", "make", "empty", "shelf")
        return next((state for state in order if state in states), None)

    def _is_awaited(self, cells: dict[str, str]) -> bool:
        """Return whether the row is of an order that has not arrived."""
        if "received" in cells:
            return inventory.is_yes(cells["received"]) is False
        ordered = inventory.is_yes(cells.get("ordered", ""))
        is_dated = "ordered" in cells and ordered is None
        return bool(ordered) or (is_dated and "received" in self._sheet.columns)

    @property
    def _is_availability(self) -> bool:
        column = self._sheet.columns.get("in_stock")
        return column is not None and keyword(column.heading).startswith("available")

    def _implied(self, cells: dict[str, str], section: str) -> State:
        """Return the state of a row that gives none, from the kind of list that it is on."""
        if self._is_order or _TO_BUY.search(section):
            return "buy"
        is_kept = bool(cells.keys() & {"location", "paid", "received"})
        if "amount" in cells and ("lead_time" not in cells or is_kept or self._has_blanks("amount")):
            return "shelf"
        if self._is_ticked:
            return "empty"
        if cells.keys() & {"price", "lead_time"} and not is_kept:
            if not cells.keys() & {"size", "amount"}:
                return "buy"
        elif is_kept or not self._lists_what_is_there:
            return "shelf"
        raise LabError(
            "Nothing says whether this is on the shelf or to buy.",
            "Give it a status, or give all such rows one with $status 'shelf' or $status 'buy'.",
        )

    def _has_blanks(self, key: str) -> bool:
        return any(map(is_blank, self._cells(key)))

    @property
    def _is_ticked(self) -> bool:
        """Whether a column such as "In stock?" has only ticks, so that a blank in it means no."""
        ticks = {inventory.is_yes(text) for text in self._cells("in_stock") if text}
        return ticks == {True}

    @property
    def _lists_what_is_there(self) -> bool:
        """Whether other rows say that they are on the shelf, so that a silent one may not be."""
        texts = self._cells("status") | self._cells("in_stock")
        return any(inventory.is_yes(text) or inventory.state_of_amount(text) == "shelf" for text in texts)

    def _cells(self, key: str) -> set[str]:
        if key not in self._distinct:
            self._distinct[key] = set()
            if column := self._sheet.columns.get(key):
                self._distinct[key].update(self._sheet.values(column))
        return self._distinct[key]

    def _price(self, record: FilledRow, cells: dict[str, str]) -> float | None:
        key = "price" if "price" in cells else "paid"
        if key not in cells or _NO_PRICE.fullmatch(keyword(cells[key])):
            return None
        mark = record.decimals[key]
        if mark is None and "," in cells[key]:  # Between cells that commas separate, it groups thousands.
            mark = "."
        price = inventory.parse_price(cells[key], mark)
        met = self._currencies | inventory.currencies_in(f"{cells[key]} {cells.get('currency', '')}")
        if len(met) > 1:
            cause = f"The price {quoted(cells[key])} mixes currencies ({', '.join(sorted(met))})."
            raise LabError(cause, "Convert all prices to one.")
        self._currencies.update(met)
        return price

    def _lead_days(self, record: FilledRow, cells: dict[str, str]) -> float | None:
        if "lead_time" not in cells:
            return None
        return inventory.parse_lead_time(
            cells["lead_time"], self._units["lead_time"], record.decimals["lead_time"]
        )


def _is_absent(text: str) -> bool:
    """Return whether words that could be about anything say that a bottle is empty, or only ordered."""
    is_vague = re.match(
        r"(none|nil|nothing|out|missing|not found|waste|approved|pending)\b(?! left| of stock)", keyword(text)
    )
    return not is_vague and inventory.state_in(text) in ("empty", "buy")


def _without_remark(name: str) -> tuple[str, str]:
    """Split "TAPB (empty)" or "TFB - on order" into the name and its state."""
    parts = re.fullmatch(r"(.+?)(?: \(| [-–] |, |: )([^(),]+)\)?", name)
    if parts and (inventory.state_in(parts[2]) or re.fullmatch(r"0 ?m?[gl]", keyword(parts[2]))):
        return parts[1], parts[2]
    return name, ""
