import arviz
import numpy as np
import pandas
import pytest
from arviz_figures import assert_figures_are_arvizs
from python_package import import_tourstop

ts = import_tourstop()
rng = np.random.default_rng(1)


def test_inference_data_gives_arvizs_figures_and_labels():
    data = arviz.from_dict(
        {"mu": rng.normal(size=(4, 500)), "theta": rng.normal(size=(4, 500, 2, 3)).cumsum(1)},
        sample_stats={"diverging": np.arange(2000).reshape(4, 500) % 100 == 0},
        dims={"theta": ["side", "rank"]},
        coords={"side": ["left", "far right"]},
    )
    result = ts.summary(data)
    assert (result["draws"], result["divergences"]) == (2000, 20)
    assert_figures_are_arvizs(result, data)
    turned = data.posterior.transpose("side", "draw", "rank", "chain")
    assert ts.summary(turned, warmup=0)["parameters"] == result["parameters"]
    assert ts.summary(turned.theta, warmup=0)["parameters"] == result["parameters"][1:]


def test_data_frames_bring_their_names():
    frames = [pandas.DataFrame({"k": rng.poisson(3, 200), "x": rng.random(200)}) for _ in "ab"]
    expected = ts.summary(np.array(frames, float), ["k", "x"])
    assert ts.summary(frames) == expected
    with pytest.raises(ValueError, match="a table for each chain"):
        ts.summary(frames[0].assign(chain=1))
