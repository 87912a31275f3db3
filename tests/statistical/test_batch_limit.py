"""Beyond the draws that are kept, figures stay close to those of R's posterior."""

import numpy as np
from posterior import FIGURES, autoregressive, cauchy, needs_r, our_figures, their_figures

SHAPE = (4, 100_000)


def column_of(figures, *names):
    return figures[:, [FIGURES.index(name) for name in names]]


def draw_columns(random):
    columns = {}
    for rho in (0, 0.5, 0.9, 0.99):
        normal, heavy, discrete, switch = (autoregressive(random, *SHAPE, rho) for _ in range(4))
        columns[f"normal_{rho}"] = normal
        columns[f"cauchy_{rho}"] = cauchy(heavy)
        columns[f"discrete_{rho}"] = np.floor(np.exp(discrete / 2 + 1))
        columns[f"modes_{rho}"] = 8.0 * (switch > 0) + random.normal(size=SHAPE)
    apart = autoregressive(random, *SHAPE, 0.5) + np.array([[0], [0], [10], [10]])
    return columns | {"apart": apart}


@needs_r
def test_four_chains_of_a_hundred_thousand():
    columns = draw_columns(np.random.default_rng(1))
    ours, theirs = our_figures(columns), their_figures(columns.values())
    errors = np.abs(ours - theirs)
    np.testing.assert_allclose(ours[:, :2], theirs[:, :2], rtol=1e-9)

    for name in ("ess_bulk", "ess_tail"):
        relative = column_of(errors, name) / column_of(theirs, name)
        print(
            f"{name}: off by {np.median(relative):.1%} at the median, {relative.max():.1%} at worst"
        )
        assert np.median(relative) <= 0.05
        assert relative.max() <= 0.2

    print(f"rhat: off by {column_of(errors, 'rhat').max():.5f} at worst")
    assert column_of(errors, "rhat").max() <= 0.003

    quantiles = column_of(errors, "q5", "q50", "q95")
    standard = column_of(theirs, "mcse_q5", "mcse_q50", "mcse_q95")
    print(
        f"quantiles: off by {(quantiles[standard > 0] / standard[standard > 0]).max():.2f} errors"
    )
    assert (quantiles <= standard / 4).all()
