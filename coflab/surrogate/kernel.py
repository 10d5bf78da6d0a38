"""The Gaussian process's kernel: a product over components, properties and conditions, plus clear trends.

Each factor is a mixture of base kernels, one of them constant. So the product holds every part's own effect
and every interaction, and learning the mixtures is learning what matters. The base kernels are fixed, which
makes a fit a few dozen numbers and a prediction a look-up.

A trend is a linear term in one fragment's count. A similarity kernel spreads an effect over everything that
comes with the fragment. A line carries it to monomers that are otherwise unlike, and lets an explanation name
the cause.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import gpytorch
import numpy as np
import torch
from gpytorch.priors import NormalPrior
from scipy.sparse import csr_array
from torch import Tensor, from_numpy

from coflab.arrays import distinct_indices, groups, slices
from coflab.search_defaults import LEARNED
from coflab.surrogate.fitting import Points, informative_fragments
from coflab.surrogate.similarity import Slot, matern, mixture, squared_distances

MOST_TRENDS = 3
CONTENDERS = 200  # The fragments that are considered for a trend.
ODDS = 20  # The prior odds against any trend. One that is accepted too early draws the search to extremes.
FEWEST_ROWS = 8  # A trend needs this many rows with the fragment and without, so that no outlier makes one.
SLOPE_VARIANCE = 0.5  # The prior variance of a trend's effect, for a count that changes by its sd.
STEEPEST = 3.0  # A count is clipped at this many standard deviations from its mean.

STRAIGHT_SHARE = 0.4  # The linear share of the properties' kernel. The rest is an RBF kernel.
SETTING_SHARES = (0.85, 0.15)  # A ranking mostly carries over to other conditions, but not wholly.
PROPERTY_LENGTHSCALE = 1.5
LEVEL_VARIANCE = 1.0  # The rows measured are no fair sample, so their mean is not the pool's.
SHIFT_VARIANCE = 1.0  # The prior variance of the part of a condition's effect that the alignment left.
SIGNAL_SD = 0.8  # The sd of the prior on a log variance. The target has a variance of 1.
# Relevance is held tighter: a component that a few rows make look irrelevant is never explored again.
RELEVANCE_SD, SHARE_SD = 0.5, 0.7
# What is peculiar to one candidate, which no likeness to others explains. Without this term, a table's
# outstanding COF would pass for noise, since outside values are allowed far more of that than our own.
QUIRK_VARIANCE = 0.2
AGREEMENT_PRIOR = (2.0, 1.5)  # The mean and sd of the logit of an outside source's slope against this lab.
# A large matrix is worked out in tiles of so many columns and cells, which stay in the processor's cache.
TILE_COLUMNS, TILE_CELLS = 128, 2**16
KEPT_CELLS = 1_000_000  # Up to this size, a table of all of a slot's values is worked out once and kept.

Strip = Callable[[slice], Tensor]  # Some columns of a matrix, as a function that returns any of its rows.


class Trends(NamedTuple):
    """The t fragments that have a linear term, with the mean and sd of their counts."""

    fragments: np.ndarray  # (t,) columns of the counts
    centre: np.ndarray  # (t,)
    spread: np.ndarray  # (t,)

    def inputs(self, counts: np.ndarray) -> np.ndarray:
        """Return (n, t) these fragments' counts, scaled so that their product is the trends' kernel."""
        return SLOPE_VARIANCE**0.5 * ((counts - self.centre) / self.spread).clip(-STEEPEST, STEEPEST)


NO_TRENDS = Trends(np.zeros(0, int), np.zeros(0), np.zeros(0))


def clear_trends(counts: csr_array, target: np.ndarray, covariance: Callable[[], np.ndarray]) -> Trends:
    """Choose trends by forward selection among `counts` (n, F).

    `covariance` returns the (n, n) covariance of `target` (n,) without any trend. A fragment needs a Bayes
    factor greater than `ODDS` times the number of fragments that could have been picked.
    """
    fragments = informative_fragments(counts, target, CONTENDERS)
    columns = counts[:, fragments].toarray()
    rich = (columns > columns.mean(axis=0)).sum(axis=0)
    supported = np.minimum(rich, len(target) - rich) >= FEWEST_ROWS
    if not supported.any():
        return NO_TRENDS
    fragments = fragments[supported]
    columns = columns[:, supported]
    contenders = Trends(fragments, columns.mean(axis=0), columns.std(axis=0))
    inputs = contenders.inputs(columns)
    hurdle = np.log(ODDS * len(np.unique(counts.indices)))
    plain = covariance()
    chosen: list[int] = []
    for _ in range(MOST_TRENDS):
        precision = np.linalg.inv(plain + inputs[:, chosen] @ inputs[:, chosen].T)
        weighted = precision @ inputs
        information = 1 + (weighted * inputs).sum(axis=0)
        explained = (target @ weighted) ** 2 / information / max(target @ precision @ target, 1e-12)
        # The overall scale is integrated out, since it was fitted with the effect still in the data.
        evidence = -0.5 * (len(target) * np.log1p(-explained) + np.log(information))
        evidence[chosen] = -np.inf
        if evidence.max() < hurdle:
            break
        chosen.append(int(evidence.round(6).argmax()))
    return Trends(*(field[chosen] for field in contenders))


def learn(module: gpytorch.Module, name: str, mean: np.ndarray, sd: np.ndarray | float) -> None:
    """Give `module` a parameter with a normal prior, starting at the prior's mean."""
    module.register_parameter(name, torch.nn.Parameter(torch.tensor(mean)))
    prior = NormalPrior(torch.tensor(mean), torch.tensor(np.broadcast_to(sd, mean.shape)))
    # Given the name itself, GPyTorch makes a closure, and the model could not be sent to a cluster.
    module.register_prior(f"{name}_prior", prior, partial(_parameter, name))


