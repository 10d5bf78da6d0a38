"""A crystal as gemmi holds it, and as a CIF."""

from collections import Counter
from dataclasses import astuple

import gemmi
import numpy as np

from coflab.chem.crystal.lattice import Crystal

DISPLACEMENT = 0.05  # U_iso in Å², a usual value for an organic solid at room temperature.


def small_structure(crystal: Crystal) -> gemmi.SmallStructure:
    """Return the crystal in space group P1, with its atoms inside the cell."""
    structure = gemmi.SmallStructure()
    structure.cell = gemmi.UnitCell(*astuple(crystal.cell))
    structure.spacegroup_hm = "P 1"
    structure.determine_and_set_spacegroup("H2")
    # The first layer is lifted off the cell's face, so that viewers do not cut it in two.
    lifted = crystal.positions @ np.linalg.inv(crystal.vectors) + [0, 0, 0.5 / crystal.layers]
    seen: Counter[str] = Counter()
    for symbol, fractions in zip(crystal.symbols, (lifted.round(6) % 1).tolist(), strict=True):
        seen[symbol] += 1
        site = gemmi.SmallStructure.Site()
        site.label = f"{symbol}{seen[symbol]}"
        site.type_symbol = symbol
        site.element = gemmi.Element(symbol)
        site.fract = gemmi.Fractional(*fractions)
        site.u_iso = DISPLACEMENT
        structure.add_site(site)
    return structure


def cell_contents(crystal: Crystal) -> str:
    """Return the formula of one cell in Hill order, spaced as a CIF has it: "C36 H24 N6"."""
    counts = Counter(crystal.symbols)
    order = sorted(counts, key=lambda symbol: (symbol != "C", symbol != "H", symbol))
    terms = []
    for symbol in order:
        if counts[symbol] > 1:
            terms.append(f"{symbol}{counts[symbol]}")
        else:
            terms.append(symbol)
    return " ".join(terms)


def cif_text(crystal: Crystal, name: str, description: str) -> str:
    """Return a CIF whose data block is called `name`, which must have no spaces."""
    structure = small_structure(crystal)
    structure.name = name
    block = structure.make_cif_block()
    # Version 1.1 of the format, which most programs read, allows only ASCII.
    plain = " ".join(description.encode("ascii", "replace").decode().split())
    block.set_pair("_chemical_name_common", gemmi.cif.quote(plain))
    block.set_pair("_audit_creation_method", gemmi.cif.quote("coflab: an idealised model, not a refinement"))
    block.set_pair("_chemical_formula_sum", gemmi.cif.quote(cell_contents(crystal)))
    block.set_pair("_cell_formula_units_Z", "1")
    block.set_pair("_space_group_IT_number", "1")
    block.init_loop("_space_group_symop_", ["operation_xyz"]).add_row(["x,y,z"])
    return block.as_string()
