"""A command that reads no sheet leaves the readers unimported."""

import subprocess
import sys


def test_recording_imports_no_reader(lab):
    command = [sys.executable, "-X", "importtime", "-m", "coflab", "record", "2", "850"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "coflab.sheets.values.outcomes" in imported
    for module in ("free_text", "read_table", "sheets.instruments", "sheets.results"):
        assert module not in imported