def _parameter(name: str, module: gpytorch.Module) -> Tensor:
    return module.get_parameter(name)


def property_shares(count: int, odds: float) -> np.ndarray:
    """Return (2 + count,) the shares of the constant, the smooth kernel and each property's line."""
    of_lines = [STRAIGHT_SHARE / count for _ in range(count)]
    return mixture(odds, [1 - STRAIGHT_SHARE, *of_lines])


def inputs(points: Points) -> Tensor:
    """Return (n, c + p + 2k + 1) the points as GPyTorch's tensor. A molecule is one index in it."""
    return from_numpy(np.column_stack(points[1:]))


class Tables(NamedTuple):
    """One slot's part in the kernel, between its m values and the m' of another slot."""

    factor: Tensor  # (m, m') in the product of all the mixtures
    term: Tensor  # (m, m') its effect whatever its partners, which is added to that product


KeptTables = dict[tuple[Slot, Slot | None], Tables]  # With None, each value is compared with itself alone.


class MixtureKernel(gpytorch.kernels.Kernel):
    """A variance × (the product of the mixtures + each part's own mixture and slopes) + straight lines.

    An outside source sees that times its agreement with this lab. Its offsets are part of the noise.
    """

    def __init__(self, points: Points, signal: float = 1.0, *, has_quirks: bool = False) -> None:
        super().__init__()
        self.trends = NO_TRENDS
        self._like = points  # Gives the slots and the column widths, for reading `inputs` back.
        of_properties = property_shares(points.properties.shape[1], LEARNED.property_odds)
        defaults = [*(slot.shares() for slot in points.slots), of_properties, np.array(SETTING_SHARES)]
        self._sizes = [len(shares) - 1 for shares in defaults]
        learn(self, "log_variance", np.log([signal * LEARNED.signal]), SIGNAL_SD)
        learn(self, "log_additive", np.log([LEARNED.additive]), SHARE_SD)
        learn(self, "relevance", np.log([(1 - shares[0]) / shares[0] for shares in defaults]), RELEVANCE_SD)
        learn(self, "log_shares", np.log(np.concatenate([shares[1:] for shares in defaults])), SHARE_SD)
        learn(self, "log_odds", np.full(points.source.max() + 1, AGREEMENT_PRIOR[0]), AGREEMENT_PRIOR[1])
        self.has_quirks = has_quirks or bool(points.source.any())
        learn(self, "log_quirk", np.log([QUIRK_VARIANCE]), SIGNAL_SD)

    def shares(self) -> list[Tensor]:
        """Return each factor's mixture weights. The constant takes what the factor's relevance leaves."""
        factors = zip(self.relevance.sigmoid()[:, None], self.log_shares.split(self._sizes), strict=True)
        return [torch.cat([1 - relevance, relevance * logs.softmax(0)]) for relevance, logs in factors]

    def agreement(self, source: np.ndarray) -> Tensor:
        """Return (n,) each source's slope against this lab: near 0 for one that tells us nothing."""
        return torch.where(from_numpy(source != 0), self.log_odds[source].sigmoid(), 1.0)

    def forward(self, x1: Tensor, x2: Tensor, *, diag: bool = False, **_: Any) -> Tensor:
        """Return (..., n, n') the covariance between two tensors of `inputs`, or with `diag` (..., n)."""
        if x1.dim() > 2:
            return torch.stack([self.forward(*pair, diag=diag) for pair in zip(x1, x2, strict=True)])
        covariance = self.between(self._points(x1), self._points(x2), diag=diag)()
        if diag:
            return covariance[:, 0]
        return covariance

    def between(
        self, these: Points, those: Points, *, diag: bool = False, kept: KeptTables | None = None
    ) -> "KernelMatrix":
        """Return the (n, n') covariance, or with `diag` its (n, 1) diagonal, to be worked out on demand."""
        return KernelMatrix(self, these, those, kept or {}, diag=diag)

    def tables(self, mixed: Tensor, slopes: Tensor, constant: Tensor) -> Tables:
        """Return a slot's tables, from its `mixed` base kernels, its `slopes` and the `constant`'s share."""
        variance = self.log_variance.exp() / len(self._like.slots)
        additive = variance * self.log_additive.exp()
        return Tables(mixed, torch.addcmul(additive * (mixed - constant), LEARNED.slopes * variance, slopes))

    def fixed_tables(self, index: int, slot: Slot, other: Slot | None) -> Tables:
        """Return the tables of the slot at this index, for the parameters as they are now.

        They are (m, m') against the values of `other`, or with None (m, 1) for each value against itself.
        """
        shares = self.shares()[index]
        mixed = slot.mixed(other or slot, shares.numpy(), diag=other is None)
        slopes = slot.slopes(other or slot, diag=other is None)
        return self.tables(from_numpy(mixed), from_numpy(slopes), shares[0])

    def tables_to_keep(self, others: Sequence[Slot]) -> KeptTables:
        """Return the tables of every value against these `others` and itself, if those are small enough.

        The tables hold only while the parameters stay as they are, so call this after the fit.
        """
        kept: KeptTables = {}
        for index, (slot, other) in enumerate(zip(self._like.slots, others, strict=True)):
            if len(slot) * len(other) <= KEPT_CELLS:
                kept[slot, other] = self.fixed_tables(index, slot, other)
            if len(slot) <= KEPT_CELLS:
                kept[slot, None] = self.fixed_tables(index, slot, None)
        return kept

    def lines(self, points: Points) -> Tensor:
        """Return (n, l) the inputs that have a linear effect: the level, conditions and trends."""
        lines = [np.full(len(points.parts), LEVEL_VARIANCE**0.5), SHIFT_VARIANCE**0.5 * points.settings]
        if len(self.trends.fragments):
            lines.append(self.trends.inputs(points.counts(self.trends.fragments).toarray()))
        return from_numpy(np.column_stack(lines))

    def _points(self, x: Tensor) -> Points:
        """Return the points that a tensor of `inputs` stands for."""
        ends = np.cumsum([columns.shape[1] for columns in self._like[1:-1]])
        parts, properties, settings, source = np.split(x.detach().numpy(), ends, axis=1)
        return Points(self._like.slots, parts.astype(int), properties, settings, source[:, 0].astype(int))


