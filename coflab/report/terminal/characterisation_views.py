"""Terminal views of a built structure, a powder pattern and a UV-vis spectrum."""

import shlex

from coflab.domain.curves import radiation
from coflab.loop.outputs.characterisation_outputs import Filed, PatternReading, SpectrumReading, Structure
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


def pattern(data: PatternReading) -> None:
    """Print the suggested verdict with its reason, the first peak, and how to confirm or overrule it."""
    filed, angles = data.filed, data.profile.curve.x
    printing.heading(f"PXRD of {filed.candidate}: {data.verdict}", simulated=False)
    printing.say(data.reason)
    x_rays = radiation(data.wavelength)
    if data.wavelength_assumed:
        x_rays += " (assumed)"
    printing.facts(
        [
            ("file", f"{filed.file}, {angles[0]:.2f}° to {angles[-1]:.2f}° in {len(angles):,} points"),
            ("X-rays", x_rays),
            ("first peak", data.first_peak and f"{data.first_peak:.2f}°, d = {data.spacing:.1f} Å"),
            ("expected", data.expected_peak and f"{data.expected_peak:.2f}°, from an idealised model"),
            ("width", data.width and f"{data.width:.2f}° at half height"),
            ("domains", data.size_nm and f"at least {data.size_nm:g} nm, by Scherrer's equation"),
            *_record_facts(filed),
        ]
    )
    _notes_and_plot(data)
    if filed.confirmed:
        printing.next_step("lab status")
    elif filed.record:
        printing.say(
            "The verdict is a suggestion. It grades the sample only once you confirm it, or give your own."
        )
        if data.grade:
            printing.next_step(f"{_reopening('pxrd', filed)} --confirm to record it as {data.grade}")
        else:
            printing.next_step(f"{_reopening('pxrd', filed)} --verdict WORDS")


def spectrum(data: SpectrumReading) -> None:
    """Print the suggested gap and the fitted range, and how to confirm or adjust them."""
    filed, energies = data.filed, data.tauc.energies
    if data.gap is None:
        found = "no gap found"
    else:
        found = f"{data.transition} gap of {data.gap:.2f} eV"
    printing.heading(f"UV-vis of {filed.candidate}: {found}", simulated=False)
    fitted = None
    if data.gap is not None:
        if data.fit_automatic:
            how = "found automatically"
        else:
            how = "as you chose"
        fitted = f"{data.fit_low:g} to {data.fit_high:g} eV, {how}; r² = {data.r_squared:.3f}"
    printing.facts(
        [
            ("file", f"{filed.file}, {data.signal} from {energies[0]:.2f} to {energies[-1]:.2f} eV"),
            ("Tauc plot", f"{data.tauc.label} against hν"),
            ("fitted", fitted),
            *_record_facts(filed),
        ]
    )
    _notes_and_plot(data)
    if data.is_confirmed:
        printing.next_step(f"lab show {filed.candidate.id}")
    elif filed.record:
        printing.say(
            "Look at the line with --plot tauc.png. --fit 2.2-2.5 or --transition indirect changes it."
        )
        if data.gap is not None:
            printing.next_step(f"{_reopening('uvvis', filed)} --confirm to record the gap")


def _record_facts(filed: Filed) -> list[tuple[str, object]]:
    result = None
    if filed.result:
        result = f"{filed.confirmed} (record {filed.result.record})"
    return [("sample", filed.sample), ("record", filed.record), ("confirmed", result)]


def _notes_and_plot(data: PatternReading | SpectrumReading) -> None:
    printing.notes(data.notes)
    if data.plot:
        printing.say(f"Wrote {data.plot}")


def _reopening(command: str, filed: Filed) -> str:
    """Return the command that opens this stored scan again."""
    return shlex.join(["lab", command, filed.candidate.label, "--record", str(filed.record)])
