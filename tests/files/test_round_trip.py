"""What is written reads back equal, or as its own text where the format cannot hold it."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from interplay.files import load_dataset, read_table, write_frame, write_selection

FORMATS = ["csv", "tsv", "tab", "txt.gz", "csv.zst", "xlsx", "parquet", "feather", "arff"]
PIECES = [*"'\",;\t|%{}\\#@=é漢😀 \n\r", "\r\n", '\\"', "_x000D_", "<b>", "&amp;", "?", "1,5"]
OPENINGS = ["w", "w", "=w", "'=w", "@w(", "#w", "%w", "'w", '"w', "{w"]


def words(rng, count):
    return [rng.choice(OPENINGS) + "".join(rng.choice(PIECES, rng.integers(4))) + f"{n}w" for n in range(count)]


def awkward_table(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, 40)

    def days(first, last):
        return np.datetime64(first, "us") + rng.integers(0, last, rows) * np.timedelta64(1, "D")

    columns = [
        pd.Series(words(rng, rows)),
        pd.Series(rng.choice(words(rng, 3), rows), dtype="category"),
        pd.Series(rng.integers(-999, 999, rows)),
        pd.Series(1234567890123456789 + np.arange(rows), dtype="Int64"),
        pd.Series(rng.normal(size=rows) * 10.0 ** rng.integers(-300, 300, rows)),
        pd.Series(rng.normal(size=rows)),
        pd.Series(rng.choice([1.005, 2.125, 0.1 + 0.2, np.inf, -np.inf], rows)),
        pd.Series(rng.random(rows) < 0.5),
        pd.Series(days("1990-01-01", 9000) + rng.integers(0, 86_400_000, rows) * np.timedelta64(1, "ms")),
        pd.Series(days("1500-01-01", 200_000)),
    ]
    gappy = [column.mask((rng.random(rows) < rng.choice([0, 0.2])) & (column.index > 0)) for column in columns]
    chosen = rng.permutation(len(columns))[: rng.integers(1, len(columns))]
    table = pd.concat([gappy[position] for position in chosen] + [columns[2]], axis=1)
    return table.set_axis(words(rng, table.shape[1]), axis=1)


def is_same(written, read):
    if pd.isna(written) or pd.isna(read):
        return pd.isna(written) and pd.isna(read)
    return read == str(written) if isinstance(read, str) else read == written


@pytest.mark.parametrize("extension", FORMATS)
def test_awkward_tables_read_back_equal(tmp_path, extension):
    for seed in range(40):
        table = awkward_table(seed)
        write_frame(table, tmp_path / f"table.{extension}")
        again = read_table(tmp_path / f"table.{extension}")
        assert again.columns.tolist() == table.columns.tolist(), seed
        for name in table:
            pairs = zip(table[name].tolist(), again[name].tolist(), strict=True)
            assert [pair for pair in pairs if not is_same(*pair)] == [], seed


def test_a_workbook_keeps_long_identifiers_distinct_and_early_dates(tmp_path):
    table = pd.DataFrame(
        {"id": 1234567890123456789 + np.arange(2), "born": [dt.date(1815, 12, 10), dt.date(1990, 1, 2)]}
    )
    write_frame(table, tmp_path / "out.xlsx")
    again = read_table(tmp_path / "out.xlsx")
    assert again["id"].tolist() == ["1234567890123456789", "1234567890123456790"]
    assert again["born"].dt.date.tolist() == table["born"].tolist()


def test_text_too_long_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(ValueError, match="in column 'note' is too long for a sheet"):
        write_frame(pd.DataFrame({"note": ["x" * 32_768]}), tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_arff_keeps_its_sources_declarations(save, tmp_path):
    lines = ["@attribute 'patient\\'s age' numeric", "@attribute note string", "@attribute c {z,unused,a}", "@data"]
    lines += ["40,x,a", "41.5,x,z"]
    dataset = load_dataset(save("\n".join(["@relation r", *lines]), "source.arff"))
    write_selection(dataset, dataset.names, tmp_path / "kept.arff")
    assert (tmp_path / "kept.arff").read_text().splitlines() == ["@relation kept", *lines]


def test_a_carriage_return_is_quoted_and_hides_no_formula(tmp_path):
    write_frame(pd.DataFrame({"a\r=1+1": [1], "\r=1+1": [2]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b'"a\r=1+1","\'\r=1+1"\n1,2\n'