# The kernel matrix is built from three kinds of structured matrix. Each has `strip`, which returns a `Strip`
# of some of its columns, and `times`, which returns (n,) its product with (n',) weights without forming it.


class _LookUp(NamedTuple):
    """An (n, n') matrix whose entries are looked up in a smaller table."""

    table: Tensor
    row: Tensor  # (n,)
    column: Tensor  # (n',)

    def strip(self, columns: slice) -> Strip:
        table = self.table.gather(1, self.column[columns].expand(len(self.table), -1))
        return lambda rows: table.index_select(0, self.row[rows])

    def times(self, weights: Tensor) -> Tensor:
        by_column = self.column.bincount(weights, minlength=self.table.shape[1])
        return (self.table @ by_column)[self.row]


class _InnerProducts(NamedTuple):
    """An (n, n') matrix of the inner products of two sets of rows."""

    left: Tensor  # (n, d)
    right: Tensor  # (n', d)

    def strip(self, columns: slice) -> Strip:
        right = self.right[columns].T.contiguous()
        return lambda rows: self.left[rows] @ right

    def times(self, weights: Tensor) -> Tensor:
        return self.left @ (weights @ self.right)


class _Matches(NamedTuple):
    """An (n, n') matrix that has a variance wherever two codes are equal, and is otherwise zero."""

    these: Tensor  # (n,)
    those: Tensor  # (n',)
    variance: Tensor

    def strip(self, columns: slice) -> Strip:
        return lambda rows: torch.where(self.these[rows, None] == self.those[columns], self.variance, 0.0)

    def times(self, weights: Tensor) -> Tensor:
        by_code = self.those.bincount(weights, minlength=int(self.these.max()) + 1)
        return self.variance * by_code[self.these]


