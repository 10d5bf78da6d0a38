import numpy as np
import pytest

from coflab import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CACHE", str(tmp_path))


def test_a_hit_needs_the_same_key_and_a_whole_file(tmp_path):
    def ask(key, value):
        return cache.cached("test", [key], lambda: {"x": np.array([value])})["x"][0]

    assert [ask("rdkit 1", 1), ask("rdkit 1", 2), ask("rdkit 2", 3)] == [1, 1, 3]
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:-30])
    assert ask("rdkit 1", 4) == 4


def test_a_folder_that_cannot_be_made_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "file" / "cache"))
    assert cache.cached("test", [], lambda: {"x": np.array([7])})["x"][0] == 7


def test_workers_return_groups_in_order(monkeypatch):
    def lengths(groups):
        found = cache.cached_groups(
            "test", [], groups, lambda group: {"x": np.array([len(s) for s in group])}
        )
        return [arrays["x"].tolist() for arrays in found]

    assert lengths([["CC"]]) == [[2]]
    monkeypatch.setattr(cache, "WORTH_WORKERS", 1)
    assert lengths([["C", "CCO"], ["CC"], ["CCCCC"]]) == [[1, 3], [2], [5]]
