"""Gives every test its own home, state and socket folders, and makes `harness` importable."""

import sys
import tempfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "support"))


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    # A socket's path holds 107 bytes at most, which pytest's own folders can exceed.
    with tempfile.TemporaryDirectory(prefix="ts") as runtime:
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
        monkeypatch.delenv("TOURSTOP_ADDRESS", raising=False)
        monkeypatch.chdir(tmp_path)
        yield Path(runtime)
