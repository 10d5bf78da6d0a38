"""What comes with the package must be what would be computed. `python scripts/precompute.py` mends it."""

import io
import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from scipy.spatial import KDTree

from coflab import cache

ROOT = Path(__file__).parents[1]
PINS = (ROOT / "constraints.txt").read_text(encoding="utf-8").split()


def entries(path):
    with ZipFile(path) as archive:
        return {key: dict(np.load(io.BytesIO(archive.read(key)))) for key in archive.namelist()}


def leaves(value):
    if isinstance(value, dict):
        value = list(value.items())
    return [leaf for one in value for leaf in leaves(one)] if isinstance(value, list | tuple) else [value]


@pytest.mark.skipif(
    any(f"{name}=={version(name)}" not in PINS for name in ("rdkit", "scikit-learn")),
    reason="its keys are those of the pinned versions",
)
def test_it_equals_what_is_computed_afresh(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "precompute.py", tmp_path / "fresh.zip"], check=True)
    shipped, fresh = entries(cache.PRECOMPUTED), entries(tmp_path / "fresh.zip")
    assert set(shipped) == set(fresh), "Run scripts/precompute.py."
    for key, arrays in fresh.items():
        assert set(arrays) == set(shipped[key])
        for name, ours in arrays.items():
            theirs = shipped[key][name]
            if name == "places":  # t-SNE magnifies a processor's rounding, so only neighbours compare.
                near = [KDTree(one).query(one, 10)[1] for one in (ours, theirs)]
                assert np.mean([np.isin(*both) for both in zip(*near, strict=True)]) > 0.7
            elif name == "json" and ours.tobytes() != theirs.tobytes():
                ours, theirs = (leaves(json.loads(one.tobytes())) for one in (ours, theirs))
                assert ours == pytest.approx(theirs, abs=1e-7), key
            elif ours.dtype.kind == "f":
                np.testing.assert_allclose(ours, theirs, atol=1e-7, err_msg=key)
            else:
                np.testing.assert_array_equal(ours, theirs, key)


def test_it_answers_only_to_its_own_keys_and_damage_is_a_miss(tmp_path, monkeypatch):
    def ask(key, value, folder):
        monkeypatch.setenv("LAB_CACHE", str(tmp_path / folder))
        return cache.cached("test", [key], lambda: {"x": np.array([value])})["x"][0]

    ask("rdkit 1", 1, "maker")
    cache.export(tmp_path / "whole.zip")
    monkeypatch.setattr(cache, "PRECOMPUTED", tmp_path / "whole.zip")
    assert [ask("rdkit 1", 2, "user"), ask("rdkit 2", 3, "user")] == [1, 3]
    (tmp_path / "cut.zip").write_bytes((tmp_path / "whole.zip").read_bytes()[:50])
    monkeypatch.setattr(cache, "PRECOMPUTED", tmp_path / "cut.zip")
    assert [ask("rdkit 1", 4, "user"), ask("rdkit 2", 5, "user")] == [4, 3]
