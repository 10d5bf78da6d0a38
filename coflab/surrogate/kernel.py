"""The Gaussian process's kernel: a product over components, properties and conditions, plus clear trends.

Each factor is a mixture of base kernels, one of them constant. So the product holds every part's own effect
and every interaction, and learning the mixtures is learning what matters. The base kernels are fixed, which
makes a fit a few dozen numbers and a prediction a look-up.

A trend is a linear term in one fragment's count. A similarity kernel spreads an effect over everything that
comes with the fragment. A line carries it to monomers that are otherwise unlike, and lets an explanation name
the cause.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import gpytorch
import numpy as np
import torch
from gpytorch.priors import NormalPrior
from scipy.sparse import csr_array
from torch import Tensor, from_numpy

from coflab.search_defaults import LEARNED
from coflab.surrogate.grouping import distinct_indices, groups
from coflab.surrogate.model_inputs import Points, informative_fragments
from coflab.surrogate.similarity import Slot, Tables, matern, mixture, products, squared_distances

MOST_TRENDS, CONTENDERS = 3, 200
ODDS = 20  # Against there being any trend. One accepted too early draws the search to its extremes.
FEWEST_ROWS = 8  # With the fragment, and without: one lucky outlier is no trend.
SLOPE_VARIANCE = 0.5  # On the transformed scale, for a count that changes by its standard deviation.
STEEPEST = 3.0  # Standard deviations of a count beyond which the line is not followed.

STRAIGHT_SHARE = 0.4  # Of the properties' kernel. The rest is smooth.
SETTING_SHARES = (0.85, 0.15)  # A ranking mostly carries over to other conditions, but not wholly.
PROPERTY_LENGTHSCALE = 1.5
LEVEL_VARIANCE = 1.0  # The rows measured are no fair sample, so their mean is not the pool's.
SHIFT_VARIANCE = 1.0  # Of what the alignment left of a condition's effect.
SIGNAL_SD = 0.8  # Of a log variance. The target has a variance of 1.
# Relevance is held tighter: a component that a few rows make look irrelevant is never explored again.
RELEVANCE_SD, SHARE_SD = 0.5, 0.7
# What is peculiar to one candidate, which no likeness to others explains. Without this term, a table's
# outstanding COF would pass for noise, since outside values are allowed far more of that than our own.
QUIRK_VARIANCE = 0.2
AGREEMENT_PRIOR = (2.0, 1.5)  # On the logit of the share of this lab's differences that a source sees.
BLOCK_CELLS = 2**16  # Worked out at a time, so that every step stays in the processor's cache.


class Trends(NamedTuple):
    """The t fragments that have a linear term, with the mean and sd of their counts."""

    fragments: np.ndarray  # (t,) columns of the counts
    centre: np.ndarray  # (t,)
    spread: np.ndarray  # (t,)

    def inputs(self, counts: np.ndarray) -> np.ndarray:
        """Return (n, t) these fragments' counts, scaled so that their product is the trends' kernel."""
        return SLOPE_VARIANCE**0.5 * ((counts - self.centre) / self.spread).clip(-STEEPEST, STEEPEST)


NO_TRENDS = Trends(np.zeros(0, int), np.zeros(0), np.zeros(0))


def clear_trends(counts: csr_array, target: np.ndarray, covariance: np.ndarray) -> Trends:
    """Choose trends by forward selection among `counts` (n, F).

    `covariance` (n, n) is that of `target` without any trend. A fragment needs a Bayes factor greater than
    `ODDS` times the number of fragments that could have been picked.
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
    chosen: list[int] = []
    for _ in range(MOST_TRENDS):
        precision = np.linalg.inv(covariance + inputs[:, chosen] @ inputs[:, chosen].T)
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
    prior = NormalPrior(torch.tensor(mean), torch.tensor(sd, dtype=torch.float64))
    # Given the name itself, GPyTorch makes a closure, and the model could not be sent to a cluster.
    module.register_prior(f"{name}_prior", prior, partial(_parameter, name))


