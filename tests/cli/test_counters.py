"""Step counters and row numbers, and what they show of missing or mixed rows."""

import random
from pathlib import Path

import pytest
from harness import snapshot, warning_codes

STEPS = {
    "skips once": [i for i in range(101) if i != 70],
    "skips at once": [0, *range(5, 104)],
    "skips behind a missing value": [*range(70), "NA", *range(75, 104)],
    "goes back": [*range(50), *range(30, 80)],
    "repeats": [*range(99), 98],
    "is thinned": range(0, 200, 2),
}


def save(header, *columns):
    rng = random.Random(1)
    rows = (",".join(map(str, (*row, rng.random()))) for row in zip(*columns, strict=False))
    Path("draws.csv").write_text("\n".join([header, *rows]) + "\n")
    return "draws.csv"


def names(result):
    return [figures["name"] for figures in result["parameters"]]


@pytest.mark.parametrize("counter", ["iter", ""])
@pytest.mark.parametrize("how", STEPS)
def test_no_tour_spans_missing_steps(how, counter):
    path = save(f"{counter},regen__,x", STEPS[how], [1] * 100)
    assert "every step" in snapshot("summary", path, status=2)["error"]
    result = snapshot("summary", "--regen", "none", "--warmup", 0, path, status=0)
    assert (result["draws"], result["tours"], names(result)) == (100, 0, ["x"])


@pytest.mark.parametrize("counter", ["iter", ""])
def test_tours_count_when_no_step_is_missing(counter):
    assert snapshot("summary", save(f"{counter},regen__,x", range(100), [1] * 100))["tours"] == 99


def test_row_numbers_across_interleaved_chains_are_no_thinning():
    result = snapshot("summary", save(",chain,regen__,x", range(100), [1, 2] * 50, [1] * 100))
    assert (result["chains"], result["tours"]) == (2, 98)


@pytest.mark.parametrize("counter", ["iter", ""])
def test_a_counter_that_starts_again_begins_a_chain(counter):
    steps, chains = [*range(900)] * 3, [i // 900 for i in range(2700)]
    apart = [chain + random.Random(i).random() for i, chain in enumerate(chains)]
    goal = ("--until", "rhat<1.01")
    stacked = snapshot("summary", *goal, save(f"{counter},y,x", steps, apart), status=3)
    labelled = snapshot("summary", *goal, save("chain,y,x", chains, apart), status=3)
    assert (stacked["chains"], stacked["parameters"]) == (3, labelled["parameters"])
    assert "stacked-chains" in warning_codes(stacked)


def test_mixed_chains_are_refused_unless_their_column_is_known():
    columns = [i // 4 for i in range(100)], [0, 1, 2, 3] * 25
    assert "'chain'" in snapshot("summary", save("iter,job,x", *columns), status=1)["error"]
    assert "no names" in snapshot("summary", save(",,x", *columns), status=1)["error"]
    walkers = snapshot("summary", save("iter,walker,x", *columns))
    assert walkers["chains"] == 4
    assert any("--ensemble" in warning["message"] for warning in walkers["warnings"])


def test_walkers_are_an_ensemble_in_their_file_and_its_recording():
    steps, walkers = [i // 4 for i in range(4000)], [0, 1, 2, 3] * 1000
    noise = random.Random(1)
    together = [noise.gauss(0, 1) for _ in range(1000)]
    rows = [
        f"{i},{w},{together[i] + noise.gauss(0, 0.1)}\n"
        for i, w in zip(steps, walkers, strict=True)
    ]
    for name in ("walker", "chain"):
        Path(f"{name}.csv").write_text(f"iter,{name},x\n" + "".join(rows))
    implied = snapshot("summary", "--record=kept", "walker.csv")["parameters"]
    assert implied == snapshot("summary", "--ensemble", "chain.csv")["parameters"]
    assert implied == snapshot("summary", "kept")["parameters"]
    assert (
        implied[0]["ess_bulk"]
        < 1200
        < snapshot("summary", "chain.csv")["parameters"][0]["ess_bulk"]
    )


def test_row_numbers_are_no_parameters():
    assert names(snapshot("summary", save(",Unnamed: 0,x", range(50), range(50)))) == ["x"]
    assert names(snapshot("summary", save("", range(50)))) == ["V2"]
    assert names(snapshot("summary", save("", [3, 1, 2] * 20))) == ["V1", "V2"]
    series = snapshot("summary", "--warmup", 0, save(",0", range(50)))
    assert (names(series), series["draws"]) == (["0"], 50)
