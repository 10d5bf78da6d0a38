"""The words and numbers of an inventory: a bottle's state, how much is in it, its price and its lead time."""

import re
from typing import Literal

from coflab.domain.spelling import UNSETTLED, keyword, parse_number, plain, quoted
from coflab.domain.units import LEAD_TIME
from coflab.errors import LabError

Status = Literal["shelf", "buy", "make", "unavailable"]  # Of a monomer.
# Of a bottle. An empty one says nothing of supply.
State = Literal["shelf", "buy", "make", "unavailable", "empty"]

_YES = r"y(es)?|true|1|x|ja|oui|s[ií]|是|有|[✓✔☑✅√]\ufe0f?"
_NO = r"no?|false|0|nein|non|否|无|没有|[✗✘☐❌×]\ufe0f?"
_UNDER_WAY = r"pending( order)?|approved|awaiting (approval|delivery)|in transit|shipped"
_STATES: dict[State, str] = {
    "shelf": r"(on )?(the )?shelf|(in )?stock(ed)?|in (the )?(lab|house|storage|store|inventory|use)|on hand"
    r"|have( it)?|available|present|active|current|stored|ok|good|plenty|enough|some( left)?|full"
    r"|(un)?opened|open|sealed|unused|received|delivered|arrived|checked (in|out)|borrowed|on loan|reserved"
    r"|(running |very )?low( stock)?|(almost|nearly|half) (empty|gone|out|finished|used up)"
    r"|half( full)?|(a )?(little|bit|lot)( left)?|lots|traces?"
    r"|partial(ly used)?|partly used|expired|quarantined?|operational"
    r"|vorhanden|auf lager|verfügbar|voll|angebrochen|en stock|disponible"
    r"|在库|有货|有库存|充足|使用中|已?到货|[未已]开封",
    "buy": r"(to |to be |can |must |needs? (to )?(be )?|please )?(buy|(re ?)?order(ed|ing)?|purchase)"
    r"|on (back ?)?order|back ?order(ed)?|order (placed|pending|requested|more)|requested"
    rf"|{_UNDER_WAY}|wish ?list|wanted|needed|quoted?"
    r"|buyable|purchasable|commercial(ly available)?|for sale"
    r"|(nach|zu )?bestell(t|en)|à commander|commandé|待采?购|已订购|采购中",
    "make": r"(to |must |needs? to )?(make|synthesi[sz]e)|((has|needs) )?to be (made|synthesi[sz]ed)|待合成",
    "unavailable": r"unavailable|not available|discontinued|unobtainable|not (sold|for sale)|no supplier"
    r"|(cannot|can't) (be had|be bought|buy|get)|nicht lieferbar|停产",
    "empty": r"none( left)?|nil|nothing( left)?|out|out of stock|not (in stock|on (the )?shelf)|no stock"
    r"|empty|emptied|(all )?used up|all used|r[au]n out|finished|(all )?gone|depleted|consumed|exhausted"
    r"|disposed( of)?|discarded|destroyed|thrown (out|away)|trashed|waste|removed|deleted|archived|inactive"
    r"|lost|missing|not found|broken|cancell?ed"
    r"|leer|(auf|ver)(ge)?braucht|entsorgt|nicht vorhanden|vide|épuisé|agotado"
    r"|已?用完|缺货|无货|空瓶?|已?报废",
}
_MEASURE = r"(?:[mkµu]?g|[mµu]?l|m?mol|%|grams?|bottles?|btls?|vials?|packs?|pcs?|ea|units?|瓶)"
_AMOUNT = re.compile(
    rf"(?:[~≈<>≤≥]|ca\.?|about|approx\.?|less than)? ?(?P<factors>(?:[0-9.,/ ]+(?:{_MEASURE})? ?[x×*] ?)*"
    rf"-?[0-9.,]*[0-9][0-9.,]*(?:e[-+]?[0-9]+)?) ?(?:{_MEASURE})?(?![a-z])(?:[ /(,;-].*)?"
)
_SIGNS = "$ us$ usd dollar dollars|€ eur euro euros|£ gbp|¥ cny rmb yuan 元 jpy yen 円|₹ inr rs|₩ krw"
_CODES = ("chf", "cad", "aud", "sgd", "hkd", "sek", "nok", "dkk", "pln", "brl")
_CURRENCIES = {spelling: same[0] for same in _SIGNS.split("|") for spelling in same.split()}
_CURRENCIES |= {code: code.upper() for code in _CODES}
_CURRENCY = re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, _CURRENCIES))})(?![a-z])")
_GROUPED_BY_COMMAS = {"$", "£", "¥", "₹", "₩"}
_PACK = re.compile(rf" ?(?:/|per |for |\() ?[0-9.,]+ ?{_MEASURE}\)?$")  # As in "€45 / 5 g".
_WORKING_DAYS = re.compile(r"(working|business|work) ?days?")


