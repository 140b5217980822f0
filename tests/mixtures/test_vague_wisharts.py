import numpy as np
import pytest

import bayeszoo as bz


@pytest.mark.parametrize("row", [bz.NormalWishart, bz.NormalInverseWishart])
@pytest.mark.parametrize("df", [1.001, 1.2])
def test_draws_with_df_barely_above_its_bound_can_be_used(row, df):
    prior, x = row([0, 0], 0.1, df, np.eye(2)), [[-3, 0.1], [-2, 1], [4, 6], [5, 9]]
    for model in (prior, bz.Mixture(prior, [1, 1])):
        for group in bz.to_arviz(model, x).children.values():
            assert all(np.isfinite(draws).all() for draws in group.data_vars.values())
