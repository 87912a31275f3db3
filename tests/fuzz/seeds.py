"""Valid inputs for each fuzz target to start from, and words for it to splice in."""

import json
import struct
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "tests" / "support"))

from daemons import ASK, BYE, DRAWS, PING, REQUEST, frame, hello  # noqa: E402

DATA = SOURCE / "tests" / "data"
GOALS = [
    "ess >= 1000",
    "ess(theta*) >= 400",
    "rhat < 1.01",
    "mean(*) +- 0.05sd",
    "quantile(mu, 0.975) +- 0.1",
    "interval(theta[1,2], 95%) +- 0.1",
    "prob(mu <= 0) < 0.025",
    "mean(mu) > 3",
]
DRIFT = "lambda=0.61,K=3.05,eps=0.287,m=1,v_outside=4.1"
OPTIONS = [
    "--until=prob(mu<=0)+-0.2 --minorization=0.5 --range=mu=-9,9 --seed=3 --reversible",
    "--until=ess>=10 --warmup=25% --min-draws=4 --max-draws=1e3 --max-time=1h30m",
    f"--until=quantile(mu,0.5)+-1 --drift={DRIFT} --confidence=0.9 --max-memory=1MB",
    "--until=mean(mu)>0 --regen=atom:mu --tail=1,0.5 --warmup=auto --expect=2 --waive=2",
    "--regen=column:regen__ --params=m* --exclude=lp__ --max-divergences=0 --allow-divergences=1",
    "--regen=random-walk:mu --warmup=10",
    "--regen=independence:mu",
]
WORDS = [
    *("nan", "inf", "-inf", "NaN", "Infinity", "null", "true", "NA", "1e308", "1e-320", "-0"),
    *("4294967296", "281474976710656", "18446744073709551615", "regen__", "divergent__"),
    *("energy__", "chain", "weight", r"\xef\xbb\xbf", r"\xff\xfe", r"\x0d\x0a", r"\\u0000"),
]


def session(options: str) -> bytes:
    rows = b"".join(struct.pack("<2d", (i * 7 % 11) - 5, i % 2) for i in range(60))
    frames = [
        hello(1, ["mu", "regen__"], options.split(), chain=1),
        frame(DRAWS, 1, 0, 1, rows),
        frame(PING, 1, 60),
        frame(DRAWS, 1, 60, 100, rows),
        frame(ASK, 1, flags=1),
        frame(REQUEST, body=b'{"request": "status", "run": "raw", "brief": true}'),
        frame(BYE, 1, 159, 170),
        frame(REQUEST, body=b'{"request": "waive", "run": "raw", "chain": 2}'),
        frame(REQUEST, body=b'{"request": "stop", "run": "1"}'),
    ]
    return b"".join(struct.pack("<H", len(data)) + data for data in frames)


def messages(**fields: object) -> bytes:
    draws = [{"draw": i, "values": {"mu": i % 3, "t": [[1, i]]}} | fields for i in (1, 2, 5, 1)]
    return "\n".join(map(json.dumps, [*draws, {"end": True} | fields])).encode()


def shortened(name: str) -> bytes:
    """A sampler's real file, with its first comments and few rows."""
    lines = (DATA / "samples" / name).read_bytes().splitlines(keepends=True)
    rows = [i for i, line in enumerate(lines) if not line.startswith(b"#")]
    kept = lines[max(rows[0] - 50, 0) : rows[4]] + lines[rows[-1] :]
    return b"".join(
        line if i > 50 or line[:1] != b"#" else line[:60].rstrip() + b"\n"
        for i, line in enumerate(kept)
    )


READERS = {
    "stan": [shortened(f"cmdstan/{name}/output_1.csv") for name in ("divergent", "warmup-thin")],
    "mrbayes": [shortened("mrbayes/sim.nex.run1.p")],
    "beast": [shortened(f"beast{version}/chain1.run.log") for version in (1, 2)],
    "revbayes": [
        b"Iteration\tPosterior\tLikelihood\tPrior\tx[1]\n0\t-1\t-2\t1\t3\n5\t2\t3\t4\t5\n"
    ],
    "phylobayes": [
        b"#iter\ttime\ttopo\tloglik\tlength\n0\t0\t0\t-9\t1\n1\t2.5\t40\t-8\t1.2\n",
        b"#cycle\t#treegen\ttime\tloglik\n0\t0\t0\t-9\n1\t12\t2.5\t-8\n",
    ],
    "coda": [b"1 0.5\n2 0.7\n3 1\n1 4\n2 5\n3 NA\n\falpha 1 3\nb[1,2] 4 6\n"],
    "cobaya": [
        b"# weight minuslogpost a chi2\n2 1.5 0.3 3\n1 1.6 0.4 3.2\n",
        b"2 1.5 0.3 3\n1 1.6 0.4 3.2\n\fa \\alpha\nb* b\n",
    ],
    "jsonl": [messages(chain="a"), b'{"a": {"b\\u00e9": [1, NaN]}, "s": "x"}\n' * 3],
    "table": [
        b'title\n\n"",chain,iteration,"t[1,2]"\n"1",1,1,0.5\n"2",2,1,NA\n"3",1,2,1e3\n',
        b"a;b\r\n1,5;2\r\n;\r\n3;TRUE\r\n",
        b"1 2\n3\t4\n",
    ],
}
SEEDS = {
    "goals": [text.encode() for text in (*GOALS, "mu=-1,1", DRIFT)],
    "options": [text.replace(" ", "\n").encode() for text in OPTIONS],
    "journal": [(DATA / "recording-v1" / "journal.tsj").read_bytes()[:4095]],
    "wire": [session(text) for text in OPTIONS],
    "pubsub": [messages(), messages(run="fit", token="t", chain=2, chains=2, warmup=False)],
    "matrix": [
        b"title\n,a,b,c\na,0.5,1/4,25%\nb,0,1,0\nc,.333,.333,.334\n",
        b"0,5;0,5\r\n1;0\r\n",
        b"%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 0.5\n2 1 0.5\n2 2 0.5\n",
        b"%%MatrixMarket matrix array real general\n% note\n2 2\n0\n1\n1\n0\n",
        b"f\n1\n-2\n3e1\n",
    ],
    **READERS,
    "any": [seed for seeds in READERS.values() for seed in seeds],
}
