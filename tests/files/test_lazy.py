"""Parquet and PLINK files that stay on disk give what they give in memory."""

import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bed_reader import to_bed
from samples import with_gaps
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from interplay import FCBF, JMI, find_interactions, read_table
from interplay.files import LazyTable, load_dataset, write_selection

ROWS = 120


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {
        "tube": np.arange(ROWS) + 500,
        "name": [f"n{row}" for row in range(ROWS)],
        "counter": np.arange(ROWS),
        "counts at first": np.minimum(np.arange(ROWS), 60),
        "a.dose": with_gaps(rng.normal(size=ROWS), 0.1),
        "site": rng.choice(["North", "north", "south"], ROWS),
        "grade": pd.Categorical(rng.choice(["low", "high"], ROWS), ["low", "high"]),
        "hash": pd.array([None, *(2**60 + np.arange(ROWS - 1) % 3)], "Int64"),
        "price": [None] * 30 + [Decimal(row) / 4 for row in range(ROWS - 30)],
        "day": [date(2024, 1, 1 + row % 28) for row in range(ROWS)],
        "smokes": [None, *(rng.random(ROWS - 1) < 0.5).tolist()],
        "y": np.arange(ROWS) % 2,
    }
    return pd.DataFrame(columns)


@pytest.fixture
def study(tmp_path):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, rng.uniform(0.02, 0.5, 40), (ROWS + 1, 40))
    samples = {"pheno": 1 + (calls[:, 3] + calls[:, 9]) % 2, "sex": np.arange(ROWS + 1) % 3}
    to_bed(tmp_path / "study.bed", with_gaps(calls, 0.02), properties=samples)
    return tmp_path / "study.bed"


def assert_lazy_equals_eager(path, **options):
    lazy, eager = load_dataset(path, lazy=True, **options), load_dataset(path, **options)
    assert isinstance(lazy.features, LazyTable)
    assert (lazy.features.shape, lazy.names, lazy.notes) == (eager.features.shape, eager.names, eager.notes)
    pd.testing.assert_frame_equal(lazy.identifiers, eager.identifiers, check_column_type=False)
    for describe in (lambda X, y: FCBF().fit(X, y).summary(), find_interactions):
        found, expected = (describe(dataset.features, dataset.target) for dataset in (lazy, eager))
        pd.testing.assert_frame_equal(found, expected, check_index_type=False)
    for name, dataset in (("lazy.csv", lazy), ("eager.csv", eager)):
        write_selection(dataset, dataset.names, path.with_name(name))
    assert path.with_name("lazy.csv").read_text() == path.with_name("eager.csv").read_text()
    return lazy


@pytest.mark.parametrize("group_rows", [7, ROWS])
@pytest.mark.parametrize("index", [None, "tube", ["name", "site"]])
def test_parquet(frame, tmp_path, group_rows, index):
    (frame if index is None else frame.set_index(index)).to_parquet(tmp_path / "t.parquet", row_group_size=group_rows)
    dataset = assert_lazy_equals_eager(tmp_path / "t.parquet", target="y")
    assert {"name", "counter"} <= set(dataset.identifiers)
    assert {"counts at first", "price"} <= set(dataset.names)


def test_parquet_that_pandas_did_not_write(frame, tmp_path):
    pq.write_table(pa.Table.from_pandas(frame).replace_schema_metadata(None), tmp_path / "t.parquet")
    dataset = assert_lazy_equals_eager(tmp_path / "t.parquet", target="y")
    assert dataset.features.to_pandas(["hash"])["hash"].nunique() == 3
    assert FCBF().fit(dataset.features, dataset.target).summary().loc["hash", "type"] == "categorical"


def test_parquet_with_a_target_and_covariates_from_other_files(frame, tmp_path, save):
    frame.to_parquet(tmp_path / "t.parquet")
    labels = save("name,y\n" + "".join(f"n{row},{row % 3}\n" for row in range(9, ROWS)), "labels.csv")
    wards = save("name,ward\n" + "".join(f"n{row},{'aAb'[row % 3]}\n" for row in range(ROWS)), "wards.csv")
    dataset = assert_lazy_equals_eager(tmp_path / "t.parquet", target_file=labels, covariate_file=wards, ignore=["day"])
    assert dataset.target[9:12].tolist() == [0, 1, 2]