def _parameter(name: str, module: gpytorch.Module) -> Tensor:
    return module.get_parameter(name)


def property_shares(count: int, odds: float) -> np.ndarray:
    """Return (2 + count,) the shares of the constant, the smooth kernel and each property's line."""
    return mixture(odds, [1 - STRAIGHT_SHARE, *(STRAIGHT_SHARE / count for _ in range(count))])


def inputs(points: Points) -> Tensor:
    """Return (n, c + p + 2k + 1) the points as GPyTorch's tensor. A molecule is one index in it."""
    return from_numpy(np.column_stack(points[1:]))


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
        """Return the covariance between two tensors of `inputs`, as GPyTorch asks for it."""
        if x1.dim() > 2:
            return torch.stack([self.forward(*pair, diag=diag) for pair in zip(x1, x2, strict=True)])
        covariance = self.between(self._points(x1), self._points(x2), diag=diag)()
        return covariance[:, 0] if diag else covariance

    def between(self, these: Points, those: Points, *, diag: bool = False) -> "KernelMatrix":
        """Return the (n, n') covariance, or with `diag` its (n, 1) diagonal, to be worked out on demand."""
        return KernelMatrix(self, these, those, diag=diag)

    def lines(self, points: Points) -> Tensor:
        """Return (n, l) the inputs that have a linear effect: the level, conditions and trends."""
        lines = [np.full(len(points.parts), LEVEL_VARIANCE**0.5), SHIFT_VARIANCE**0.5 * points.settings]
        if len(self.trends.fragments):
            lines.append(self.trends.inputs(points.counts(self.trends.fragments).toarray()))
        return from_numpy(np.column_stack(lines))

    def _points(self, x: Tensor) -> Points:
        ends = np.cumsum([columns.shape[1] for columns in self._like[1:-1]])
        parts, properties, settings, source = np.split(x.detach().numpy(), ends, axis=1)
        return Points(self._like.slots, parts.astype(int), properties, settings, source[:, 0].astype(int))


class _SlotTables:
    """One slot's base kernels between the distinct values of n points and those of n' others."""

    def __init__(self, slot: Slot, these: np.ndarray, other: Slot | None, column: np.ndarray) -> None:
        tables, row = slot.look_up(these, other)
        used, row = distinct_indices(row)
        if 4 * len(used) < len(tables.slopes):  # Then copying these rows is less work than mixing all.
            tables = Tables(tables.kernels[:, used], tables.slopes[used])
        self.kernels, self.slopes = map(from_numpy, tables)
        self.row = from_numpy(row)  # (n,) where each point is in the result of `by_column`
        self._used = from_numpy(used) if len(used) < len(self.slopes) else None
        self._column = from_numpy(column)

    @cached_property
    def is_same(self) -> Tensor:
        """Whether each value in use is that of each of the others."""
        return self.by_column(self.kernels[1] > 1 - 1e-9)

    def by_column(self, table: Tensor) -> Tensor:
        """Return a table (m, m') with only the rows in use, and a column for each of the n' others."""
        if self._used is not None:
            table = table.index_select(0, self._used)
        return table.gather(1, self._column.expand(len(table), -1))


