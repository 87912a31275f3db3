"""Summarises draws in memory. Usage: in_python.py FILE CHAINS DRAWS COLUMNS arviz|tourstop"""

import importlib
import json
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from harness import BUILD


def mark() -> None:
    print(json.dumps({"wall": time.time(), "cpu": time.process_time()}), flush=True)


path, *shape, library = sys.argv[1:]
draws = np.fromfile(path).reshape([int(n) for n in shape])
sys.path.insert(0, str(BUILD / "python"))
module = importlib.import_module(library)
module.summary({"x": draws[:2, :100, :2]})  # so that its lazy imports do not count
mark()
module.summary({"x": draws})
mark()