def test_plink_with_filters_and_covariates(study, save):
    ages = save("FID IID age\n" + "".join(f"0 iid{row + 1} {row * 7 % 50}\n" for row in range(ROWS)), "study.cov")
    dataset = assert_lazy_equals_eager(study, covariate_file=ages, min_allele_frequency=0.2, force_features=["Sex"])
    assert dataset.names[-2:] == ["sex", "age"]
    assert 5 < len(dataset.variants) < 40
    found = dataset.features.to_pandas(dataset.names[-3::-1])
    np.testing.assert_array_equal(found, read_table(study)[dataset.names[-3::-1]])
    np.testing.assert_array_equal(dataset.features.to_pandas(["sex"])["sex"][:3], [np.nan, 1, 2])


def test_a_lazy_table_is_cut_into_folds(study):
    lazy, eager = load_dataset(study, lazy=True), load_dataset(study)
    model = make_pipeline(JMI(3), DecisionTreeClassifier(random_state=0))
    expected = cross_val_score(model, eager.features, eager.target, cv=3)
    for table in (lazy.features, pickle.loads(pickle.dumps(lazy.features))):
        np.testing.assert_array_equal(cross_val_score(model, table, lazy.target, cv=3, error_score="raise"), expected)
    part = lazy.features[10:][[5, 2]]
    assert isinstance(part, LazyTable)
    np.testing.assert_array_equal(part, eager.features.iloc[[15, 12]])


def test_an_unknown_column_of_a_lazy_table(study):
    with pytest.raises(ValueError, match="Unknown column 'sex'"):
        load_dataset(study, lazy=True).features.to_pandas(["sid1", "sex"])


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        (".bed", lambda data: data[:-5], "121 samples of its .fam file and the 40 variants .* cut short"),
        (".bed", lambda data: b"no" + data[2:], "study.bed: .*(valid|BED)"),
        (".bim", lambda data: data[: data.index(b"\n") + 1], "1 variant of its .bim file"),
        (".bim", lambda data: data[:-6], "study.bim must be text with 6 fields a line. Row 40 has fewer"),
        (
            ".bim",
            lambda data: data.replace(b"\t0\tA1", b"\tx\tA1"),
            "study.bim has a position that is not a whole number: .*'x'",
        ),
        (".bim", lambda data: b"", "study.bim must be text with 6 fields"),
        (".fam", lambda data: data[:-3], "study.fam must be text with 6 fields a line. Row 121 has fewer"),
        (".fam", lambda data: b"\xff\xfe\x81" + data, "study.fam must be text with 6 fields"),
        (".fam", lambda data: data.replace(b" 1\n", b" -9\n").replace(b" 2\n", b" -9\n"), "Every phenotype is missing"),
    ],
)
def test_damaged_plink_files(study, suffix, damage, message):
    study.with_suffix(suffix).write_bytes(damage(study.with_suffix(suffix).read_bytes()))
    with pytest.raises(ValueError, match=message):
        load_dataset(study, lazy=True)


def test_damaged_parquet_files(frame, tmp_path):
    path = tmp_path / "t.parquet"
    frame.to_parquet(path, row_group_size=60)
    data, chunk = path.read_bytes(), pq.read_metadata(path).row_group(1).column(4)
    path.write_bytes(data[:-100])
    with pytest.raises(ValueError, match=r"^t\.parquet: "):
        load_dataset(path, target="y", lazy=True)
    path.write_bytes(data[: chunk.data_page_offset] + b"\xff" * 20 + data[chunk.data_page_offset + 20 :])
    dataset = load_dataset(path, target="y", lazy=True)
    with pytest.raises(ValueError, match=r"^t\.parquet: "):
        FCBF().fit(dataset.features, dataset.target)
