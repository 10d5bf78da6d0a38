"""What the measured values bear out, in a few sentences."""

from coflab.loop.results.predictions import Feature, Importance
from coflab.pool.base import Pool
from coflab.wording import counted

MOST_FINDINGS, MOST_NAMED = 4, 5


def findings(features: list[Importance], untested: list[str], materials: int, pool: Pool) -> list[str]:
    claims = _distinct(features, ("clear", "likely"))[:MOST_FINDINGS]
    found = [_sentence(one, pool) for one in claims or _distinct(features, ("possible",))[:1]]
    if not claims:
        values = f"the values for {counted(materials, pool.noun)}"
        found.insert(0, f"No finding yet: {values} single out no feature, so do not design by this list.")
    if untested:
        found.append(f"Untested, since no measured {pool.noun} holds them: {some_of(untested, 'and')}.")
    return found


def some_of(names: list[str], word: str = "or") -> str:
    more = [f"{len(names) - MOST_NAMED + 1} more"] if len(names) > MOST_NAMED else []
    *first, last = names[: MOST_NAMED - len(more)] + more
    return f"{', '.join(first)} {word} {last}" if first else last


def _distinct(features: list[Importance], verdicts: tuple[str, ...]) -> list[Importance]:
    """Without those that an earlier one cannot be told from."""
    kept: list[Importance] = []
    for one in features:
        names = {one.feature.name, f"{one.feature.name} ({one.feature.component})"}
        if one.feature.support.evidence in verdicts and all(
            names.isdisjoint(k.feature.support.alike) for k in kept
        ):
            kept.append(one)
    return kept


def _sentence(one: Importance, pool: Pool) -> str:
    feature, support = one.feature, one.feature.support
    more = "higher " * (feature.kind == "descriptor" and bool(one.direction))
    claim = f"{more}{feature} {one.direction or 'changes'} the {pool.problem.objective.name}"
    sentences = [f"{str(support.evidence).capitalize()}: {claim}."]
    if feature.is_structural:
        sentences.append(_holders(feature, pool))
    if support.alike:
        sentences.append(
            f"So far it cannot be told from {some_of(support.alike)}: they always come together."
        )
    return " ".join(sentences)


def _holders(feature: Feature, pool: Pool) -> str:
    support, noun = feature.support, "monomer" if pool.is_library else "molecule"
    text = f"It is in {support.holders} of {support.materials} measured {pool.noun}s"
    if support.molecules == 1:
        return f"{text}, but from one {noun} only, so it may be something else about that {noun}."
    return f"{text}, from {counted(support.molecules, noun)}." if support.molecules else f"{text}."
