"""Which values look like slips of unit or decimal point. docs/method.md gives the rules as a table.

A slip multiplies, so values are compared by their ratios. One that is far too high is held: it is neither
best nor learned from until it is confirmed. A low one is believed, since dead catalysts are routine.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median, median_low
from typing import NamedTuple

SLIP = 1000  # Between mmol and µmol, or mg and g.
FEWEST_PEERS = 3
AGREEMENT = 3  # A repeat within this factor confirms a value.

# How many times the highest comparable rate a new one may be. The rarer such a rate is, the less it may lead.
USUAL_LEAD = 300
HIGH_LEAD, HIGH_LEAD_OVER_FEW = 20, 50
EXTREME_LEAD = 5
EXTREME = 5  # A rate this many times the top of the usual range is extreme.
BETWEEN_REPEATS = 50
OVER_FIRST_CYCLE = 5  # A used powder seldom gains at all.
# How many times smaller than the typical rate one must be to look like mmol, outside the usual range and in.
UNUSUALLY_LOW, USUALLY_LOW = 10, 100
UNITLESS_LEAD = 100  # The least that is doubted in a quantity of which nothing is known.

# What a value can be judged against, in the words of the warning.
NEAREST, TYPICAL, USUAL = "the nearest comparable value", "a typical value here", "the usual range"
REPEAT, FIRST_CYCLE = "another assay of it", "its first cycle"


class Value(NamedTuple):
    """One assay. An upper limit has no size to doubt, and is given as 0."""

    number: int
    value: float
    material: Hashable
    entry: int  # Rises with time. Values that were entered together can share a slip.
    source: str = ""
    setting: Hashable = None  # Equal for values of one source that compare directly.
    cycle: int = 1
    is_confirmed: bool = False


class Slip(NamedTuple):
    """Why a value is doubted, and whether it is held back until someone confirms it."""

    is_held: bool
    beside: float  # The value that it is too far from.
    against: str  # What that value is.


def among_rates(values: Sequence[Value], usual: tuple[float, float]) -> dict[int, Slip]:
    """Return the likely slips, by record number, in a quantity whose `usual` range is known.

    Each is judged against what was believed when it was entered, so that no later value lets it in
    unconfirmed. A second look at all of them together finds a slip that was among the first.
    """
    rates = [rate for rate in values if rate.value > 0]
    repeated = _repeated(rates)
    in_turn: list[Value] = []
    for _, together in groupby(sorted(rates, key=lambda rate: rate.entry), lambda rate: rate.entry):
        in_turn += _typical_first(list(together), usual)
    slips = _judge_rates(in_turn, usual, repeated)
    if len({rate.entry for rate in rates}) <= 1:  # They have just been looked at all together.
        return dict(sorted(slips.items()))
    in_hindsight = _judge_rates(_typical_first(rates, usual), usual, repeated)
    for rate in rates:
        slip = in_hindsight.get(rate.number)
        # A run of duds is no reason to doubt an ordinary rate that came before it.
        if slip and (rate.value > usual[1] or not slip.is_held):
            slips.setdefault(rate.number, slip)
    return dict(sorted(slips.items()))


def among_numbers(values: Sequence[Value], *, maximize: bool) -> dict[int, Slip]:
    """Return the likely slips in a quantity of unknown scale, which may truly span many decades.

    Only the values themselves show how skewed it is, so they are judged afresh as more come in.
    """
    repeated = _repeated(values)
    slips: dict[int, Slip] = {}
    for peers in _grouped(values, lambda value: value.source):
        sized = sorted((peer for peer in peers if peer.value), key=lambda peer: abs(peer.value))
        if not sized:
            continue
        active = len(sized) / len(peers)
        slips |= _cut_off(sized, active, repeated)
        # A value near zero is only a slip to fear where it would be the best.
        if active == 1 and all((peer.value < 0) == maximize for peer in sized):
            slips |= _cut_off(sized[::-1], active, repeated)
    return dict(sorted(slips.items()))


@dataclass(slots=True)
class _Peers:
    """A running summary of believed rates."""

    count: int = 0
    highest: float = 0.0
    sum_of_logs: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.highest = max(self.highest, value)
        self.sum_of_logs += math.log(value)

    @property
    def typical(self) -> float:
        return math.exp(self.sum_of_logs / self.count)


def _judge_rates(rates: Iterable[Value], usual: tuple[float, float], repeated: set[int]) -> dict[int, Slip]:
    """Judge each rate against the believed ones before it. Later cycles come last, and are no yardstick."""
    believed: dict[Hashable, _Peers] = defaultdict(_Peers)
    slips = {}
    for rate in sorted(rates, key=lambda rate: rate.cycle > 1):
        of_source = believed[rate.source]
        of_setting = believed[rate.source, rate.setting]
        of_material = believed[rate.source, rate.setting, rate.material]
        slip = None
        if not rate.is_confirmed:
            slip = _beside_own(rate, of_material)
        # A later cycle that fits its own first one needs no other witness.
        if not (rate.is_confirmed or slip or (rate.cycle > 1 and of_material.count)):
            are_few = of_setting.count < FEWEST_PEERS
            peers = of_source if are_few else of_setting
            slip = _too_high(rate.value, peers, are_few=are_few, usual=usual) or _too_low(
                rate.value, peers, are_few=are_few, usual=usual
            )
        if slip and not (slip.is_held and rate.number in repeated):
            slips[rate.number] = slip
        elif rate.cycle == 1:
            for summary in (of_source, of_setting, of_material):
                summary.add(rate.value)
    return slips


def _beside_own(rate: Value, own: _Peers) -> Slip | None:
    """Judge a rate against the fresh assays of the same material."""
    if not own.count:
        return None
    if rate.cycle > 1:
        against, most, least = FIRST_CYCLE, OVER_FIRST_CYCLE, USUAL_LEAD  # A powder may well die in use.
    else:
        against, most, least = REPEAT, BETWEEN_REPEATS, BETWEEN_REPEATS
    if rate.value > most * own.highest:
        return Slip(is_held=True, beside=own.highest, against=against)
    if rate.value * least < own.typical:
        return Slip(is_held=False, beside=own.typical, against=against)
    return None


def _too_high(value: float, peers: _Peers, *, are_few: bool, usual: tuple[float, float]) -> Slip | None:
    """Return a slip if a rate leads by too much. It may lead by more if few peers had its conditions."""
    is_extreme = value > EXTREME * usual[1]
    if not peers.count:
        if not is_extreme:
            return None
        return Slip(is_held=True, beside=usual[1], against=USUAL)
    lead: float
    if is_extreme:
        lead = EXTREME_LEAD
    elif value > usual[1]:
        lead = HIGH_LEAD_OVER_FEW if are_few else HIGH_LEAD
    else:
        lead = math.inf if are_few else USUAL_LEAD
    if value > lead * peers.highest:
        return Slip(is_held=True, beside=peers.highest, against=NEAREST)
    return None


def _too_low(value: float, peers: _Peers, *, are_few: bool, usual: tuple[float, float]) -> Slip | None:
    """Return a slip if a rate would fit in better were it in mmol."""
    if not peers.count:
        if not is_small(value, usual):
            return None
        return Slip(is_held=False, beside=usual[0], against=USUAL)
    if value < usual[0]:
        looks_like_mmol = value * UNUSUALLY_LOW < peers.typical
    elif are_few and not is_small(value, usual):
        looks_like_mmol = False
    else:
        looks_like_mmol = value * USUALLY_LOW < peers.typical and value * SLIP < AGREEMENT * peers.highest
    if not looks_like_mmol:
        return None
    return Slip(is_held=False, beside=peers.typical, against=TYPICAL)


def is_small(value: float, usual: tuple[float, float]) -> bool:
    """Return whether a rate could be a good one written in mmol.

    Those reach a little into the usual range.
    """
    return value < 2 * usual[0]


def _typical_first(rates: list[Value], usual: tuple[float, float]) -> list[Value]:
    """Order rates outwards from their middle, so that the odd ones meet the most evidence."""
    if len(rates) == 1:
        return rates
    ordinary = [rate.value for rate in rates if rate.value <= usual[1] and not is_small(rate.value, usual)]
    if ordinary:
        middle = median_low(ordinary)
    else:
        middle = math.sqrt(usual[0] * usual[1])
    return sorted(rates, key=lambda rate: abs(math.log(rate.value) - math.log(middle)))


def _cut_off(outward: list[Value], active: float, repeated: set[int]) -> dict[int, Slip]:
    """Return slips for the last few values, if they lie beyond a wide gap.

    They are held if the others lie close together. `active` is the share of all the values that are not zero.
    """
    slips: dict[int, Slip] = {}
    decades = [math.log10(abs(peer.value)) for peer in outward]
    for cut in range(FEWEST_PEERS, len(outward)):
        gap = abs(decades[cut] - decades[cut - 1])
        if gap <= math.log10(UNITLESS_LEAD):
            continue
        near, far = outward[:cut], outward[cut:]
        peers, strays = len({peer.material for peer in near}), len({stray.material for stray in far})
        if peers < max(FEWEST_PEERS, 2 * strays):
            continue
        if any(stray.is_confirmed or stray.number in repeated for stray in far):
            continue
        # Wide gaps come naturally among few values, values that span decades, and mostly inactive ones.
        middle = median(decades[:cut])
        spread = max(abs(decades[cut - 1] - middle), abs(decades[0] - middle) / 2)
        natural = max(math.log10(UNITLESS_LEAD), spread * (2 + 8 / peers)) / active
        slips |= {
            stray.number: Slip(is_held=gap > natural, beside=near[-1].value, against=NEAREST) for stray in far
        }
        if gap > natural:
            break
    return slips


def _repeated(values: Sequence[Value]) -> set[int]:
    """Return the numbers of the values that a separate entry for the same material agrees with."""
    agreed: set[int] = set()
    if len({value.entry for value in values}) == 1:
        return agreed
    for repeats in _grouped(values, lambda value: (value.source, value.setting, value.material, value.cycle)):
        if len(repeats) == 1 or len({repeat.entry for repeat in repeats}) == 1:
            continue
        for value in repeats:
            others = (other.value for other in repeats if other.entry != value.entry and other.value)
            if any(1 / AGREEMENT <= value.value / other <= AGREEMENT for other in others):
                agreed.add(value.number)
    return agreed


def _grouped(values: Iterable[Value], key: Callable[[Value], Hashable]) -> list[list[Value]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return list(groups.values())