class KernelMatrix:
    """The kernel between n points and n' others, or with `diag` between each point and itself.

    A call reads the kernel's parameters afresh and returns the whole matrix. What no parameter changes is
    worked out here, once for a whole fit, and for distinct parts only. `blocks` needs far less memory.
    """

    def __init__(self, kernel: MixtureKernel, these: Points, those: Points, *, diag: bool) -> None:
        self._kernel = kernel
        self._these = these
        self._those = those
        self._diag = diag
        self._tables = []
        for index, slot in enumerate(these.slots):
            other, column = None, np.zeros(1, int)
            if not diag:
                other, column = those.slots[index].covering(those.parts[:, index])
            self._tables.append(_SlotTables(slot, these.parts[:, index], other, column))
        self._lines = kernel.lines(these), kernel.lines(those)
        self._properties = from_numpy(these.properties), from_numpy(those.properties)

        # The exponent of the smooth kernel, in base 2, is the inner product of these.
        scale = math.log2(math.e) / PROPERTY_LENGTHSCALE**2
        mine, theirs = (values.square().sum(dim=1) / -2 for values in self._properties)
        self._exponents = (
            scale * torch.column_stack([self._properties[0], mine, torch.ones_like(mine)]),
            torch.column_stack([self._properties[1], torch.ones_like(theirs), theirs]),
        )

        # How alike the distinct conditions of these are to those, unless all have the usual ones.
        self._alike: Tensor | None = None
        if not diag and (these.settings.any() or those.settings.any()):
            setting, first = groups(*these.settings.T)
            self._setting = from_numpy(setting)
            self._alike = from_numpy(matern(squared_distances(these.settings[first], those.settings)))

    def __call__(self) -> Tensor:
        """Return the whole matrix, with its gradients."""
        return self._by_rows()(slice(None))

    def blocks(self) -> Iterator[tuple[slice, Tensor]]:
        """Yield the matrix a few rows at a time, each block with its place."""
        rows_of = self._by_rows()
        step = max(BLOCK_CELLS // (1 if self._diag else len(self._those.parts) or 1), 1)
        for start in range(0, len(self._these.parts), step):
            rows = slice(start, start + step)
            yield rows, rows_of(rows)

    def _by_rows(self) -> Callable[[slice], Tensor]:
        """Mix the base kernels by the present parameters, and return a function that looks rows up."""
        kernel = self._kernel
        *of_slots, of_properties, of_settings = kernel.shares()
        variance = kernel.log_variance.exp()
        additive = kernel.log_additive.exp() / len(of_slots)
        factors = []
        terms = []  # Each part's effect whatever its partners, which is added to the product.
        for shares, tables in zip(of_slots, self._tables, strict=True):
            mixed = torch.tensordot(shares, tables.kernels, 1)
            own = LEARNED.slopes / len(of_slots) * tables.slopes + additive * (mixed - shares[0])
            factors.append((tables.by_column(mixed), tables.row))
            terms.append((tables.by_column(variance * own), tables.row))
        if self._alike is not None:
            factors.append((of_settings[0] + of_settings[1] * self._alike, self._setting))
        constant, smooth, slopes = (variance * of_properties).split([1, 1, len(of_properties) - 2])
        mine, theirs = self._properties
        straight = (
            torch.column_stack([2 * len(slopes) * slopes * mine, constant.expand(len(mine))]),
            torch.column_stack([theirs, theirs.new_ones(len(theirs))]),
        )
        quirk = kernel.log_quirk.exp()
        sources = self._these.source, self._those.source
        agreements = [kernel.agreement(source) if source.any() else None for source in sources]

        def rows_of(rows: slice) -> Tensor:
            # The product of the mixtures: for the properties, for each slot, and for the conditions.
            total = self._products(*straight, rows)
            total.addcmul_(self._products(*self._exponents, rows).exp2_(), smooth)
            for table, row in factors:
                total *= table.index_select(0, row[rows])
            for table, row in terms:
                total += table.index_select(0, row[rows])
            total += self._products(*self._lines, rows)
            if kernel.has_quirks:
                is_same = (tables.is_same.index_select(0, tables.row[rows]) for tables in self._tables)
                total.addcmul_(reduce(torch.logical_and, is_same).double(), quirk)
            if agreements[0] is not None:
                total *= agreements[0][rows, None]
            if agreements[1] is not None:
                total *= agreements[1][rows, None] if self._diag else agreements[1]
            return total

        return rows_of

    def _products(self, left: Tensor, right: Tensor, rows: slice) -> Tensor:
        return products(left[rows], right[rows] if self._diag else right, diag=self._diag)
