"""Every row of the catalogue can be a class density, and the usual ones give scikit-learn's naive Bayes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax
from sklearn import datasets, naive_bayes

import bayeszoo as bz
from bayeszoo.catalogue import ROWS

DIGITS, DIGIT = datasets.load_digits(return_X_y=True)
over_rows = pytest.mark.parametrize("entry", ROWS, ids=lambda entry: entry.name)


def example(entry):
    """The entry's data as a table, and classes that overlap: all the rows, and all but the first."""
    known = {name: np.max(value) for name, value in entry.known.items() if name != "censored"}
    parts = [
        np.array(part, dtype=object if "category" in entry.prior.labels else float) for part in entry.data
    ]
    by_class = [parts, [part[1:] for part in parts]]
    if not entry.prior.independent_rows:
        by_class = [[parts[0][:1]], [parts[0][1:2]]]
    X = np.vstack([np.column_stack(rows) for rows in by_class])
    return X, np.repeat([0, 1], [len(rows[0]) for rows in by_class]), by_class, known


def test_one_bit_with_a_flat_prior():
    model = bz.ConjugateClassifier(bz.BetaBernoulli(1, 1)).fit([[1]] * 4, [0, 0, 0, 1])
    assert_allclose(model.predict_proba([[0]]), [[9 / 14, 5 / 14]])
    assert model.posteriors_ == {0: [bz.BetaBernoulli(4, 1)], 1: [bz.BetaBernoulli(2, 1)]}


@over_rows
def test_any_row_is_a_class_density(entry):
    X, y, by_class, known = example(entry)
    model = bz.ConjugateClassifier(entry.prior, known=known).fit(X, y)
    posteriors = [entry.prior.update(*rows, **known) for rows in by_class]
    joint = np.column_stack([p.log_predictive(*by_class[0], **known) for p in posteriors]) + np.log(
        model.priors_
    )
    assert_allclose(model.predict_joint_log_proba(X[y == 0]), joint)
    assert_allclose(model.predict_proba(X[y == 0]), softmax(joint, axis=1))
    if entry.prior.observed == "x":
        drawn = model.set_params(known={"trials": 9} | known if "multinomial" in entry.name else known).fit(
            X, y
        )
        assert np.isfinite(drawn.score_samples(drawn.sample(30, 0)[0])).all()


@over_rows
def test_any_row_can_be_plugged_in(entry):
    X, y, by_class, known = example(entry)
    model = bz.ConjugateClassifier(entry.prior, known=known, plug_in="mode", priors=[0.3, 0.7])
    if not entry.prior.independent_rows:
        with pytest.raises(bz.InputError, match="independent"):
            model.fit(X, y)
        return
    model.fit(X, y)
    modes = [entry.prior.update(*rows, **known).mode() for rows in by_class]
    joint = np.column_stack([entry.prior.log_likelihood(m, *by_class[0], **known) for m in modes]) + np.log(
        [0.3, 0.7]
    )
    assert_allclose(model.predict_joint_log_proba(X[y == 0]), joint, rtol=1e-6)
    assert_allclose(model.predict_proba(X[y == 0]), softmax(joint, axis=1), rtol=1e-6)
    if hasattr(model, "coef_"):
        log_odds = model.sufficient_statistics(X[y == 0]) @ model.coef_[0] + model.intercept_[0]
        assert_allclose(log_odds, joint[:, 1] - joint[:, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("prior", "plug_in", "peer", "X"),
    [
        (bz.BetaBernoulli(0.5, 0.5), None, naive_bayes.BernoulliNB(alpha=0.5), DIGITS > 7),
        (bz.BetaBernoulli(2, 2), "mode", naive_bayes.BernoulliNB(), DIGITS > 7),
        (bz.DirichletMultinomial(np.ones(64)), "mean", naive_bayes.MultinomialNB(), DIGITS),
        (bz.DirichletCategorical(np.ones(17)), None, naive_bayes.CategoricalNB(min_categories=17), DIGITS),
        (bz.NormalGamma.reference(), "mle", naive_bayes.GaussianNB(var_smoothing=0), DIGITS[:, [27, 35, 43]]),
    ],
)
def test_naive_bayes_is_scikit_learns(prior, plug_in, peer, X):
    model = bz.ConjugateClassifier(prior, plug_in=plug_in).fit(X, DIGIT)
    peer.fit(X, DIGIT)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-10)
    if not isinstance(peer, naive_bayes.MultinomialNB):  # which leaves out the multinomial coefficient
        assert_allclose(model.predict_joint_log_proba(X), peer.predict_joint_log_proba(X))


