"""Measuring only the monomers that come up gives what measuring them all does."""

import numpy as np

from coflab import Campaign
from coflab.chem.crystal import blocks
from coflab.pool.cofs.pair_geometry import PairGeometry


def test_only_the_monomers_that_are_asked_about_are_measured(tmp_path, monkeypatch):
    pool = Campaign.create(tmp_path / "lab.db").transactions.pool
    whole = PairGeometry(pool.by_role)
    asked, stored = [], blocks.stored_arms
    monkeypatch.setattr(
        blocks,
        "stored_arms",
        lambda smiles, **options: asked.extend(smiles) or stored(smiles, **options),
    )
    lazy = PairGeometry(pool.by_role, on_demand=True)
    indices = pool.indices(np.array([pool.find(pair) for pair in ("TAPB+TFB", "TAPB+PDA", "TAPT+PDA")]))
    for some in (indices[:1], indices):
        assert np.isfinite(lazy.pore_widths(some)).all()
        assert np.array_equal(lazy.pore_widths(some), whole.pore_widths(some))
        assert np.array_equal(lazy.misfits(some), whole.misfits(some))
    assert len(asked) == 4
