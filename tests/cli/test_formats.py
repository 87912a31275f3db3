"""Files as people and programs really write them."""

import gzip
import json
import os
import random
import statistics
import subprocess
from pathlib import Path

import pytest
from harness import snapshot, tourstop, warning_codes

NAMES = ["mu", "theta[1,2]", "k"]


def draws(seed=1, count=60):
    rng = random.Random(seed)
    return [
        [round(rng.gauss(0, 3), 5), round(rng.gauss(9, 1), 5), rng.randrange(4)]
        for _ in range(count)
    ]


ROWS = draws()


def table(rows=ROWS, names=NAMES, separator=",", point="."):
    lines = [separator.join(str(cell).replace(".", point) for cell in row) for row in rows]
    return "".join(line + "\n" for line in [separator.join(names), *lines])


def save(content, name="draws.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def summary(*arguments, **options):
    return snapshot("summary", "--warmup", 0, *arguments, **options)


def message(result, code):
    return next(warning["message"] for warning in result["warnings"] if warning["code"] == code)


def refusal(*arguments):
    done = tourstop("summary", *arguments)
    assert done.returncode == 1, done.stdout
    return done.stderr


def assert_holds(result, rows=ROWS, names=NAMES):
    assert result["draws"] == len(rows)
    assert [figures["name"] for figures in result["parameters"]] == names
    for figures, column in zip(result["parameters"], zip(*rows, strict=True), strict=True):
        assert figures["mean"] == pytest.approx(statistics.fmean(column), rel=1e-12)


def prefixed(cells, *names):
    return table([[cell, *row] for cell, row in zip(cells, ROWS, strict=False)], [*names, *NAMES])


QUOTED = [f'"{name}"' for name in NAMES]
AS_SAVED = {
    "clean": table(),
    "semicolons with decimal commas": table(separator=";", point=","),
    "semicolons with points": table(separator=";"),
    "tabs": table(separator="\t"),
    "tabs with decimal commas": table(separator="\t", point=","),
    "padded with spaces": table(separator="   ").replace("\n", " \n  "),
    "a space after each comma": table(separator=", "),
    "CRLF": table().replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + table(),
    "quoted names": table(names=QUOTED),
    "all quoted, with decimal commas": table(
        [[f'"{x}"' for x in row] for row in ROWS], QUOTED, point=","
    ),
    "row names from write.csv": prefixed((f'"{i}"' for i in range(1, 99)), '""'),
    "row names from write.table": prefixed(f'"{i}"' for i in range(1, 99)),
    "a pandas index": prefixed(range(99), ""),
    "a title": "Draws of model 3\n\n" + table(),
    "a title from a spreadsheet": "Model 3,,\nSeed,12,\n,,\n" + table(),
    "a header in a comment": "# " + table(separator=" "),
    "comments and empty rows": table().replace("\n", "\n\n# note\n,,\n"),
    "separators at line ends": table().replace("\n", ",\n"),
    "an iteration column": prefixed(range(10, 999, 10), "Iteration"),
    "a counter named state": prefixed(range(99), "state"),
    "a last CR that shows the line is whole": table().replace("\n", "\r\n")[:-1],
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_every_form_gives_the_clean_files_result(form):
    result = summary(save(AS_SAVED[form]))
    assert_holds(result)
    assert not {"torn-line", "text-column", "step-skip", "format"} & set(warning_codes(result))


def with_line(number, text):
    lines = table().splitlines()
    lines[number - 1] = text
    return "\n".join(lines) + "\n"


REFUSED = {
    "line 31: the row has 2 fields, not 3": with_line(31, "1.5,2.5"),
    "line 2: the row has 2 fields, not 3": with_line(2, "1.5,2.5"),
    "line 31: the row has 4 fields, not 3": with_line(31, "1,5,2.5,3"),
    "line 2: 'abc' in column 'theta[1,2]' is not a number": with_line(2, "1.5,abc,1"),
    "line 2: 'abc' in column 'b'": '"","a","b"\n"1",0.5,abc\n' + '"2",0.5,0.7\n' * 20,
    "line 2: 'abc' in column 'c'": '"a" "c"\n"1" 0.5 abc\n' + '"2" 0.5 0.7\n' * 20,
    "line 40: '#DIV/0!' in column 'mu'": with_line(40, "#DIV/0!,1,1"),
    "line 62: the header comes again": table() + table(),
    "lines 1 and 2 both look like the header": with_line(2, "m,s,kg"),
    "do its numbers hold commas": "x\n" + "".join(f"{row[0]}\n" for row in ROWS).replace(".", ","),
    "decimals or thousands": "a\tb\n" + "1,234\t5\n" * 20,
    "'1.234,5' in column 'b' is not a number": "a;b\n" + "0,5;1.234,5\n" * 20,
    "the first rows use decimal commas": table(separator=";", point=",") + "1.234;1;1\n",
    "long form": "Iteration,Chain,Parameter,value\n1,1,mu,0.5\n1,1,tau,0.7\n",
    "importance weights": "x,.log_weight\n0.5,-1.5\n",
    "no Markov chain": "lp__,log_p__,log_g__,x\n0,0,0,1.5\n",
    "line 3: the weight 0.5": "# weight minuslogpost a\n1 2.5 3\n0.5 2.5 3\n",
    "line 2: 'b' is missing": '{"a":1,"b":2}\n{"a":1}\n',
    "line 2: 'c' is not in the first line": '{"a":1}\n{"a":1,"c":2}\n',
    "one JSON array": '[{"a":1},{"a":2}]\n',
    "'[1.5' in column 'V1'": "[1.5, 2.5, 3.5]\n" * 20,
    "method 'optimize'": "# Point Estimate Generated by Stan\n# stan_version_major=2\nx\n1\n",
    "temperature 2": "# weight minuslogpost a minuslogprior chi2\n1 3.5 0.3 2 10\n",
    "NumPy array": b"\x93NUMPY\x01\x00",
    "UTF-16": table().encode("utf-16"),
    "compressed": gzip.compress(table().encode()),
    "carriage return": table().replace("\n", "\r"),
    "trees": "#NEXUS\nbegin trees;\n",
    "no row of numbers": "Dear reader,\nthere is nothing here.\n",
    "in its first 1000 lines": "some words\n" * 2000,
    "is empty": "",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(cause):
    said = refusal(save(REFUSED[cause]))
    assert "draws.csv" in said and cause in said


@pytest.mark.parametrize("cut", range(1, 16))
def test_a_torn_last_line_is_never_read_and_always_named(cut):
    result = summary(save((table() + "1.5,2.5,123.456e-7\n")[:-cut]))
    assert_holds(result)
    assert "draws.csv" in message(result, "torn-line")


def test_a_text_column_is_named_and_left_out():
    result = summary(save(prefixed((f'"tree {i}, rooted"' for i in range(99)), "label")))
    assert_holds(result)
    assert "label" in message(result, "text-column")


@pytest.mark.parametrize("word", ["NA", "", "nan", "null"])
def test_a_column_that_is_all_missing_affects_no_other(word):
    result = summary(save(table([[*row, word] for row in ROWS], [*NAMES, "gone"])))
    gone = result["parameters"].pop()
    assert (gone["name"], gone["mean"], gone["rhat"]) == ("gone", None, None)
    assert_holds(result)


@pytest.mark.parametrize("skipped", [10, 300])
def test_a_step_counter_that_skips_once(skipped):
    result = summary(save(prefixed((i for i in range(0, 999, 10) if i != skipped), "step")))
    assert result["parameters"] == summary(save(table(), "clean.csv"))["parameters"]
    assert f"from {skipped - 10} to {skipped + 10}" in message(result, "step-skip")


def test_a_step_counter_that_goes_back():
    result = summary(save(prefixed([*range(1, 31), *range(21, 51)], "iter")))
    assert "from 30 to 21" in message(result, "step-restart")


def test_a_parameter_may_be_named_like_a_counter():
    assert_holds(
        summary(save(table(names=["draw", "chain", "state"]))), names=["draw", "chain", "state"]
    )


def test_a_table_with_no_header_says_so():
    result = summary(save(table().partition("\n")[2]))
    assert_holds(result, names=["V1", "V2", "V3"])
    assert "no header" in message(result, "format")


def test_two_columns_of_one_name_are_both_kept():
    result = summary(save(table(names=["a", "b", "a"])))
    assert_holds(result, names=["a", "b", "a#2"])
    assert "repeated-column" in warning_codes(result)


def separate_files(chains):
    return [save(table(rows), f"chain_{i + 1}.csv") for i, rows in enumerate(chains)]


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize("order", ["stacked", "interleaved", "named"])
def test_a_chain_column_gives_the_same_as_separate_files(order, count):
    chains = [draws(seed, 1500) for seed in range(count)]
    rows = [
        [*row, c + 1, i + 1, c * 1500 + i + 1]
        for c in range(count)
        for i, row in enumerate(chains[c])
    ]
    if order == "interleaved":
        rows.sort(key=lambda row: (row[4], -row[3]))
    if order == "named":
        rows = [[*row[:3], f"run {row[3]}", *row[4:]] for row in rows]
    result = summary(save(table(rows, [*NAMES, ".chain", ".iteration", ".draw"])))
    assert result["chains"] == count
    assert result["parameters"] == summary(*separate_files(chains))["parameters"]


def test_json_lines_wrapped_or_flat_in_any_order():
    chains = [draws(1), draws(2)]
    wrapped = [
        {
            "run": "fit",
            "chain": c + 1,
            "chains": 2,
            "draw": i + 1,
            "values": dict(zip(NAMES, chains[c][i], strict=True)),
        }
        for i in range(60)
        for c in range(2)
    ]
    lines = [json.dumps(draw, sort_keys=i > 0) for i, draw in enumerate(wrapped)]
    assert (
        summary(save("\n".join(lines)))["parameters"]
        == summary(*separate_files(chains))["parameters"]
    )

    flat = "".join(
        json.dumps({"step": i, "μ": a, "m": [[b, k]], "odd": float("nan")}) + "\n"
        for i, (a, b, k) in enumerate(ROWS)
    )
    result = summary(save(flat + '{"step": 60, "μ": 1, "m": [[2, 3]], "odd": 1'))
    assert result["parameters"].pop()["mean"] is None
    assert_holds(result, names=["μ", "m[1,1]", "m[1,2]"])
    assert "torn-line" in warning_codes(result)


@pytest.mark.parametrize("getdist", [False, True])
def test_weights_count_repeats(getdist):
    weights = [1 + i % 5 if i != 7 else 9000 for i in range(60)]
    names = ["minuslogpost", "a", "b"]
    text = table(
        [[weight, *row] for weight, row in zip(weights, ROWS, strict=True)],
        ["# weight", *names],
        "    ",
    )
    if getdist:
        text = text.partition("\n")[2]
        save("a  \\alpha\nb*  \\beta\n", "run.paramnames")
    repeated = [row for weight, row in zip(weights, ROWS, strict=True) for _ in range(weight)]
    wanted = summary(save(table(repeated, names)))["parameters"]
    assert summary(save(text, "run_1.txt"))["parameters"] == wanted


def test_a_merged_revbayes_log():
    names = ["Posterior", "Likelihood", "k"]
    rows = [[10 * i, i // 30, *row] for i, row in enumerate(ROWS)]
    result = summary(save(table(rows, ["Iteration", "Replicate_ID", *names], "\t")))
    assert_holds(result, names=names)
    assert result["chains"] == 2 and "topology" in warning_codes(result)


def test_revbayes_json_has_a_header_that_is_no_draw():
    header = '{"fields":["Iteration"],"format":"MCON","version":"0.1","nested":true}\n'
    rows = (
        {"Iteration": 10 * i} | dict(zip(NAMES, row, strict=True)) for i, row in enumerate(ROWS)
    )
    result = summary(save(header + "".join(json.dumps(row) + "\n" for row in rows)))
    assert_holds(result)
    assert "topology" in warning_codes(result)


@pytest.mark.parametrize("start", ["#iter time topo", "iter time topo", "#cycle #treegen time"])
def test_phylobayes_costs_are_no_parameters(start):
    rows = [[i, 1.5 * i, 40, *row] for i, row in enumerate(ROWS)]
    result = summary(save(table(rows, [*start.split(), *NAMES], "\t")))
    assert_holds(result)
    assert "topology" in warning_codes(result)


def test_cobayas_minimum_is_no_chain():
    header, row = "#  weight  minuslogpost  a  minuslogprior  chi2\n", "1  7  0.3  2  10\n"
    save(header + row * 9, "fit.1.txt")
    save(header + row, "fit.minimum.txt")
    result = summary("fit.*.txt")
    assert (result["chains"], result["draws"]) == (1, 9)


def test_format_overrides_the_header():
    path = save(table([[5 * i, *row] for i, row in enumerate(ROWS)], ["Sample", *NAMES], "\t"))
    assert "topology" not in warning_codes(summary(path))
    assert "topology" in warning_codes(summary("--format", "BEAST", path))
    done = tourstop("summary", "--format", "bugs", path)
    assert done.returncode == 2 and "mrbayes" in done.stderr


def test_columns_are_matched_by_name():
    first, second = separate_files([draws(1), draws(2)])
    turned = save(table([row[::-1] for row in draws(2)], ["k", "theta.1.2", "mu"]))
    assert summary(first, turned)["parameters"] == summary(first, second)["parameters"]
    other = save(table(names=["mu", "theta[1,2]", "z"]))
    assert "chain_1.csv has a column of numbers 'k' that draws.csv lacks" in refusal(first, other)


def test_a_file_named_twice_is_one_chain():
    os.symlink(save(table()), "link.csv")
    result = summary("draws.csv", "link.csv", "*.csv")
    assert result["chains"] == 1 and "link.csv" in message(result, "same-file")


def test_a_glob_is_read_in_natural_order():
    paths = separate_files([draws(seed) for seed in range(11)])
    assert [chain["label"] for chain in summary("chain_*.csv")["chain_states"]] == paths
    assert "no file matches" in refusal("other_*.csv")


def test_a_quoted_glob_may_start_at_home():
    separate_files([draws(1), draws(2)])
    assert summary("~/chain_*.csv", env=os.environ | {"HOME": os.getcwd()})["chains"] == 2


def test_standard_input():
    assert_holds(summary("-", input=table()))
    with open(save(table())) as stream:
        assert_holds(summary("-", stdin=stream))
    assert_holds(snapshot("follow", "--warmup", 0, "-", input=table()))
    assert "is empty" in tourstop("summary", "-", stdin=subprocess.DEVNULL).stderr


@pytest.mark.parametrize("limit", [["--max-line", 12], ["--max-columns", 2], ["--max-chains", 1]])
def test_a_limit_names_its_option(limit):
    assert f"raise {limit[0]}" in refusal(*limit, *separate_files([draws(1), draws(2)]))
