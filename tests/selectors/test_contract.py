"""What holds for every selector that the package exports."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from discovery import SELECTORS, build
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, mixed_table, named, with_gaps
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks, get_tags

# Those that check_estimator leaves out.
FRAME_CHECKS = [
    "check_dataframe_column_names_consistency",
    "check_get_feature_names_out_error",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_global_output_transform_pandas",
    "check_set_output_transform_polars",
    "check_global_set_output_transform_polars",
]
X, Y = mixed_table()
FRAME = pd.DataFrame(named(X))


@pytest.fixture(params=SELECTORS, ids=lambda selector: selector.__name__)
def selector(request):
    return build(request.param)


@pytest.fixture
def fitted(selector):
    return selector.set_params(n_features_to_select=3).fit(FRAME, Y)


def test_scikit_learns_estimator_checks(selector):
    results = estimator_checks.check_estimator(selector, on_skip=None, on_fail=None)
    assert {check["check_name"]: check["exception"] for check in results if check["status"] == "failed"} == {}


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("check", FRAME_CHECKS)
def test_scikit_learns_frame_checks(selector, check):
    getattr(estimator_checks, check)(type(selector).__name__, selector.set_params(n_features_to_select=2))


def test_the_shared_parameters_have_their_shared_defaults(selector):
    parameters = type(selector)().get_params()
    assert (parameters["n_features_to_select"], parameters["categorical_features"]) == (None, "auto")
    assert (parameters["n_jobs"], parameters.get("task", "auto"), parameters.get("random_state", 0)) == (-1, "auto", 0)


@pytest.mark.parametrize(("wanted", "count"), [(1, 1), (5, 5), (0.5, 4), (0.01, 1), (1.0, 8), (99, 8)])
def test_a_count_or_a_fraction_is_met(selector, wanted, count):
    selector.set_params(n_features_to_select=wanted).fit(X, Y)
    assert selector.transform(X).shape == (len(X), count)
    assert_array_equal(selector.get_support(), selector.ranking_ <= count)


def test_the_summary_accounts_for_every_column(selector):
    frame = FRAME.assign(c6=with_gaps(X[:, 6], 0.1), word=np.array(["a", "b", "c"])[X[:, 3] % 3])
    summary = selector.fit(frame, Y).summary()
    assert list(summary.index) == list(frame)
    assert list(summary.index[summary.kept]) == list(selector.get_feature_names_out())
    assert sorted(summary["rank"]) == list(range(1, 10))
    assert_array_equal(summary.kept, selector.ranking_ <= summary.kept.sum())
    assert_array_equal(summary.importance, selector.feature_importances_)
    assert np.isfinite(summary.importance).all()
    assert list(summary.missing) == list(frame.isna().sum())
    assert list(summary.type[["c0", "c4", "c7", "word"]]) == ["categorical", "numeric", "constant", "categorical"]
    assert all(verdict and "{" not in verdict for verdict in summary.verdict)
    assert not summary.kept["c7"]


def test_a_table_of_constants_keeps_nothing(selector):
    assert selector.fit(np.ones_like(X), Y).transform(X).shape == (len(X), 0)


def test_rows_without_a_target_are_left_out_and_counted(selector):
    if not get_tags(selector).target_tags.required:
        pytest.skip("needs no target")
    expected = selector.fit(X[10:], Y[10:]).feature_importances_
    selector.fit(X, np.where(np.arange(len(Y)) < 10, np.nan, Y))
    assert_allclose(selector.feature_importances_, expected, atol=1e-9)
    assert selector.summary().attrs["rows_left_out"] == 10


@pytest.mark.parametrize("container", ["fortran", "read-only", "pandas", "polars", "arrow", "csr"])
def test_the_container_changes_nothing(selector, container):
    table = with_gaps(X, 0.03)
    expected = selector.fit(table, Y).summary()
    found = selector.fit(wrapped := CONTAINERS[container](table), Y).summary()
    in_single_precision = ".relief." in type(selector).__module__
    assert_allclose(found.importance, expected.importance, rtol=1e-6, atol=5e-8 if in_single_precision else 1e-9)
    assert_array_equal(found.kept, expected.kept)
    assert type(selector.transform(wrapped)) is type(wrapped)


def test_threads_change_nothing(selector):
    alone, together = (selector.set_params(n_jobs=n_jobs).fit(X, Y).summary() for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(alone, together)


def test_a_pickle_holds_no_training_data(selector):
    few, many = (pickle.dumps(selector.set_params(n_features_to_select=2).fit(*mixed_table(n))) for n in (200, 2200))
    assert len(many) - len(few) < 2000  # less than a byte a row
    restored = pickle.loads(many)
    assert_array_equal(restored.transform(X), selector.transform(X))
    pd.testing.assert_frame_equal(restored.summary(), selector.summary())


def test_transform_refuses_other_columns(fitted):
    others = [FRAME.iloc[:, ::-1], FRAME.iloc[:, 1:], FRAME.assign(more=0), FRAME.rename(columns={"c0": "other"})]
    for other in [*others, pl.from_pandas(others[0]), FRAME.rename(columns={"c0": 0})]:
        with pytest.raises(ValueError, match=r"feature names should match|columns differ"):
            fitted.transform(other)
    with pytest.raises(ValueError, match="expecting 8 features"), pytest.warns(UserWarning, match="feature names"):
        fitted.transform(X[:, 1:])


def test_transform_leaves_values_and_index_as_they_are(fitted):
    frame = FRAME.astype("category").set_axis(np.arange(len(X))[::-1])
    pd.testing.assert_frame_equal(fitted.transform(frame), frame[fitted.get_feature_names_out()])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_fit_on_an_array_takes_a_frame_by_position(selector, frame):
    selector.set_params(n_features_to_select=3).fit(X, Y)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        kept = selector.transform(frame(named(X)))
    assert list(kept.columns) == list(selector.get_feature_names_out())
    assert_array_equal(kept.to_numpy(), selector.transform(X))


def test_a_second_fit_forgets_the_first(fitted):
    assert not hasattr(fitted.fit(X[:, :5], Y), "feature_names_in_")
    assert list(fitted.summary().index) == list(range(5))


def test_an_unfitted_selector_says_so(selector):
    with pytest.raises(NotFittedError):
        selector.summary()
