"""Features of frameworks, worked out for each monomer and combined for each pair by indexing alone.

Shapes: n frameworks, m monomers of one role, F fragments. The modules that need RDKit are imported only to
work out what the cache lacks.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from coflab.arguments import Track
from coflab.arrays import LAYOUT, LEVELS, Component, Cuts, Space
from coflab.cache import Arrays
from coflab.chem import bands
from coflab.chem.feature_cache import for_all, for_each, for_each_run
from coflab.chem.features import fragments
from coflab.chem.features.fragments import (
    COMPOSITION,
    ENAMINE,
    IMINE,
    SIDES,
    Cell,
    Figures,
    Graph,
    Half,
    Piece,
    Share,
)
from coflab.chem.linkages import ALDEHYDE, AMINE

PROPERTY_NAMES = ("MolLogP per heavy atom", "charge disparity")
BAND_INPUT_NAMES = (*bands.INPUT_NAMES, *COMPOSITION)
FULLY_DESCRIBED = 2500  # With more amines and aldehydes than this, the slow descriptors are left out.
_OTHER = {AMINE: ALDEHYDE, ALDEHYDE: AMINE}
_FIGURES = [*(name for name in Figures._fields if name != "composition"), *COMPOSITION]  # the stored columns
_BLOCK = 32_768  # Rows combined at a time, which keeps a million pairs' working arrays small.


class CofFeatures:
    """The features of every framework in a library.

    It covers each pair of `amines` and `aldehydes`, the repeat `units` that do not cleave into a pair, and
    the `pieces` of other linkages. A framework is one row of the "amine" component and one of the "aldehyde"
    component, and those two indices are its `parts`.

    A component has a row for each monomer with each class of partner (see `fragments`), and then one for each
    unit, each piece of its side, and each blend. `track(iterable, description)` wraps the slow loops, for a
    progress bar.
    """

    def __init__(
        self,
        amines: Sequence[str],
        aldehydes: Sequence[str],
        units: Sequence[str] = (),
        track: Track | None = None,
        pieces: Sequence[Piece] = (),
    ) -> None:
        self._smiles = {AMINE: list(amines), ALDEHYDE: list(aldehydes)}
        self._units = list(units)
        self._seams: dict[tuple[str, int, int], fragments.Seams] = {}
        self._pieces = {role: [piece for piece in pieces if SIDES[piece.side] == role] for role in SIDES}
        self._blends: list[tuple[np.ndarray, np.ndarray]] = []
        key = [*amines, "+", *aldehydes, "+", *units, "+", *map(_piece_key, pieces)]
        self._arrays = for_all("cof-features", key, partial(self._assemble, track))
        quick = len(amines) + len(aldehydes) > FULLY_DESCRIBED
        describe = partial(self._describe, track, quick=quick)
        self._described = for_all("cof-descriptors", [str(quick), *key], describe)
        self._class = {role: self._arrays[f"{role} class"] for role in SIDES}
        # How many rows each monomer has: one for each class of partner.
        self._variants = {role: int(self._class[_OTHER[role]].max(initial=-1)) + 1 for role in SIDES}
        self._figures = [self._arrays[f"{role} figures"] for role in SIDES]

    @cached_property
    def space(self) -> Space:
        """The components "amine" and "aldehyde". Their fragment counts add up to a framework's, per link."""
        described = self._described
        families = {family: described[family].tolist() for family in (LEVELS, LAYOUT)}
        components = []
        for side, (role, counts) in enumerate(zip(SIDES, self._counts, strict=True)):
            monomers, others = np.split(described[role], [len(self._smiles[role])])
            descriptors = np.vstack([np.repeat(monomers, self._variants[role], axis=0), others])
            if self._blends:
                mixing = np.array(
                    [np.bincount(parts[:, side], shares, len(descriptors)) for parts, shares in self._blends]
                )
                descriptors = np.vstack([descriptors, mixing @ descriptors])
                counts = vstack([counts, csr_array(mixing) @ counts], format="csr")
            components.append(Component(role, descriptors, counts, families))
        return Space(tuple(components), self._names, PROPERTY_NAMES)

    def parts(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return (n, 2) the component rows of the amines at indices `a` with the aldehydes at `b`."""
        a, b = np.asarray(a, np.int64), np.asarray(b, np.int64)
        amine = a * self._variants[AMINE] + self._class[ALDEHYDE][b]
        return np.column_stack([amine, b * self._variants[ALDEHYDE] + self._class[AMINE][a]])

    def unit_parts(self, u: np.ndarray) -> np.ndarray:
        """Return (n, 2) the component rows of the repeat units at indices `u`."""
        starts = [len(self._smiles[role]) * self._variants[role] for role in SIDES]
        return np.asarray(u, np.int64).reshape(-1, 1) + starts

    @cached_property
    def piece_parts(self) -> dict[Piece, int]:
        """Each piece's row, in the component of its side."""
        starts = self.unit_parts(np.array([len(self._units)]))[0].tolist()
        of_side = zip(self._pieces.values(), starts, strict=True)
        return {piece: row for pieces, start in of_side for row, piece in enumerate(pieces, start)}

    def blend(self, parts: np.ndarray, shares: np.ndarray) -> tuple[int, int]:
        """Add a row to each component for a mixed framework, and return the two rows.

        Its links are `shares` (k,) of the frameworks `parts` (k, 2). It has the mean of their amounts, and
        the outermost of their levels and charges. Call this before `space` is first read.
        """
        self._blends.append((parts, shares))
        for side, figures in enumerate(self._figures):
            self._figures[side] = np.vstack([figures, _mixed(figures[parts[:, side]], shares, levels=True)])
        return len(self._figures[0]) - 1, len(self._figures[1]) - 1

    def properties(self, parts: np.ndarray) -> np.ndarray:
        """Return (n, 2) the values of `PROPERTY_NAMES`."""
        return self._combined(parts, PROPERTY_NAMES)

    def band_inputs(self, parts: np.ndarray) -> np.ndarray:
        """Return (n, q) the values of `BAND_INPUT_NAMES`, which are all finite."""
        return self._combined(parts, BAND_INPUT_NAMES)

    def properties_and_band_inputs(self, parts: np.ndarray) -> list[np.ndarray]:
        """Return `properties` and `band_inputs`, for the cost of the second alone."""
        return np.hsplit(self._combined(parts, [*PROPERTY_NAMES, *BAND_INPUT_NAMES]), [len(PROPERTY_NAMES)])

    def cuts(self, a: np.ndarray, b: np.ndarray, candidate: np.ndarray) -> Cuts:
        """Return three to six cuts of each pair's framework, for augmentation, labelled by `candidate`.

        A cut lacks the fragments that it runs through.
        """
        pairs = list(zip(np.asarray(a).tolist(), np.asarray(b).tolist(), strict=True))
        keys = [
            f"{self._smiles[AMINE][amine]}|{self._smiles[ALDEHYDE][aldehyde]}" for amine, aldehyde in pairs
        ]
        pair_of = dict(zip(keys, pairs, strict=True))
        losses = for_each_run(
            "cut-losses", keys, lambda run: _packed([self._losses(*pair_of[key]) for key in run])
        )
        return self._cuts(self.parts(a, b), losses, candidate)

    def unit_cuts(self, u: np.ndarray, candidate: np.ndarray) -> Cuts:
        """Return up to six cuts of each repeat unit. One that is fused throughout comes back whole."""
        losses = [fragments.cell_losses(self._cells[unit]) or [[]] for unit in np.asarray(u).tolist()]
        return self._cuts(self.unit_parts(u), [_packed(losses)], candidate)

    def cuts_of(self, parts: np.ndarray) -> Cuts | None:
        """Return the cuts of the pairs and units among `parts`, labelled by row. Others get none."""
        codes = np.arange(len(parts))
        unit = parts[:, 0] - self.unit_parts(np.zeros(1))[0, 0]  # The rows of pairs come before the units'.
        paired = unit < 0
        whole = (unit >= 0) & (unit < len(self._units))
        found = []
        if paired.any():
            a, b = (parts[paired] // [self._variants[role] for role in SIDES]).T
            found.append(self.cuts(a, b, codes[paired]))
        if whole.any():
            found.append(self.unit_cuts(unit[whole], codes[whole]))
        if not found:
            return None
        counts = vstack([cuts.fragments for cuts in found], format="csr")
        return Cuts(counts, np.concatenate([cuts.candidate for cuts in found]))

    @cached_property
    def _halves(self) -> dict[str, list[Sequence[Any]]]:
        return self._stored_halves(track=None)

    @cached_property
    def _cells(self) -> list[Cell]:
        return self._stored_cells(track=None)

    def _stored_halves(self, track: Track | None) -> dict[str, list[Sequence[Any]]]:
        """Return each role's halves, form by form. Amines have a second if any aldehyde is a ketoenol."""

        def in_form(name: str, role: str, link: str) -> Sequence[Any]:
            return for_each(name, self._smiles[role], partial(_half_of, role, link), track)

        aldehydes = in_form("aldehyde-features", ALDEHYDE, IMINE)
        amines = [in_form("amine-features", AMINE, IMINE)]
        if any(link == ENAMINE for _, ports, _ in aldehydes for _, link, _, _ in ports):
            amines.append(in_form("keto-amine-features", AMINE, ENAMINE))
        return {AMINE: amines, ALDEHYDE: [aldehydes]}

    def _forms(self, role: str, monomer: int) -> list[Half]:
        """Return one monomer in each of its forms."""
        stored = (halves[monomer] for halves in self._halves[role])
        return [Half(Graph(*graph), ports, Figures(*figures)) for graph, ports, figures in stored]

    def _stored_cells(self, track: Track | None) -> list[Cell]:
        from coflab.chem.features.monomer_contributions import cell_of

        stored = for_each("repeat-unit-features", self._units, cell_of, track)
        return [Cell(Graph(*graph), bonds, cuts, Figures(*figures)) for graph, bonds, cuts, figures in stored]

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(self._arrays["names"].tobytes().decode().split())

    @cached_property
    def _counts(self) -> list[csr_array]:
        """The (rows, F) fragment counts of each component."""
        matrices = []
        for role in SIDES:
            counts, columns, starts = (
                self._arrays[f"{role} {part}"] for part in ("counts", "columns", "rows")
            )
            matrices.append(csr_array((counts, columns, starts), shape=(len(starts) - 1, len(self._names))))
        return matrices

    def _describe(self, track: Track | None, *, quick: bool) -> Arrays:
        """Compute the descriptors of each role's monomers, units and pieces, and each family's columns."""
        from coflab.chem.features.descriptors import FAMILIES, describe

        arrays = {family: np.array(columns) for family, columns in FAMILIES.items()}
        for role in SIDES:
            others = [*self._units, *self._arrays[f"{role} cores"].tolist()]
            lists = self._smiles[role], others
            arrays[role] = np.vstack([describe(smiles, track, quick=quick) for smiles in lists])
        return arrays

    def _assemble(self, track: Track | None) -> Arrays:
        """Compute each role's partner classes, and the figures and fragment counts of its component rows."""
        self._halves, self._cells = self._stored_halves(track), self._stored_cells(track)
        halves = {
            role: [self._forms(role, monomer) for monomer in range(len(smiles))]
            for role, smiles in self._smiles.items()
        }
        own = {role: [*map(fragments.partner_class, halves[role])] for role in SIDES}
        classes = {role: sorted(set(own[role])) for role in SIDES}
        unit_counts = [
            {name: n / 2 for name, n in fragments.cell_counts(cell).items()} for cell in self._cells
        ]
        unit_figures = [_figure_row(cell.figures, share=0.5) for cell in self._cells]
        arrays, rows = {}, {}
        for role in SIDES:
            partners = classes[_OTHER[role]]
            monomers = halves[role]
            rows[role] = [row for forms in monomers for row in fragments.monomer_counts(forms, partners)]
            stored = for_each(
                "linkage-features", [*map(_piece_key, self._pieces[role])], _share_from_key, track
            )
            shares = [Share(counts, Figures(*figures), core) for counts, figures, core in stored]
            rows[role] += unit_counts + [share.counts for share in shares]
            figures = [_linked_figures(forms, partner) for forms in monomers for partner in partners]
            figures += unit_figures + [_figure_row(share.figures) for share in shares]
            arrays[f"{role} cores"] = np.array([share.core for share in shares], str)
            arrays[f"{role} figures"] = np.array(figures, float).reshape(-1, len(_FIGURES))
            arrays[f"{role} class"] = np.array([classes[role].index(kind) for kind in own[role]], np.int64)
        seen = {name for role in SIDES for row in rows[role] for name in row}
        names = sorted(seen, key=lambda name: (len(name), name))
        column = {name: place for place, name in enumerate(names)}
        for role in SIDES:
            counts = _matrix([row.items() for row in rows[role]], column)
            arrays |= {f"{role} counts": counts.data, f"{role} columns": counts.indices}
            arrays[f"{role} rows"] = counts.indptr
        return {**arrays, "names": np.frombuffer(" ".join(names).encode(), np.uint8)}

    def _combined(self, parts: np.ndarray, names: Sequence[str]) -> np.ndarray:
        columns = np.empty((len(names), len(parts)))  # NumPy is several times quicker along the long side.
        for start in range(0, len(parts), _BLOCK):
            halves = zip(self._figures, parts[start : start + _BLOCK].T, strict=True)
            whole = _join_halves(
                *(dict(zip(_FIGURES, figures.T.take(rows, 1), strict=True)) for figures, rows in halves)
            )
            for column, name in zip(columns, names, strict=True):
                column[start : start + _BLOCK] = whole[name]
        return columns.T

    def _losses(self, amine: int, aldehyde: int) -> list[list[tuple[str, float]]]:
        """Return, for each way to cut this pair's framework, the fragments that the cut breaks."""
        seams = self._seams_of(AMINE, amine, aldehyde), self._seams_of(ALDEHYDE, aldehyde, amine)
        return fragments.pair_losses(*seams)

    def _seams_of(self, role: str, monomer: int, partner: int) -> fragments.Seams:
        key = role, monomer, int(self._class[_OTHER[role]][partner])
        if key not in self._seams:
            partners = fragments.partner_class(self._forms(_OTHER[role], partner))
            self._seams[key] = fragments.monomer_seams(role, self._forms(role, monomer), partners)
        return self._seams[key]

    def _cuts(self, parts: np.ndarray, losses: list[Arrays], candidate: np.ndarray) -> Cuts:
        """Subtract each cut's `losses`, which are `_packed`, from the counts of its whole framework."""
        losses = losses or [_packed([])]
        owner = np.repeat(np.arange(len(parts)), np.concatenate([run["ways"] for run in losses]))
        column = {name: place for place, name in enumerate(self._names)}
        matrices = []
        for run in losses:
            columns = np.array([column[name] for name in run["names"].tobytes().decode().split()], np.int32)
            entries = run["counts"], columns[run["columns"]], run["rows"]
            matrices.append(csr_array(entries, shape=(len(run["rows"]) - 1, len(column))))
        lost = vstack(matrices, format="csr")
        lost.sort_indices()
        counts = csr_array(self._counts[0][parts[owner, 0]] + self._counts[1][parts[owner, 1]] - lost)
        counts.data[counts.data < 1e-9] = 0
        counts.eliminate_zeros()
        return Cuts(counts, np.asarray(candidate, np.int64)[owner])


def _packed(losses: list[list[list[tuple[str, float]]]]) -> Arrays:
    """Return some frameworks' losses as a sparse matrix with a row for each cut, and its columns' names."""
    cuts = [way for ways in losses for way in ways]
    names = list(dict.fromkeys(name for way in cuts for name, _ in way))
    lost = _matrix(cuts, {name: place for place, name in enumerate(names)})
    return {
        "ways": np.array([len(ways) for ways in losses], int),
        "names": np.frombuffer(" ".join(names).encode(), np.uint8),
        "counts": lost.data,
        "columns": lost.indices,
        "rows": lost.indptr,
    }


def _piece_key(piece: Piece) -> str:
    return f"{piece.route}|{piece.side}|{piece.smiles}"


def _half_of(role: str, link: str, smiles: str) -> Half:
    from coflab.chem.features.monomer_contributions import half_of

    return half_of(role, link, smiles)


def _share_from_key(key: str) -> Share:
    from coflab.chem.features.monomer_contributions import share_of

    route, side, smiles = key.split("|", 2)
    return share_of(Piece(route, int(side), smiles))


def _join_halves(amine: dict[str, np.ndarray], aldehyde: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the properties and band inputs of frameworks, from the figures of their two halves."""
    atoms = amine["atoms"] + aldehyde["atoms"]
    homo, positive = (np.maximum(amine[name], aldehyde[name]) for name in ("homo", "most_positive"))
    lumo, negative = (np.minimum(amine[name], aldehyde[name]) for name in ("lumo", "most_negative"))
    whole = {name: (amine[name] + aldehyde[name]) / atoms for name in ("log_p", "hydrogens", *COMPOSITION)}
    for prefix, occupied, empty in (
        ("", homo, lumo),
        (f"{AMINE} ", amine["homo"], amine["lumo"]),
        (f"{ALDEHYDE} ", aldehyde["homo"], aldehyde["lumo"]),
    ):
        whole |= {f"{prefix}HOMO": occupied, f"{prefix}LUMO": empty, f"{prefix}gap": empty - occupied}
    return whole | {
        "heavy atoms per link": atoms,
        "MolLogP per heavy atom": whole["log_p"],
        "hydrogens per heavy atom": whole["hydrogens"],
        "most positive charge": positive,
        "most negative charge": negative,
        "charge disparity": positive - negative,
    }


def _figure_row(figures: Figures, share: float = 1.0) -> list[float]:
    """Return the figures in the order of `_FIGURES`, with the amounts scaled by `share`."""
    named = figures._asdict() | dict(zip(COMPOSITION, figures.composition, strict=True))
    for amount in ("atoms", "log_p", "hydrogens", *COMPOSITION):
        named[amount] *= share
    return [named[name] for name in _FIGURES]


def _linked_figures(forms: list[Half], partners: fragments.PartnerClass) -> list[float]:
    """Return a monomer's figures when it is linked to this class of partner.

    A few aldehydes form both kinds of link, so their amines take both forms.
    """
    keto = sum(share for end, share in partners if end[0][0] == ENAMINE)
    if len(forms) == 1 or keto in (0, 1):
        return _figure_row(fragments.form_for(forms, partners[0][0]).figures)
    return list(_mixed(np.array([_figure_row(form.figures) for form in forms]), np.array([1 - keto, keto])))


def _mixed(figures: np.ndarray, shares: np.ndarray, *, levels: bool = False) -> np.ndarray:
    """Average rows of figures, but keep the outermost charges and, with `levels`, the outermost levels."""
    mixed = shares @ figures
    extremes = [("most_positive", "most_negative")]
    if levels:
        extremes.append(("homo", "lumo"))
    for high, low in extremes:
        top, bottom = _FIGURES.index(high), _FIGURES.index(low)
        mixed[[top, bottom]] = figures[:, top].max(), figures[:, bottom].min()
    return mixed


def _matrix(rows: Sequence[Iterable[tuple[str, float]]], column: dict[str, int]) -> csr_array:
    """Return a sparse matrix from each row's fragment names and counts."""
    columns, values, starts = [], [], [0]
    for row in rows:
        for name, value in row:
            columns.append(column[name])
            values.append(value)
        starts.append(len(values))
    indices = np.array(columns, np.int32), np.array(starts, np.int32)
    matrix = csr_array((np.array(values, float), *indices), shape=(len(rows), len(column)))
    matrix.sum_duplicates()
    return matrix
