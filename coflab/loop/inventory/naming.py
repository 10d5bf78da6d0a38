"""Giving a COF an id, and giving a COF or a monomer the group's own name."""

from coflab.arguments import Id, checked_text
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.predictions.candidate import shown
from coflab.loop.results.inventory import GivenName, Names
from coflab.loop.results.predictions import Shown
from coflab.pool.base import Pool


def add(
    desk: Desk,
    *monomers: Id,
    linkage: str | None = None,
    name: str | None = None,
    ratio: str | None = None,
    repeat_unit: str | None = None,
) -> Shown:
    """Find or create the COF of these monomers, or of a `repeat_unit`. New monomers join the library."""
    words = [checked_text(one, "monomer") for one in monomers]
    if bool(words) == (repeat_unit is not None) or (ratio and not words):
        raise LabError(
            "A COF is given by its monomers, or drawn whole.", "Give either those or $repeat_unit."
        )
    given = {"linkage": linkage, "ratio": ratio, "repeat_unit": repeat_unit, "name": name}
    texts = {field: checked_text(text, field.replace("_", " ")) for field, text in given.items()}
    if blank := next((field for field, text in given.items() if text is not None and not texts[field]), ""):
        raise LabError(f"The {blank.replace('_', ' ')} is blank.", f"Fill in ${blank}, or leave it out.")
    with desk.write() as (notebook, store):
        notebook.problem.need_frameworks("linkages")
        growth, number = notebook.pool.growing.with_cof(words, **texts)
        after = desk.grow(notebook, store, growth, "add", notebook.pool.grown(growth).label(number))
    is_new = number > notebook.pool.size
    return shown(desk, after, number, [f"Added as {after.pool.label(number)}."] * is_new + growth.notes)


def name(
    desk: Desk, subject: Id | None = None, name: str | None = None, *, forget: str | None = None
) -> Names:
    """Call a COF or a monomer by this `name` from now on. With nothing given, only list the names."""
    if (subject is None) != (name is None) or (forget is not None and name is not None):
        raise LabError(
            "It is not clear what to name.", "Give a COF or monomer and then its name, or $forget."
        )
    with desk.write(dry_run=name is None and forget is None) as (notebook, store):
        notebook.problem.need_frameworks("names")
        pool, notes = notebook.pool, []
        if forget is not None:
            growth = pool.growing.without_name(said := checked_text(forget, "name"))
            pool = desk.grow(notebook, store, growth, "forget name", said).pool
        elif name is not None:
            what, said = checked_text(subject, "subject"), checked_text(name, "name")
            if not (what and said):
                raise LabError("The name or its subject is blank.", "Give both.")
            growth = pool.growing.with_name(what, said)
            pool, notes = desk.grow(notebook, store, growth, "name", f"{what}: {said}").pool, growth.notes
    return Names(given_names(pool), notes)


def given_names(pool: Pool) -> list[GivenName]:
    cofs = [(one, pool.candidate(int(one.subject))) for one in pool.names_of("COF")]
    monomers = [(one, pool.molecule(pool.by_key[one.subject])) for one in pool.names_of("monomer")]
    return [GivenName(one.name, one.kind, cof.label, cof.monomers) for one, cof in cofs] + [
        GivenName(one.name, one.kind, molecule.id, str(molecule)) for one, molecule in monomers
    ]
