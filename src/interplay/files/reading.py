"""Choose the reader that a file's extension names."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from .contents import Contents
from .formats.columnar import read_feather, read_parquet
from .formats.matrices import read_matlab, read_svmlight
from .formats.orange import read_tab
from .formats.weka import read_arff
from .formats.workbook import read_workbook
from .genotypes.oxford import read_bgen
from .genotypes.pgen import read_pgen
from .genotypes.plink import read_bed
from .genotypes.study import Study, study_contents
from .genotypes.vcf import read_vcf
from .names import require_distinct
from .storage import STANDARD_INPUT, StrPath, format_extension, is_compressed
from .text.delimited import read_delimited
from .text.layout import Header


def _genotypes(read: Callable[[Path], Study]) -> Callable[..., Contents]:
    def read_genotypes(path: Path, *, min_allele_frequency: float = 0, min_call_rate: float = 0) -> Contents:
        if is_compressed(path) and read is not read_vcf:
            raise ValueError("Unpack the genotypes first.")
        return study_contents(read(path), min_allele_frequency, min_call_rate)

    return read_genotypes


_GENOTYPE_READERS = {".bed": read_bed, ".pgen": read_pgen, ".bgen": read_bgen, ".vcf": read_vcf, ".bcf": read_vcf}
_READERS: dict[str, Callable[..., Contents]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".feather", ".arrow", ".arrows", ".ipc"], read_feather),
    **dict.fromkeys([".svm", ".svmlight", ".libsvm"], read_svmlight),
    **{extension: _genotypes(read) for extension, read in _GENOTYPE_READERS.items()},
    ".arff": read_arff,
    ".mat": read_matlab,
    ".tab": read_tab,
}


def read_table(
    path: StrPath, *, sheet: str | None = None, transpose: bool = False, header: Header = "auto"
) -> pd.DataFrame:
    """Read a table in the format that its extension names, with numbers, dates and text told apart.

    Parameters
    ----------
    path
        Delimited text ("-" is standard input), a workbook, Parquet or a folder of it, Arrow, ARFF, MATLAB,
        svmlight or genotypes. Sparse formats give sparse columns.
    sheet
        The name of a workbook's sheet. By default the largest is read.
    transpose
        Whether the file has a row per feature, named in the first column.
    header
        The number, from 1, of the line or row with the column names, or None if there is none. Then every row below
        it is data. By default the header is found, and titles, units and totals are skipped.
    """
    contents = read_contents(Path(path), sheet=sheet, transpose=transpose, header=header)
    contents.require_readable(contents.names)
    if contents.stored is not None:
        return contents.take([*contents.identifiers, *contents.stored.columns, *contents.excluded])
    if contents.sparse is None:
        return contents.frame
    return pd.concat([contents.sparse.to_frame(), contents.frame], axis=1)


def read_contents(path: Path, *, lazy: bool = False, header: Header = "auto", **options: object) -> Contents:
    """Read a file, refusing options that its format has no use for. With `lazy`, columns may stay in the file."""
    reader = _READERS.get(".parquet" if path.is_dir() else format_extension(path), read_delimited)
    given, known = {name: value for name, value in options.items() if value}, inspect.signature(reader).parameters
    given |= {} if header == "auto" else {"header": header}
    with reading(path):
        if unused := sorted(given.keys() - known.keys()):
            raise ValueError(f"The option {unused[0]!r} does not apply to this format.")
        contents = reader(path, **given, **({"lazy": lazy} if "lazy" in known else {}))
        stored = contents.stored
        require_distinct([*contents.frame.columns.tolist(), *([] if stored is None else stored.columns.tolist())])
        if len(contents.frame) == 0:
            raise ValueError("There are no rows.")
    # Damage may show only when a column is read.
    return contents if stored is None else replace(contents, stored=replace(stored, fetch=reading(path)(stored.fetch)))


def refuse_companions(path: Path) -> None:
    """Say what to give in place of a study's other files, of the stem that PLINK takes, and of PLINK's old text."""
    main = {".bim": ".bed", ".fam": ".bed", ".pvar": ".pgen", ".psam": ".pgen"}.get(path.suffix)
    stemmed = [] if path.exists() else [file for kind in (".bed", ".pgen") if (file := Path(f"{path}{kind}")).exists()]
    if main or stemmed:
        raise ValueError(f"Give the genotype file, {path.with_suffix(main) if main else stemmed[0]}.")
    if path.suffix in (".ped", ".tped"):
        raise ValueError("PLINK's old text formats are not read. Save the study as .bed, .pgen, VCF, BCF or BGEN.")


def holds_genotypes(path: Path) -> bool:
    return format_extension(path) in _GENOTYPE_READERS


def is_delimited(path: Path) -> bool:
    return not path.is_dir() and format_extension(path) not in _READERS


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever is wrong with a file as a ValueError that names it."""
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise ValueError("The file is empty.")
        yield
    except ImportError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError:
        raise
    # Each format's library has exceptions of its own for a damaged file.
    except Exception as error:
        raise ValueError(f"{'Standard input' if path == STANDARD_INPUT else path.name}: {error}") from error