class _Pieces(NamedTuple):
    """The kernel, which is (straight + smooth × 2 ** exponent) × every factor + every term."""

    straight: _InnerProducts  # the constant and the linear kernel of the properties
    smooth: Tensor  # the outputscale of their RBF kernel
    exponent: _InnerProducts  # the base-2 logarithm of that kernel
    factors: list[_LookUp]
    terms: list[_LookUp | _InnerProducts | _Matches]

    def strip(self, columns: slice) -> Strip:
        straight, exponent = self.straight.strip(columns), self.exponent.strip(columns)
        factors = [factor.strip(columns) for factor in self.factors]
        terms = [term.strip(columns) for term in self.terms]

        def rows_of(rows: slice) -> Tensor:
            total = straight(rows).addcmul_(exponent(rows).exp2_(), self.smooth)
            for factor in factors:
                total *= factor(rows)
            for term in terms:
                total += term(rows)
            return total

        return rows_of


class _SlotComparison:
    """One slot's part in the kernel between n points and n' others. With no others, it is the diagonal."""

    def __init__(
        self, kernel: MixtureKernel, index: int, these: Points, those: Points | None, kept: KeptTables
    ) -> None:
        self._kernel = kernel
        slot, row = these.slots[index], these.parts[:, index]
        other, column = None, np.zeros(1, int)
        if those is not None:
            other, column = those.slots[index], those.parts[:, index]
        self._fixed: Tables | None = None
        if (slot, other) in kept:
            used, row = distinct_indices(row)
            self._fixed = Tables(*(table.index_select(0, from_numpy(used)) for table in kept[slot, other]))
        else:
            slot, row = slot.covering(row)
            if other:
                other, column = other.covering(column)
            if torch.is_grad_enabled() and kernel.log_shares.requires_grad:
                # A fit mixes the same base kernels afresh at every step.
                self._kernels = from_numpy(np.stack([*slot.kernels(other or slot, diag=other is None)]))
                self._slopes = from_numpy(slot.slopes(other or slot, diag=other is None))
            else:
                self._fixed = kernel.fixed_tables(index, slot, other)
        self._places = from_numpy(row), from_numpy(column.astype(int))

    def look_ups(self, shares: Tensor) -> list[_LookUp]:
        """Return its factor and its term, given the present `shares` of its base kernels."""
        tables = self._fixed
        if tables is None:
            tables = self._kernel.tables(torch.tensordot(shares, self._kernels, 1), self._slopes, shares[0])
        return [_LookUp(table, *self._places) for table in tables]


