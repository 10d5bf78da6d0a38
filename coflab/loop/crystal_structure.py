"""A COF's idealised crystal structure, with its simulated powder pattern and its CIF."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from coflab.arguments import File, Id
from coflab.chem.crystal.reflections import Reflection, first_peak, reflections
from coflab.domain.curves import CU_K_ALPHA
from coflab.errors import LabError
from coflab.loop.outputs.characterisation_outputs import Peak, Structure
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import NotYetHere, Pool
from coflab.sheets.writing import check_replaceable, replacing

if TYPE_CHECKING:
    from coflab.chem.crystal.lattice import Crystal

STACKINGS = ("AA", "AB")  # Eclipsed and staggered.
LOOSE_SPACING = 4.2  # Å. Layers that are further apart than this are held there by something.
IDEALISED = "An idealised model of flat, perfectly ordered layers. It is not a refined structure."


def structure(
    transactions: Transactions,
    id: Id,
    *,
    stacking: str = "AA",
    net: str | None = None,
    cif: File | None = None,
    force: bool = False,
) -> Structure:
    """Build one COF's structure, and write it to `cif` if that is given. It need not have an id yet."""
    from coflab.chem.crystal.lattice import cell_contents, widest_pore

    pool = transactions.read().pool
    pool.problem.need_frameworks("crystal structures")
    if cif is not None:
        _check_cif(Path(cif), force=force)
    try:
        number = pool.find(id)
        candidate = pool.candidate(number)
    except NotYetHere as missing:
        pool = pool.grown(missing.growth())
        number = pool.find(id)
        candidate = replace(pool.candidate(number), id=None)
    stacking = _checked_stacking(stacking)
    crystal = _built_crystal(pool, number, stacking, net)
    other_nets = [other for other in nets_of(pool, number) if other != crystal.net]
    pore, peaks = widest_pore(crystal), reflections(crystal)
    cif_path = None if cif is None else str(cif)
    found = Structure(
        candidate=candidate,
        net=crystal.net,
        other_nets=other_nets,
        stacking=stacking,
        cell=crystal.cell,
        cell_formula=cell_contents(crystal).replace(" ", ""),
        layer_spacing=round(crystal.cell.c / crystal.layers, 2),
        pore_nm=round(pore.width / 10, 2),
        first_peak=first_peak(peaks).two_theta,
        peaks=[Peak(*line) for line in peaks],
        wavelength=CU_K_ALPHA,
        cif=cif_path,
        notes=[IDEALISED, *_cautions(crystal, is_mixed=bool(candidate.ratio))],
        crystal=crystal,
        pore=pore,
    )
    if cif is not None:
        with replacing(Path(cif), force=force) as draft:
            draft.write_text(as_cif(found), encoding="ascii")
    return found


def as_cif(found: Structure) -> str:
    """Return the text of a structure's CIF."""
    from coflab.chem.crystal.lattice import cif_text

    description = f"{found.candidate}, {found.net} net, {found.stacking} stacking"
    return cif_text(found.crystal, cif_name(found), description)


def cif_name(found: Structure) -> str:
    """Return a name for a structure's file and data block, such as "COF-343_hcb_AA"."""
    return f"{found.candidate.id or 'COF'}_{found.net}_{found.stacking}"


def nets_of(pool: Pool, number: int) -> list[str]:
    """Return the nets on which a COF can be built, the likelier first, or raise an error if there is none."""
    from coflab.chem.crystal.blocks import possible_nets

    pool.problem.need_frameworks("crystal structures")
    return possible_nets([monomer.smiles for monomer in pool.made_of(number)], pool.candidate(number).route)


def _built_crystal(pool: Pool, number: int, stacking: str = "AA", net: str | None = None) -> Crystal:
    """Return a COF's crystal, by default on its likeliest net, or raise an error if it is not built."""
    from coflab.chem.crystal.stored import crystal_of

    stacking = _checked_stacking(stacking)
    candidate = pool.candidate(number)
    smiles = [monomer.smiles for monomer in pool.made_of(number)]
    try:
        nets = nets_of(pool, number)
        chosen = nets[0]
        if net is not None:
            chosen = net.strip().casefold()
        if chosen not in nets:
            raise LabError(f"These monomers form no '{chosen[:20]}' net.", f"Give $net {' or '.join(nets)}.")
        return crystal_of(smiles, candidate.route, candidate.ratio, chosen, stacking)
    except LabError as error:
        raise LabError(f"{candidate}: {error.cause}", error.fix) from None


def simulated_reflections(
    pool: Pool, number: int, stacking: str = "AA", wavelength: float = CU_K_ALPHA, net: str | None = None
) -> list[Reflection]:
    """Return a COF's reflections by rising angle, or raise an error if its structure is not built."""
    return reflections(_built_crystal(pool, number, stacking, net), wavelength)


def first_peak_in_words(pool: Pool, number: int) -> str:
    """Say where a COF's first peak should be, or return a blank if its structure is not built."""
    angles = {}
    with suppress(LabError):
        for net in nets_of(pool, number):
            with suppress(LabError):
                angles[net] = first_peak(simulated_reflections(pool, number, net=net)).two_theta
    if not angles:
        return ""
    if len(angles) > 1:
        places = [f"{angle:.1f}° if {net}" for net, angle in angles.items()]
    else:
        places = [f"{angle:.1f}°" for angle in angles.values()]
    return f"First PXRD peak near {', or '.join(places)} (Cu Kα, idealised model)"


def _checked_stacking(stacking: str) -> str:
    word = str(stacking).strip().upper()
    if word not in STACKINGS:
        raise LabError(f"Unknown stacking '{word[:20]}'.", "Give $stacking AA (eclipsed) or AB (staggered).")
    return word


def _check_cif(path: Path, *, force: bool) -> None:
    if path.suffix.casefold() != ".cif":
        raise LabError(f"{path} does not end in .cif.", "Give $cif a name such as structure.cif.")
    check_replaceable([path], force=force)


def _cautions(crystal: Crystal, *, is_mixed: bool) -> list[str]:
    notes = []
    if is_mixed:
        notes.append(
            "The mixed monomers are in a regular order here. If they mix at random, "
            "expect one peak at the mean of each group of close ones."
        )
    if crystal.cell.c / crystal.layers > LOOSE_SPACING:
        notes.append(
            "Turned rings or side groups hold these layers apart. Real layers slip to get closer, "
            "so the stacking peak is likely to be at a higher angle."
        )
    return notes
