"""What is on the shelf, what can be bought, and what cannot be had."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from coflab.domain.numbers import UNSETTLED, parse_number
from coflab.domain.spelling import is_blank, keyword, plain, quoted
from coflab.domain.units import LEAD_TIME
from coflab.errors import LabError, Line
from coflab.sheets.monomers import ABBREVIATION, NAME, SMILES
from coflab.sheets.table.headings import Field
from coflab.sheets.table.layout import Layout
from coflab.sheets.table.reading import Asked
from coflab.sheets.table.sheet import FilledRow, Sheet
from coflab.sheets.table.table import Table, read_table

Found = TypeVar("Found")
Status = Literal["shelf", "buy", "unavailable"]

_STATUSES: dict[Status, str] = {
    "shelf": r"(on )?(the )?shelf|(in )?stock(ed)?|in (the )?(lab|house)|on hand|have( it)?|available"
    r"|y(es)?|true|1|x|✓|✔|[0-9.,]*[1-9][0-9.,]* ?(mg|g|kg|ml|bottles?)",
    "buy": r"(to |can |must )?(buy|order|purchase)|ordered|on order|back ?order(ed)?|buyable|purchasable"
    r"|commercial(ly available)?|for sale",
    "unavailable": r"unavailable|not available|discontinued|unobtainable|not (sold|for sale)|no supplier"
    r"|(cannot|can't) (be had|be bought|buy|get)",
}
_TO_GET = '"buy" or "unavailable"'
_NOT_ON_SHELF = r"no?|false|0|none|out|out of stock|not in stock|empty|used up|ran out"
_SIGNS = "$ us$ usd dollar dollars|€ eur euro euros|£ gbp|¥ cny rmb yuan 元 jpy yen 円|₹ inr rs|₩ krw"
_CODES = ("chf", "cad", "aud", "sgd", "hkd", "sek", "nok", "dkk", "pln", "brl")
_CURRENCIES = {spelling: same[0] for same in _SIGNS.split("|") for spelling in same.split()}
_CURRENCIES |= {code: code.upper() for code in _CODES}
_CURRENCY = re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, _CURRENCIES))})(?![a-z])")
_WORKING_DAYS = re.compile(r"(working|business|work) ?days?")
_IDENTITIES = ("smiles", "inchi", "id", "monomer", "abbreviation", "name", "cas")  # The surest first.

STOCK_LAYOUT = Layout(
    [
        Field("smiles", SMILES),
        Field("inchi", r"inchi ?(key)?|in ch ?i ?(key)?"),
        Field("id", r"(monomer )?id"),
        Field("cas", r"cas( ?(rn|no|nr|number|#|registry number))?"),
        Field("monomer", r"monomers?|compound|chemical|reagent|linker|substance|item|product"),
        Field("abbreviation", ABBREVIATION),
        Field("name", NAME),
        Field("status", r"(stock )?status|state|availability"),
        Field("status", r"(in )?stock|(on )?(the )?shelf|available"),
        Field("amount", r"(amount|quantity|qty)( (left|remaining))?|pack size", lambda unit: True),
        Field("price", r"(unit )?(price|cost)", lambda unit: bool(_currencies(unit))),
        Field("currency", r"currency"),
        Field("lead_time", r"(lead|delivery|shipping)( ?time)?", lambda unit: LEAD_TIME.accepts(_days(unit))),
        Field("note", r"notes?|comments?|remarks?"),
        Field("campaign", r"campaign( id)?"),
    ],
    _IDENTITIES,
    lambda keys: bool(keys & set(_IDENTITIES)) and bool(keys & {"status", "price", "lead_time", "amount"}),
    lambda keys: (
        "lacks a column.",
        'It needs a column "monomer" (or "smiles"), and "status", "amount" or "price".',
    ),
    "stock|inventory|shopping list",
)


@dataclass(frozen=True)
class StockRow:
    line: Line
    monomer: str
    status: Status
    price: float | None = None
    lead_days: float | None = None
    note: str = ""
    other_names: tuple[str, ...] = ()  # What else the row calls it.
    cas: str = ""
    called: str = ""  # Its name, where `monomer` is a structure.

    @property
    def names(self) -> tuple[str, ...]:
        """Those that may say what it is. A structure needs no help."""
        return (self.monomer,) if self.called else (self.monomer, *self.other_names)

    def first(self, find: Callable[[str], Found]) -> Found:
        """What `find` makes of the first name that it knows."""
        refusals = []
        for name in self.names:
            try:
                return find(name)
            except LabError as refusal:
                refusals.append(refusal)
        raise refusals[0]


def parse_status(text: str) -> Status:
    word = re.sub("[-_]", " ", keyword(text))
    for status, spellings in _STATUSES.items():
        if re.fullmatch(spellings, word):
            return status
    if re.fullmatch(_NOT_ON_SHELF, word):
        raise LabError(f"{quoted(text)} does not say whether it can be bought.", f"Write {_TO_GET}.")
    raise LabError(f"The status {quoted(text)} is not known.", f'Write "shelf", {_TO_GET}.')


def parse_price(text: str, decimal: str | None = None) -> float:
    """The amount, without its currency."""
    amount = re.sub(r"[.,]-$", "", _CURRENCY.sub("", keyword(text)).strip())
    if not re.fullmatch(r"[-+0-9.,' e]+", amount):
        raise LabError(f"{quoted(text)} is not a price.", "Write what one order costs, such as 45.50 or €45.")
    # Nothing is priced in thousandths, so 1.200 is as doubtful as 1,200.
    price = parse_number(amount, decimal or UNSETTLED)
    if price < 0:
        raise LabError(f"The price {quoted(text)} is negative.", "Check its sign.")
    return price


def parse_lead_time(text: str, unit: str = "", decimal: str | None = None) -> float:
    """Calendar days. A range such as "2-3 weeks" gives its longer end."""
    word = re.sub(r"^[0-9.,]+ ?(?:-|to) ?(?=[0-9.,]+ ?[a-z ]*$)|^[~<≤] ?", "", keyword(text))
    has_own_unit = word[-1:].isalpha()
    working = _WORKING_DAYS.search(word if has_own_unit else keyword(unit))
    days = LEAD_TIME.parse(_days(word), _days(keyword(unit)), decimal)
    return days * 7 / 5 if working else days


def read_stock(path: str | Path, asked: Asked | None = None) -> Table[StockRow]:
    currencies: set[str] = set()
    return read_table(path, STOCK_LAYOUT, asked, lambda sheet: _stock_rows(sheet, currencies))


def _stock_rows(sheet: Sheet, currencies: set[str]) -> list[StockRow]:
    """`currencies` are those met so far in the file."""
    units = sheet.units
    currencies |= _currencies(units.get("price", ""))
    column = sheet.columns.get("status")
    is_availability = column and keyword(column.heading).startswith("available")

    def stock_row(record: FilledRow) -> StockRow:
        cells = {key: text for key, text in record.cells.items() if not is_blank(text)}
        monomer, *others = [cells[key] for key in _IDENTITIES if key in cells] or [""]
        if not monomer:
            raise LabError("The row names no monomer.", "Give its id, abbreviation, name or SMILES.")
        price = lead_days = None
        if "price" in cells:
            price = parse_price(cells["price"], record.decimals["price"])
            met = currencies | _currencies(f"{cells['price']} {cells.get('currency', '')}")
            if len(met) > 1:
                cause = f"The price {quoted(cells['price'])} mixes currencies ({', '.join(sorted(met))})."
                raise LabError(cause, "Convert all prices to one.")
            currencies.update(met)
        if "lead_time" in cells:
            lead_days = parse_lead_time(cells["lead_time"], units["lead_time"], record.decimals["lead_time"])
        word = keyword(cells.get("status", ""))
        status: Status
        if is_availability and word in ("no", "n", "false", "0") and price is None:
            status = "unavailable"
        elif (price is not None or lead_days is not None) and (not word or re.fullmatch(_NOT_ON_SHELF, word)):
            status = "buy"
        elif not word and "amount" in cells:
            status = "shelf" if re.search("[1-9]", cells["amount"]) else parse_status(cells["amount"])
        elif not word:
            raise LabError(f"{quoted(monomer)} has no status or price.", f'Write "shelf", {_TO_GET}.')
        else:
            status = parse_status(cells["status"])
        note = record.cells.get("note", "")
        names = [cells[key] for key in ("name", "monomer", "abbreviation") if key in cells]
        called = names[0] if names and cells.keys() & {"smiles", "inchi"} else ""
        cas = plain(cells.get("cas", ""))
        return StockRow(record.line, monomer, status, price, lead_days, note, tuple(others), cas, called)

    return sheet.read(stock_row)


def _days(unit: str) -> str:
    return _WORKING_DAYS.sub("d", unit)


def _currencies(text: str) -> set[str]:
    return {_CURRENCIES[sign] for sign in _CURRENCY.findall(plain(text).casefold().replace("_", " "))}
