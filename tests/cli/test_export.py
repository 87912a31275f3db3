import csv
import io
import math
import subprocess
from pathlib import Path

from harness import TOURSTOP, tourstop
from recordings import draws, gap, write_recording


def export(*arguments):
    done = tourstop("export", *arguments)
    assert done.returncode == 0, done.stderr
    return list(csv.reader(io.StringIO(done.stdout))), done.stderr


def counting(chain, first, count, warmup=False):
    return draws(chain, first, [[i] for i in range(first, first + count)], warmup)


def test_every_digit_is_kept():
    values = [0.1, 1 / 3, -5e-324, 1.7976931348623157e308, math.inf, -math.inf, math.nan]
    write_recording("fit", ["x"], [draws(0, 1, [[value] for value in values])])
    table, said = export("fit")
    assert table[0] == [".chain", ".iteration", ".draw", "x"]
    assert [repr(float(row[3])) for row in table[1:]] == [repr(value) for value in values]
    assert not said


def test_names_stay_text():
    names = ["=1+1", " @x", "-a", "+b", 'say "hi"', "t.1.2", "a\nb;=c"]
    write_recording("fit", names, [draws(0, 1, [[0] * len(names)])])
    shown = ["'=1+1", "' @x", "'-a", "'+b", 'say "hi"', "t[1,2]", "a?b;=c"]
    assert export("fit")[0][0][3:] == shown
    export("fit", "-o", "{chain}.csv")
    assert Path("1.csv").read_text().startswith("'=1+1,_@x,'-a,'+b,say__hi_,t.1.2,a?b_=c\n")


def test_chains_come_out_unbroken_and_equal_unless_all_is_asked_for():
    first = [counting(0, 1, 2, warmup=True), counting(0, 3, 2), gap(0, 5, 2), counting(0, 7, 3)]
    write_recording("fit", ["x"], [*first, counting(1, 1, 2, warmup=True), counting(1, 3, 9)])
    table, said = export("fit")
    assert [" ".join(row) for row in table[1:]] == [
        *("1 1 1 7", "1 2 2 8", "1 3 3 9"),
        *("2 1 4 3", "2 2 5 4", "2 3 6 5"),
    ]
    assert "wrote 6 of 14 draws" in said
    assert "never arrived" in said
    table = export("fit", "--all")[0]
    assert [row[1] for row in table if row[0] == "1"] == ["1", "2", "3", "4", "7", "8", "9"]
    assert [row[3] for row in export("fit", "--warmup=8")[0][1:]] == ["9", "9"]


def test_no_file_is_overwritten():
    write_recording("fit", ["x"], [counting(0, 1, 5)])
    before = Path("fit/journal.tsj").read_bytes()
    done = tourstop("export", "fit", "-o", "fit/journal.tsj")
    assert (done.returncode, Path("fit/journal.tsj").read_bytes()) == (1, before)
    assert "File exists" in done.stderr


def test_mistakes_are_named():
    assert tourstop("export").returncode == 2
    assert "not a recording" in tourstop("export", ".").stderr
    write_recording("fit", ["x"], [counting(0, 1, 5, warmup=True)])
    assert "--all" in tourstop("export", "fit").stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([TOURSTOP, "export", "fit", "--all"], stdout=full, check=False)
    assert done.returncode == 1
