"""Band edges against any usual reference, converted to V against NHE."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from coflab.arguments import Typed
from coflab.domain.spelling import as_text, is_blank, keyword, quoted, split_quantity
from coflab.errors import LabError
from coflab.sheets.values.assay_conditions import parse_ph

# All in V, at 25 °C.
NHE_BELOW_VACUUM = 4.44
NERNST_SLOPE = 0.05916  # For each unit of pH.
# The potential of each electrode against NHE.
_ELECTRODES = {"NHE": 0.0, "SCE": 0.241, "Ag/AgCl": 0.197, "Ag/AgCl (3 M)": 0.210, "Ag/AgCl (3.5 M)": 0.205}
# Wide enough for computed levels; what lies outside has the wrong sign, unit or reference.
EDGE_RANGE = (-4.0, 5.0)
LARGEST_GAP = 8.0

_SILVER = r"ag ?[/|-]? ?agcl"
# The spellings of each reference. The longer come first, since each takes its words away.
_REFERENCES = {
    "NHE": r"nhe|she",
    "RHE": r"rhe",
    "SCE": r"sce",
    "Ag/AgCl (3.5 M)": rf"{_SILVER}[ ,(]*3[.,]5 ?m",
    "Ag/AgCl (3 M)": rf"{_SILVER}[ ,(]*3(?:[.,]0)? ?m",
    "Ag/AgCl": _SILVER,
    "vacuum": r"vacuum|vac|evac|avs",
}
_COMPUTED = r"\b(dft|pbe0?|hse(06)?|b3lyp|xtb|calc(d|ulated)?|computed|theor(y|etical))\b"
_PH = r"\bph ?=? ?([0-9]+(?:[.,][0-9]+)?)"
_FILLER = (
    r"\b(e?v|volts?|vs|versus|against|at|in|level|scale|kcl|sat(d|urated)?|exp(t|erimental)?|measured)\b"
    r"|[ .,;:/()\[\]'-]"
)
_ADVICE = "Name one of NHE, RHE, Ag/AgCl, SCE or vacuum"


@dataclass(frozen=True)
class Bands:
    """Edges in V against NHE and the gap in eV, each None unless it was given.

    `ph` is that of the edges' measurement. They hold at that pH, and are not moved to any other.
    """

    cb: float | None
    vb: float | None
    gap: float | None
    computed: bool = False
    ph: float | None = None


@dataclass(frozen=True)
class _Scale:
    """What the words beside a number say: "V vs. RHE, pH 7", "eV (DFT)"."""

    reference: str | None
    ph: float | None
    computed: bool
    millivolts: bool


def parse_bands(
    *,
    cb: Typed = None,
    vb: Typed = None,
    gap: Typed = None,
    reference: str | None = None,
    ph: Typed = None,
    computed: bool = False,
) -> Bands:
    """Return the bands that typed options give. An edge may name its reference, as in "-0.5 V vs RHE"."""
    given = {"cb": cb, "vb": vb, "gap": gap, "reference": reference, "band_ph": ph}
    cells = {key: as_text(value) for key, value in given.items()}
    if computed:
        cells["method"] = "computed"
    bands = read_bands(cells, {}, {})
    if bands is None:
        raise LabError("No band data was given.", "Give a CB, a VB or a gap.")
    return bands


def read_bands(
    cells: Mapping[str, str], units: Mapping[str, str], decimals: Mapping[str, str | None]
) -> Bands | None:
    """Return the bands in the cells cb, vb, gap, reference, band_ph (or else ph) and method, if any."""
    values: dict[str, float] = {}
    origins = set()
    phs = set()
    reference = cells.get("reference", "")
    if is_blank(reference):
        reference = ""
    for key in ("cb", "vb", "gap"):
        if is_blank(cells.get(key, "")):
            continue
        value, own = split_quantity(cells[key], decimals.get(key))
        scales = [_scale(words) for words in (own, reference, units.get(key, ""))]
        of_cell, _, of_heading = scales
        if of_cell.millivolts or (of_heading.millivolts and not re.match(r"e?v\b", keyword(own))):
            value /= 1000
        if key != "gap":
            ph = _ph_of_edge(key, scales, cells, decimals)
            value = _against_nhe(f"The {key.upper()} {quoted(cells[key])}", value, scales, ph)
            phs.add(ph)
        values[key] = value
        origins.add(any(scale.computed for scale in scales) or is_computed(cells.get("method", "")))
    if not values:
        return None
    if len(origins) > 1:
        raise LabError("Computed and measured band values are on different scales.", "Give each its own row.")
    if len(stated := phs - {None}) > 1:
        raise LabError("The CB and the VB are at different pH values.", "Record each edge on its own.")
    cb, vb, gap = map(values.get, ("cb", "vb", "gap"))
    return _checked_bands(Bands(cb=cb, vb=vb, gap=gap, computed=origins.pop(), ph=next(iter(stated), None)))


def is_computed(words: str) -> bool:
    """Return whether the words say that a value was calculated, as "DFT" and "HSE06" do."""
    return re.search(_COMPUTED, keyword(words).replace("_", " ")) is not None


def is_band_unit(words: str) -> bool:
    """Return whether the words hold nothing but a unit, a reference, a pH or a method for bands."""
    try:
        _scale(words)
    except LabError:
        return False
    return True


def names_reference(words: str) -> bool:
    """Return whether the words are a unit for bands that names an electrode or the vacuum."""
    return is_band_unit(words) and _scale(words).reference is not None


@lru_cache(maxsize=256)
def _scale(words: str) -> _Scale:
    rest = keyword(words).replace("_", " ")
    stated_ph = re.search(_PH, rest)
    rest = re.sub(_COMPUTED, " ", re.sub(_PH, " ", rest))
    rest, millivolts = re.subn(r"\bme?v\b", " ", rest)
    named = []
    for name, pattern in _REFERENCES.items():
        rest, count = re.subn(rf"\b(?:{pattern})\b", " ", rest)
        if count:
            named.append(name)
    if len(named) > 1 or re.sub(_FILLER, "", rest):
        cause = f"{quoted(words)} is not a known unit or reference for bands."
        raise LabError(cause, f"{_ADVICE}, in V or eV.")
    reference = named[0] if named else None
    ph = None
    if stated_ph:
        ph = parse_ph(stated_ph[1])
    return _Scale(reference=reference, ph=ph, computed=is_computed(words), millivolts=millivolts > 0)


def _ph_of_edge(
    key: str, scales: list[_Scale], cells: Mapping[str, str], decimals: Mapping[str, str | None]
) -> float | None:
    """Return the pH of one edge: as stated for the bands, or else as stated for the whole row."""

    def cell(name: str) -> float | None:
        if is_blank(cells.get(name, "")):
            return None
        return parse_ph(cells[name], decimals.get(name))

    own, reference, heading = (scale.ph for scale in scales)
    if own is None:  # A cell's own pH overrules its heading's.
        own = heading
    stated = {own, reference, cell("band_ph")}
    given = sorted(ph for ph in stated if ph is not None)
    if len(given) > 1:
        cause = f"The {key.upper()} {quoted(cells[key])} is given both pH {given[0]:g} and pH {given[1]:g}."
        raise LabError(cause, "Keep the one at which it was measured.")
    if given:
        return given[0]
    return cell("ph")


def _against_nhe(edge: str, value: float, scales: list[_Scale], ph: float | None) -> float:
    """Convert an edge to V against NHE. `scales` are those of the cell, the row and the heading."""
    named = [scale.reference for scale in scales if scale.reference]
    if not named:
        raise LabError(f"{edge} has no reference.", f'{_ADVICE}, as in "-0.5 V vs NHE".')
    if not scales[0].reference and len(set(named)) > 1:
        raise LabError(f"{edge} is against {named[0]} by its row but {named[1]} by its heading.", "Keep one.")
    if named[0] == "vacuum":
        if value >= 0:
            raise LabError(f"{edge} is not below the vacuum level.", "Check the sign: it must be negative.")
        return round(-value - NHE_BELOW_VACUUM, 9) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    if named[0] != "RHE":
        return round(value + _ELECTRODES[named[0]], 9)
    if ph is None:
        raise LabError(f"{edge} is against RHE, which moves with pH.", "Give the pH of the measurement.")
    return round(value - NERNST_SLOPE * ph, 9)


def _checked_bands(bands: Bands) -> Bands:
    for name, edge in (("CB", bands.cb), ("VB", bands.vb)):
        if edge is not None and not EDGE_RANGE[0] <= edge <= EDGE_RANGE[1]:
            cause = f"A {name} at {edge:+.3g} V against NHE is not plausible."
            raise LabError(cause, "Check its sign, unit and reference.")
    cb = bands.cb
    vb = bands.vb
    gap = bands.gap
    if cb is not None and vb is not None and vb <= cb:
        cause = f"The VB ({vb:+.3g} V against NHE) must be more positive than the CB ({cb:+.3g} V)."
        raise LabError(cause, "Check whether they are swapped, and check the reference.")
    if gap is not None and not 0 < gap <= LARGEST_GAP:
        raise LabError(f"A gap of {gap:g} eV is not plausible.", f"Give it in eV, from 0 to {LARGEST_GAP:g}.")
    return bands
