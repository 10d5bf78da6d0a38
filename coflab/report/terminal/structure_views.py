"""The terminal view of a built structure."""

from coflab.loop.outputs.structure_outputs import Structure
from coflab.report.terminal import printing

LISTED = 10  # The strongest reflections. The JSON has them all.


def structure(data: Structure) -> None:
    """Print a structure's cell, pore and strongest reflections."""
    printing.heading(f"{data.candidate}: idealised model", simulated=False)
    cell = data.cell
    printing.facts(
        [
            ("net", f"{data.net}, {data.stacking} stacking"),
            (
                "cell",
                f"a = {cell.a:.2f}, b = {cell.b:.2f}, c = {cell.c:.2f} Å; α = β = 90°, γ = {cell.gamma:.1f}°",
            ),
            ("in the cell", data.cell_formula),
            ("layers", f"{data.layer_spacing:.2f} Å apart"),
            ("widest pore", f"{data.pore_nm:.1f} nm, between van der Waals surfaces"),
            ("first peak", f"{data.first_peak:.2f}°"),
        ]
    )
    printing.say(f"\nStrongest simulated reflections, for Cu Kα ({data.wavelength} Å)", "bold")
    rows = [[peak.index, f"{peak.two_theta:.2f}", f"{peak.intensity:.1f}"] for peak in data.strongest(LISTED)]
    printing.table(["hkl", "2θ (°)>", "intensity>"], rows)
    printing.notes(data.notes)
    printing.notes(f"These monomers can also form the {net} net: see --net {net}." for net in data.other_nets)
    if data.cif:
        printing.say(f"Wrote {data.cif}")
    else:
        printing.next_step("the same with --cif FILE.cif, to open it in another program")