class KernelMatrix:
    """The kernel between n points and n' others, or with `diag` between each point and itself.

    While the kernel is learning, a call reads its parameters afresh. What no parameter changes is worked out
    here, once for a whole fit, and for distinct parts only.
    """

    def __init__(
        self, kernel: MixtureKernel, these: Points, those: Points, kept: KeptTables, *, diag: bool
    ) -> None:
        self._kernel = kernel
        self._diag = diag
        others = None if diag else those
        width = 1 if diag else len(those.parts)
        self._shape = len(these.parts), width
        self._sources = these.source, those.source
        self._slots = [
            _SlotComparison(kernel, index, these, others, kept) for index in range(len(these.slots))
        ]
        self._lines = self._inner_products(kernel.lines(these), kernel.lines(those))
        # Each with a column of ones, for the constant.
        self._properties = [_beside(points.properties, 1.0) for points in (these, those)]

        # The RBF kernel's exponent, in base 2. It is x·y − |x|²/2 − |y|²/2, which is one inner product.
        scale = math.log2(math.e) / PROPERTY_LENGTHSCALE**2
        mine = np.einsum("ij,ij->i", these.properties, these.properties) / -2
        theirs = np.einsum("ij,ij->i", those.properties, those.properties) / -2
        self._exponent = self._inner_products(
            scale * _beside(these.properties, mine, 1.0), _beside(those.properties, 1.0, theirs)
        )

        # How alike the distinct conditions of these are to those, unless all have the usual ones.
        self._alike: _LookUp | None = None
        if not diag and (these.settings.any() or those.settings.any()):
            setting, first = groups(*these.settings.T)
            alike = matern(squared_distances(these.settings[first], those.settings))
            self._alike = _LookUp(from_numpy(alike), from_numpy(setting), torch.arange(len(those.parts)))

        # Codes that are equal for the same candidate.
        codes = np.zeros(sum(self._shape), int)
        if kernel.has_quirks and not diag:
            codes = groups(*np.vstack([these.identities(), those.identities()]).T)[0]
        self._candidates = from_numpy(codes).split(self._shape)

    def __call__(self) -> Tensor:
        """Return the whole matrix, with its gradients."""
        return self._with_agreements(self._pieces().strip(slice(None))(slice(None)))

    def in_tiles(self) -> Tensor:
        """Return the whole matrix, with no gradients and with no other array as large."""
        whole = torch.empty(self._shape, dtype=torch.float64)
        for rows, columns, tile in self._tiles(self._pieces()):
            whole[rows, columns] = tile
        return self._with_agreements(whole)

    def times(self, weights: Tensor) -> Tensor:
        """Return (n,) the matrix times `weights` (n',). Only the product needs every entry worked out."""
        pieces = self._pieces()
        mine, theirs = map(self._kernel.agreement, self._sources)
        weights = theirs * weights
        total = torch.stack([term.times(weights) for term in pieces.terms]).sum(dim=0)
        for rows, columns, tile in self._tiles(pieces._replace(terms=[])):
            total[rows].addmv_(tile, weights[columns])
        return mine * total

    def _tiles(self, pieces: _Pieces) -> Iterator[tuple[slice, slice, Tensor]]:
        """Yield the rows, the columns and the entries of each tile."""
        height, width = self._shape
        for columns in slices(width, TILE_COLUMNS):
            strip = pieces.strip(columns)
            for rows in slices(height, TILE_CELLS // min(width, TILE_COLUMNS)):
                yield rows, columns, strip(rows)

    def _pieces(self) -> _Pieces:
        """Return the pieces of the matrix under the kernel's present parameters."""
        kernel = self._kernel
        *of_slots, of_properties, of_settings = kernel.shares()
        variances = kernel.log_variance.exp() * of_properties
        constant, smooth, slopes = variances.split([1, 1, len(of_properties) - 2])
        mine, theirs = self._properties
        straight = self._inner_products(torch.cat([2 * len(slopes) * slopes, constant]) * mine, theirs)
        pieces = _Pieces(straight, smooth, self._exponent, factors=[], terms=[self._lines])
        for slot, shares in zip(self._slots, of_slots, strict=True):
            factor, term = slot.look_ups(shares)
            pieces.factors.append(factor)
            pieces.terms.append(term)
        if alike := self._alike:
            pieces.factors.append(alike._replace(table=of_settings[0] + of_settings[1] * alike.table))
        if kernel.has_quirks:
            these, those = self._candidates
            pieces.terms.append(_Matches(these, those, kernel.log_quirk.exp()))
        return pieces

    def _with_agreements(self, matrix: Tensor) -> Tensor:
        """Scale the rows and the columns of outside sources by their agreement, in place."""
        mine, theirs = self._sources
        if mine.any():
            matrix *= self._kernel.agreement(mine)[:, None]
        if theirs.any():
            agreement = self._kernel.agreement(theirs)
            if self._diag:
                agreement = agreement[:, None]
            matrix *= agreement
        return matrix

    def _inner_products(self, left: Tensor, right: Tensor) -> _InnerProducts:
        """Return the inner products of `left` (n, d) with `right` (n', d), or only their diagonal."""
        if self._diag:
            return _InnerProducts((left * right).sum(dim=1, keepdim=True), right.new_ones(1, 1))
        return _InnerProducts(left, right)


def _beside(matrix: np.ndarray, *columns: np.ndarray | float) -> Tensor:
    """Return `matrix` (n, d) with further columns, each of which is (n,) or one number."""
    return from_numpy(
        np.column_stack([matrix, *(np.broadcast_to(column, len(matrix)) for column in columns)])
    )