@pytest.mark.parametrize(
    ("prior", "plug_in", "X"),
    [
        (bz.BetaBernoulli(1, 2), None, DIGITS > 7),
        (bz.GammaPoisson(1, 2), "mean", DIGITS),
        (bz.DirichletMultinomial(np.ones(64)), "mean", DIGITS),
    ],
)
def test_weights_are_on_x_itself_for_bits_and_counts(prior, plug_in, X):
    model = bz.ConjugateClassifier(prior, plug_in=plug_in).fit(X, DIGIT)
    expected = softmax(model.predict_joint_log_proba(X), axis=1)
    assert_allclose(softmax(X @ model.coef_.T + model.intercept_, axis=1), expected, atol=1e-10)


def test_heavy_tailed_predictives_have_no_linear_weights():
    assert not hasattr(bz.ConjugateClassifier(bz.GammaPoisson(1, 2)).fit(DIGITS, DIGIT), "coef_")


def test_plugged_in_gaussians_survive_an_offset():
    X, y = DIGITS[:, [27, 35]], DIGIT
    near, far = (
        bz.ConjugateClassifier(bz.NormalMean(at, 9, sigma=4), plug_in="mean").fit(X + at, y)
        for at in (0, 1e9)
    )
    assert_allclose(far.predict_proba(X + 1e9), near.predict_proba(X), atol=1e-6)
    assert_allclose(
        softmax((X + 1e9) @ far.coef_.T + far.intercept_, axis=1), near.predict_proba(X), atol=1e-5
    )


@pytest.mark.parametrize("plug_in", [None, "mean"])
def test_mixed_columns_are_independent_factors_and_are_drawn_rightly(plug_in):
    frame = pd.DataFrame({"visits": [0, 2, 1, 7, 9], "colour": ["red", "red", "blue", "blue", "blue"]})
    priors = [bz.GammaPoisson(2, 1), bz.DirichletCategorical({"red": 1, "blue": 2})]
    model = bz.ConjugateClassifier(priors, plug_in=plug_in).fit(frame, list("aaabb"))
    counts = stats.poisson(6) if plug_in else stats.nbinom(18, 3 / 4)
    assert np.exp(model.predict_joint_log_proba(frame)[3, 1]) == pytest.approx(0.4 * counts.pmf(7) * 0.8)
    X, y = model.sample(40_000, 0)
    assert np.mean(X[y == "b", 1] == "red") == pytest.approx(0.2, abs=0.015)
    assert np.var(X[y == "b", 0]) == pytest.approx(counts.var(), rel=0.05)


def test_named_columns_are_matched_by_name():
    frame, y = pd.DataFrame({"u": [1, 1, 0], "v": [0, 1, 0]}), [0, 1, 1]
    model = bz.ConjugateClassifier(bz.BetaBernoulli({"v": 9, "u": 1}, {"v": 1, "u": 5}))
    swapped = frame[["v", "u"]]
    assert_allclose(model.fit(frame, y).predict_proba(frame), model.fit(swapped, y).predict_proba(swapped))


def test_an_unseen_value_rules_a_class_out_only_under_maximum_likelihood():
    model = bz.ConjugateClassifier(bz.BetaBernoulli(1, 1), plug_in="mle").fit(
        [[0, 0], [1, 0], [0, 0]], [0, 1, 1]
    )
    assert_allclose(model.predict_proba([[1, 0], [0, 0]]), [[0, 1], [0.5, 0.5]])
    assert model.score_samples([[0, 1]]) == -np.inf
    with pytest.raises(bz.InputError, match="row 1 is impossible"):
        model.predict([[0, 0], [0, 1]])


@pytest.mark.parametrize("prior", [bz.BetaBernoulli(1, 1), bz.GammaPoisson(1, 1)])
def test_a_bad_cell_is_named_by_its_place(prior):
    good = (DIGITS > 7) * 1.0
    bad = good.copy()
    bad[1500, 9] = 1.9
    model = bz.ConjugateClassifier(prior)
    for call in (lambda: model.fit(bad, DIGIT), lambda: model.fit(good, DIGIT).predict(bad)):
        with pytest.raises(bz.InputError, match=r"X: row 1500, column 9 is 1\.9"):
            call()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (bz.ConjugateClassifier("normal-gamma"), "expected a conjugate model"),
        (bz.ConjugateClassifier(bz.BetaBernoulli([1, 1], [1, 1])), "1 columns; expected 2"),
        (bz.ConjugateClassifier(bz.BetaBinomial(1, 1)), "trials"),
        (bz.ConjugateClassifier(bz.GammaPoisson(1, 1), known={"exposur": 2}), "exposur"),
        (bz.ConjugateClassifier(bz.NormalGamma.reference()), "improper"),
        (bz.ConjugateClassifier(bz.NormalGamma(0, 1, 1, 1), plug_in="mle"), "no such estimate"),
    ],
)
def test_bad_input_is_refused(model, cause):
    with pytest.raises(bz.InputError, match=cause):
        model.fit([[0], [1], [1]], [0, 0, 1])
