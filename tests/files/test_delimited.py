import bz2
import csv
import gzip
import io
import lzma
import sys
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interplay.files import load_dataset, read_table

CLEAN = "town,age,größe,class\nKöln,34,1.75,yes\nNîmes,51,-0.5,no\nKöln,29,,yes\n"
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {"town": ["Köln", "Nîmes", "Köln"], "age": [34, 51, 29], "größe": [1.75, -0.5, None], "class": ["yes", "no", "yes"]}
)
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Study of towns\n\n" + CLEAN,
    "padded title": "Study,,,\nExported:,today,,\n,,,\n" + CLEAN,
    "long preamble": "# a remark, of sorts\n" * 40 + CLEAN,
    "empty rows": f"{HEADER}\n\n  \n{BODY},,,\n\n",
    "units": f"{HEADER}\n,years,m,\n{BODY}",
    "one unit": f"{HEADER}\n,,m,\n{BODY}",
    "units above a dot": f"{HEADER}\n-,years,m,-\n{BODY.replace(',,', ',.,')}",
    "totals with dashes": CLEAN + "Total,114,-,-\n",
    "totals": CLEAN + "Total,114,1.25,\n",
    "padded cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quoted cells": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    "separator after every line": CLEAN.replace("\n", ",\n"),
    "separator after rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator after header": f"{HEADER},\n{BODY}",
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 2),
    **{f"missing as {mark}": CLEAN.replace(",,", f",{mark},") for mark in ["NA", "?", " NA ", "#DIV/0!", ".", "-"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(save, form):
    pd.testing.assert_frame_equal(read_table(save(FORMS[form])), EXPECTED)


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("extension", "compress"),
    {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped, "zst": zstd.compress}.items(),
)
def test_compressed_text(save, extension, compress):
    pd.testing.assert_frame_equal(read_table(save(compress(CLEAN.encode()), f"table.CSV.{extension}")), EXPECTED)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    pd.testing.assert_frame_equal(read_table("-"), EXPECTED)


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_r_header_that_is_one_short(save, separator):
    text = '"dose","class"\n"7",0.5,"a b"\n"3",1.5,"c"\n'.replace(",", separator)
    assert read_table(save(text)).to_dict("list") == {"row": [7, 3], "dose": [0.5, 1.5], "class": ["a b", "c"]}


def test_skipped_rows_are_noted(save):
    dataset = load_dataset(save(f"Study\n{HEADER}\n,years,m,\n{BODY}Total,114,1.25,\n"), target="class")
    assert dataset.notes == [
        "Skipped 1 row above the header on line 2.",
        "Skipped the units on line 3.",
        "Skipped the totals on line 7.",
    ]


def test_a_category_called_total_is_not_a_totals_row(save):
    assert len(read_table(save("surgery,age\ntotal,40\npartial,50\ntotal,60\n"))) == 3


def test_fifty_thousand_columns(save):
    values = np.random.default_rng(0).integers(0, 3, (3, 50_000))
    names = [f"rs{number}" for number in range(50_000)]
    lines = [[f'"{name}"' for name in names], *values.astype(str).tolist()]
    table = read_table(save("\n".join(map(",".join, lines))))
    assert table.columns.tolist() == names
    np.testing.assert_array_equal(table.to_numpy(), values)


def test_transpose(save):
    table = read_table(save("gene\ts1\ts2\nTP53\t1.5\t2\nclass\till\twell\n"), transpose=True)
    assert table.to_dict("list") == {"sample": ["s1", "s2"], "TP53": [1.5, 2], "class": ["ill", "well"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "table.csv: The file is empty"),
        (" \n\n", "The file is empty"),
        ("a,b\n", "header but no rows"),
        ("a,b,a\n1,2,3\n", "Duplicate column names: 'a'"),
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", "3 columns, but line 4 has 2"),
        ("a,b,c\n1,2,3,4\n4,5,6\n6,7,8\n", "3 columns, but line 2 has 4"),
        ('a,b,c\n1,"two\nlines",3\n4,5,6\n7,8\n', "line 5 has 2"),
        ('a,b\n1,2\n3,"4\n5,6\n', "quote on line 3 is never closed"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_bad_files_are_refused_with_the_cause(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(content))


def test_a_truncated_archive_is_named(save):
    with pytest.raises(ValueError, match=r"table\.csv\.gz: .*ended"):
        read_table(save(gzip.compress(CLEAN.encode())[:-12], "table.csv.gz"))


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        read_table(tmp_path / "absent.csv")


def test_an_option_for_another_format_is_refused(save):
    with pytest.raises(ValueError, match="'sheet' does not apply"):
        read_table(save(CLEAN), sheet="Data")


awkward_words = st.text('ab ,;"\n\t', max_size=6).map("w{}w".format)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(st.integers(-(10**9), 10**9), awkward_words, st.floats(-1e9, 1e9)), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("written") / "table.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("count", "word", "size"), *rows])
    assert list(read_table(path).itertuples(index=False, name=None)) == rows


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,setosa\n7.0,3.2,versicolor\n4.9,3.0,setosa\n",
        "1.5,.,7\n2.5,3,1\n0.5,4,2\n",
        "0,2,1\n1,1,0\n2,0,1\n",
        "P01,1.5,?,yes\nP02,2.5,3,no\nP03,0.5,4,yes\n",
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(save, text):
    dataset = load_dataset(save(text), target="column 2")
    assert len(dataset.target) == 3
    assert dataset.notes[0].startswith("Found no header, since line 1 holds data.")


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "400,450,class", "class,7157,672", "x1,7,y", ",0,1"])
def test_numbers_may_be_names(save, header):
    frame = read_table(save(f"{header}\n5,2,1\n3,7,0\n"))
    assert frame.columns[1:].tolist() == header.split(",")[1:]


def test_an_archive_made_on_a_mac(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.csv.zip", "w") as archive:
        archive.writestr("__MACOSX/._table.csv", "metadata")
        archive.writestr("table.csv", "a,b\n1,2\n")
    assert read_table(tmp_path / "table.csv.zip").to_dict("list") == {"a": [1], "b": [2]}


def test_names_that_recur_as_ticks_are_still_the_header(save):
    dataset = load_dataset(save("fever,cough,flu\nfever,,flu\n,cough,well\nfever,cough,flu\n"), target="flu")
    assert (dataset.names, dataset.target.tolist()) == (["fever", "cough"], ["flu", "well", "flu"])


@pytest.mark.parametrize(
    ("text", "header", "expected"),
    [
        ("x,win\no,loss\n", None, {"column 1": ["x", "o"], "column 2": ["win", "loss"]}),
        ("400,450\n1,2\n", 1, {"400": [1], "450": [2]}),
        ("Site,North\n\nitem,n\nnuts,2\nTotal,2\n", 3, {"item": ["nuts", "Total"], "n": [2, 2]}),
    ],
)
def test_a_stated_header_ends_the_guessing(save, text, header, expected):
    assert read_table(save(text), header=header).to_dict("list") == expected


@pytest.mark.parametrize("header", [0, 2, 9, "first"])
def test_a_header_on_no_line_is_refused(save, header):
    with pytest.raises(ValueError, match="no header on line"):
        read_table(save("a,b\n\n1,2\n"), header=header)


def test_r_escapes_quotes_and_may_leave_the_last_column_empty(save):
    table = read_table(save('"a"\t"s"\t"z"\n"1"\t7\t"5\\" nail"\t\n"2"\t9\t"c,d"\t\n', "r.tsv"))
    assert table.pop("z").isna().all()
    assert table.to_dict("list") == {"row": [1, 2], "a": [7, 9], "s": ['5" nail', "c,d"]}


def test_a_long_cell_needs_no_process_wide_setting(save):
    assert read_table(save(f'note,n\n"{"x" * 200_000}",1\n'))["note"].str.len().tolist() == [200_000]
    assert csv.field_size_limit() == 131_072
