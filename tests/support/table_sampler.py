"""A sampler that knows nothing of tourstop: it writes independent normal draws as a table."""

import argparse
import os
import random
import signal
import sys
import time

parser = argparse.ArgumentParser()
parser.add_argument("file", nargs="?")
parser.add_argument("--draws", type=int, default=10**9)
parser.add_argument("--status", type=int, default=0)
parser.add_argument("--append", action="store_true")
parser.add_argument("--chatty", action="store_true", help="print while it samples")
parser.add_argument("--deaf", action="store_true", help="ignore SIGINT and SIGTERM")
parser.add_argument("--tear", action="store_true", help="leave half a line when interrupted")
options = parser.parse_args()

signal.signal(signal.SIGINT, signal.SIG_IGN if options.deaf else signal.default_int_handler)
signal.signal(signal.SIGTERM, signal.SIG_IGN if options.deaf else signal.SIG_DFL)
flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if options.append else os.O_TRUNC)
output = os.open(options.file, flags) if options.file else sys.stdout.fileno()
random.seed(os.environ.get("TOURSTOP_CHAIN", "") + str(options.append))
if not options.append:
    os.write(output, b"x,y\n")
try:
    for done in range(0, options.draws, 50):
        count = min(50, options.draws - done)
        rows = (f"{random.gauss(0, 1):.5f},{random.gauss(5, 2):.5f}\n" for _ in range(count))
        os.write(output, "".join(rows).encode())
        if options.chatty:
            print(f"iteration {done}", flush=True)
            print("still here", file=sys.stderr, flush=True)
        time.sleep(0.01)
except KeyboardInterrupt:
    os.write(output, b"0.5,4." if options.tear else b"")
sys.exit(options.status)
