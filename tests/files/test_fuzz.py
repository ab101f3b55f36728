"""Damaged and hostile text: a table or a clear error, and never a hang."""

import random
import subprocess
import sys

import pytest

from interplay.files import read_table
from interplay.files.genotypes.samples import read_sample_file
from interplay.files.reading import reading

SAMPLES = {
    "commas.csv": 'Title\n\nid,dose,seen,x,mass\n,mg,,,kg\nP1,1.5,2024-01-31,"a, b",70\nP2,"1,200.5",2024-02-03,c,81\n'
    "P3,.,NA,c,65\nTotal,3,,,\n",
    "semicolons.csv": "sep=;\na;b;c\n1,5;31.01.2024;(3)\n2.000,5;03.02.2024;5%\n",
    "plain.txt": "1 2.5 yes\n3 4.5 no\n5 6.5 yes\n",
    "orange.tab": "a\tb\tc\td\nc\tx y\td\ts\n\tk=v\tclass\tmeta\n1.5\tx\t0\tp\n2.5\ty\t1\tq\n",
    "dense.arff": "% note\n@relation r\n@attribute 'a b' real\n@attribute d date \"yyyy-MM-dd\"\n"
    "@attribute s string\n@attribute c {x,'y z'}\n@data\n1,2024-01-31,'50%',x % note\n?,?,b,'y z',{2}\n",
    "sparse.arff": "@relation r\n@attribute a integer\n@attribute s string\n@attribute c {x,y}\n"
    "@data\n{0 1,1 'w'}\n{2 y}\n",
    "sample.pheno": "#FID IID bmi\nF1 I1 20.5\nF2 I2 -9\n",
}
PIECES = [*"\"',;\t |\n\r#%{}@\\=-.?\0\x1e\x1f\x0c\ufeff\u2028ı²٣", "1e999", "9" * 30, "inf", "NA", "Total", "1/2/3"]
TRIALS = 120
LONG = 100_000
# Each would take minutes or years if a pattern backtracked, or if a row were split again for every cell.
HOSTILE = {
    "roles.tab": "a\tb\nc\td\n" + "k=v=w= " * 60 + "x\tclass\n1\t2\n",
    "types.tab": 'a\tb\n"' + "x " * LONG + '\ny"\td\n1\t2\n',
    "quotes.arff": "@relation r\n@attribute a string\n@data\n'" + "\\'" * LONG + "%\n",
    "spaces.arff": "@relation r\n@attribute a" + " " * LONG + "{" + "x, " * LONG + "\n@data\n1\n",
    "row.arff": "@relation r\n@attribute a real\n@data\n{0 1," + " " * LONG + "x}\n",
    "digits.csv": "a;b\n" + "".join(f"{cell * LONG}x;1\n" for cell in ["1", "1,000", "(", "1-", "$ ", "1/"]),
    "quotes.csv": "a,b\n" + '"' * (2 * LONG + 1) + "\n1,2\n" * LONG,
    "no header.csv": "".join("a," * 3 * LONG + f"{last}\n" for last in "bc"),
}


def read(path):
    if path.suffix != ".pheno":
        return read_table(path)
    with reading(path):
        return read_sample_file(path, "phenotype", ()).frame


def damaged(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        stop, other = start + rng.choice([0, 0, 1, 3, 20]), rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(["", rng.choice(PIECES), text[other : other + 12]]) + text[stop:]
    return text


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_table_or_a_clear_error(save, name):
    rng, n_read = random.Random(name), 0
    assert len(read(save(SAMPLES[name], name))) >= 2
    for _ in range(TRIALS):
        text = damaged(SAMPLES[name], rng)
        try:
            table = read(save(text, name))
        except ValueError as error:
            assert "\n" not in str(error), text
            # These would be our own slips, passed on as if they described the file.
            assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError | StopIteration), text
        else:
            assert 0 < len(table) <= len(text.splitlines()), text
            n_read += 1
    assert 0 < n_read < TRIALS


def test_hostile_text_does_not_hang(save):
    script = (
        "import contextlib, sys, interplay\n"
        "for path in sys.argv[1:]:\n"
        "    with contextlib.suppress(ValueError): interplay.read_table(path)\n"
        "    print(path)"
    )
    paths = [str(save(text, name)) for name, text in HOSTILE.items()]
    # In another process, since nothing interrupts a regular expression.
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, timeout=300)
    assert done.stdout.splitlines() == paths


@pytest.mark.parametrize("mark", ["\x1e", "\x1f"])
def test_a_control_character_does_not_cut_a_cell(save, mark):
    table = read_table(save(f"name,size\na{mark}b,1\nc{mark}d,2\n"))
    assert table.to_dict("list") == {"name": [f"a{mark}b", f"c{mark}d"], "size": [1, 2]}
