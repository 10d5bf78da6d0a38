"""Means, conditions and error bars in words, the same in every caption and table."""

import math
import re
from collections.abc import Iterable, Sequence

from coflab.domain.properties import AQY
from coflab.loop.report_data.paper import PaperData
from coflab.loop.report_data.replicates import Finding, Summary
from coflab.report import words
from coflab.wording import counted, with_error

NAME_LENGTH = 80
CONDITIONS_LENGTH = 200


def number(summary: Summary) -> str:
    """Write a mean with its spread, as in "1200 ± 35", or a limit as in "<50"."""
    return with_error(summary.value, summary.spread, summary.bound).replace("-", "−")


def percent(summary: Summary) -> str:
    """Write a worked-out percentage, such as a retention, as a whole number. A limit is rounded up."""
    if summary.bound:
        return f"<{math.ceil(summary.value)}"
    if summary.spread is None:
        return f"{summary.value:.0f}"
    return f"{summary.value:.0f} ± {summary.spread:.0f}"


def qualified(summary: Summary, *remarks: str) -> str:
    """Write a mean, and then in brackets any remarks, its count if it has replicates, and its departure."""
    said = words.joined("; ", *remarks, replicate_count(summary), conditions(summary.departure))
    return words.annotated(number(summary), said)


def replicate_count(summary: Summary) -> str:
    """Write how many values were averaged, as in "n = 3", or a blank for a single value."""
    return f"n = {summary.n}" if summary.n > 1 else ""


def finding(found: Finding) -> str:
    """Write a property's value with its wavelength, if it has one, but without its unit."""
    if found.named.wavelength:
        return qualified(found.summary, f"{found.named.wavelength:g} nm")
    if found.named.name == AQY:
        return qualified(found.summary, "wavelength not stated")
    return qualified(found.summary)


def conditions(text: str) -> str:
    """Return conditions as they are printed, on one line, with subscripts and small amounts in mM."""
    in_millimolar = re.sub(r"\b0\.0\d+(?= M\b) ", lambda found: f"{1000 * float(found[0]):g} m", text)
    return words.formulae(words.clipped(in_millimolar, CONDITIONS_LENGTH))


def label(data: PaperData, cof: int) -> str:
    """Return the name by which a COF goes in the figures and tables."""
    return words.clipped(data.cofs[cof].label, NAME_LENGTH)


def labelled(data: PaperData, cof: int, departure: str) -> str:
    """Return a COF's name, followed by how its conditions differ if they do."""
    return words.annotated(label(data, cof), conditions(departure))


def key(data: PaperData, cofs: Iterable[int]) -> str:
    """Say what each of these COFs is made of, since an id means nothing to a paper's readers."""
    made_of = [
        f"{label(data, cof)}: {words.clipped(data.cofs[cof].candidate.title, 2 * NAME_LENGTH)}"
        for cof in dict.fromkeys(cofs)
    ]
    return f"{'; '.join(made_of)}." if made_of else ""


def under(reference: str, summaries: Iterable[Summary]) -> str:
    """State the conditions, and say so if some of the values were measured under others."""
    if any(summary.departure for summary in summaries):
        return f"Conditions: {conditions(reference)}, except where a label gives others."
    return f"Conditions: {conditions(reference)}."


def error_bars(summaries: Sequence[Summary], noun: str) -> str:
    """Define the error bars of these values, each of which is a mean over some of this `noun`."""
    sentences = []
    if counts := sorted({summary.n for summary in summaries if summary.n > 1 and not summary.bound}):
        n = str(counts[0])
        if len(counts) > 1:
            n += f" to {counts[-1]}"
        sentences.append(f"Error bars are ± one standard deviation about the mean of n = {n} {noun}s.")
    singles = [summary for summary in summaries if summary.n == 1]
    if any(summary.spread for summary in singles):
        sentences.append(
            f"On a single {noun} (n = 1), a bar is the uncertainty that was recorded with it or, for raw "
            "readings, the standard error of their slope."
        )
    if any(not (summary.spread or summary.bound) for summary in singles):
        if sentences:
            subject = "A value with no error bar"
        else:
            subject = "Each value"
        sentences.append(f"{subject} is from a single {noun} (n = 1).")
    if any(summary.bound for summary in summaries):
        sentences.append("An open triangle marks an upper limit.")
    return " ".join(sentences)


def caption(data: PaperData, *sentences: str) -> str:
    """Join the sentences that are not blank, after a warning if the campaign is simulated."""
    if data.about.simulated:
        sentences = (f"{words.SIMULATED}.", *sentences)
    return words.joined(" ", *sentences)


def cautions(data: PaperData) -> list[str]:
    """Return what the authors should know before they use any of the figures and tables."""
    notes = []
    if data.unconfirmed:
        notes.append(
            f"These COFs have {counted(data.unconfirmed, 'value')} that may be a slip of unit, "
            "left out of the figures and tables. Settle that with `lab confirm ID`."
        )
    if any(not cof.candidate.name for cof in data.cofs.values()):
        notes.append(
            "An id such as COF-300 is this campaign's own, and readers may take it for a published COF. "
            "Give a COF its name for the paper with `lab name ID NAME`."
        )
    return notes