def state_in(text: str) -> State | None:
    """Return the state that the words give a bottle. A remark may follow, as in "ordered 3 May (Ana)"."""
    words = re.sub("[-_]", " ", keyword(text))
    clauses = re.split(r" ?(?:[,;:(/]| {2,}|(?: on| by| in| since| from)? (?=[0-9])| by | from ) ?", words)
    for candidate in (words, clauses[0]):
        for state, spellings in _STATES.items():
            if re.fullmatch(spellings, candidate):
                return state
    return None


def is_under_way(text: str) -> bool:
    """Return whether a status says that this very bottle has not arrived, whatever its listed amount."""
    return bool(re.match(_UNDER_WAY, re.sub("[-_]", " ", keyword(text))))


def is_yes(text: str) -> bool | None:
    """Return the answer in a column such as "In stock?", or None if it is neither a yes nor a no."""
    if re.fullmatch(_YES, keyword(text)):
        return True
    if re.fullmatch(_NO, keyword(text)):
        return False
    return None


def state_of_amount(text: str) -> State | None:
    """Return the state for an amount such as "2 x 5 g", "50%" or "empty", or None if it is no amount."""
    if amount := _AMOUNT.fullmatch(keyword(text)):
        factors = re.split("[x×*]", amount["factors"])
        if all(re.match(r"[^-e/]*[1-9]", factor.strip()) for factor in factors):  # Each is above zero.
            return "shelf"
        return "empty"
    return state_in(text)


def parse_state(text: str) -> State:
    """Read a bottle's state from a yes or a no, an amount, or words."""
    if (answer := is_yes(text)) is not None:
        return "shelf" if answer else "empty"
    if state := state_of_amount(text):
        return state
    raise LabError(
        f"The status {quoted(text)} is not known.", 'Write "shelf", "buy", "make" or "unavailable".'
    )


def parse_status(text: str) -> Status:
    """Read a monomer's status. One that has run out is to be bought."""
    state = parse_state(text)
    if state == "empty":
        return "buy"
    return state


def parse_price(text: str, decimal: str | None = None) -> float:
    """Read a price, and drop its currency and the size of its pack."""
    amount = re.sub(r"[.,]-$", "", _CURRENCY.sub("", _PACK.sub("", keyword(text))).strip())
    if not re.fullmatch(r"[-+0-9.,' e]+", amount):
        raise LabError(f"{quoted(text)} is not a price.", "Write what one order costs, such as 45.50 or €45.")
    # Nothing is priced in thousandths, so 1.200 is as doubtful as 1,200, unless the currency settles it.
    if decimal != "," and re.search(r",[0-9]{3}", amount) and currencies_in(text) & _GROUPED_BY_COMMAS:
        decimal = "."
    price = parse_number(amount, decimal or UNSETTLED)
    if price < 0:
        raise LabError(f"The price {quoted(text)} is negative.", "Check its sign.")
    return price


def parse_typed_price(text: str) -> float:
    """Read a price or a budget that was typed alone, with no file around it to show its decimal mark."""
    try:
        return parse_price(text)
    except LabError as error:
        if "decimal" not in error.fields:
            raise
        raise LabError(error.cause, f"{error.fix.partition(', or')[0]}.") from None


def currencies_in(text: str) -> set[str]:
    """Return the currencies that the text names, each by its sign or code."""
    return {_CURRENCIES[sign] for sign in _CURRENCY.findall(plain(text).casefold().replace("_", " "))}


def parse_lead_time(text: str, unit: str = "", decimal: str | None = None) -> float:
    """Read a lead time in calendar days. A range such as "2-3 weeks" gives its longer end."""
    word = re.sub(r"^[0-9.,]+ ?(?:-|to) ?(?=[0-9.,]+ ?[a-z ]*$)|^[~<≤] ?", "", keyword(text))
    unit = keyword(unit)
    if word[-1:].isalpha():  # The text has its own unit.
        is_working_days = _WORKING_DAYS.search(word)
    else:
        is_working_days = _WORKING_DAYS.search(unit)
    days = LEAD_TIME.parse(_as_days(word), _as_days(unit), decimal)
    if is_working_days:
        return days * 7 / 5
    return days


def is_lead_time_unit(unit: str) -> bool:
    """Return whether this is a unit of time, or working days."""
    return LEAD_TIME.accepts(_as_days(unit))


def _as_days(unit: str) -> str:
    return _WORKING_DAYS.sub("d", unit)
