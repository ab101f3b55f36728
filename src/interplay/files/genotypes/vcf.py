"""Read VCF and BCF files. They can only be read in order, so their genotypes are copied to a temporary file."""

import gzip
import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ...table.stored import ScratchFile
from ..extras import require
from ..storage import is_compressed
from .study import SITE_FIELDS, Study

_FIXED_FIELDS = 8
_MISSING_CALL = -1


def read_vcf(path: Path) -> Study:
    """A genotype is the dosage of an alternative allele: the field DS where it is given, or else its count in GT."""
    pysam, scratch = require("pysam"), ScratchFile()
    sites, starts = [], []
    places: list[tuple[int, np.dtype]] = []  # in the temporary file; each site's begin at its start
    verbosity = pysam.set_verbosity(0)  # htslib would print a warning for each contig that the header lacks.
    try:
        with path.open("rb") as stream, _open(stream) as file:
            samples = pd.DataFrame({"IID": list(file.header.samples)}, dtype="str")
            for record in file if len(samples) else ():
                alternatives = record.alts or (".",)
                sites.append((record.id or ".", record.chrom, record.pos, ",".join(alternatives), record.ref))
                starts.append(len(places))
                places += [
                    (scratch.append(row), row.dtype) for row in map(_compact, _dosages(record, len(alternatives)))
                ]
    except FileNotFoundError, PermissionError:
        raise
    except OSError as error:
        if not sites or _count_records(path) != len(sites):  # htslib also stops at blank lines after the last record.
            raise ValueError(f"The file is damaged or cut short at variant {len(sites) + 1:,}: {error}.") from error
    finally:
        pysam.set_verbosity(verbosity)

    def read(wanted: np.ndarray, alleles: np.ndarray) -> np.ndarray:
        dosages = np.empty((len(wanted), len(samples)), np.float32)
        for row, site, allele in zip(dosages, wanted.tolist(), alleles.tolist(), strict=True):
            offset, dtype = places[starts[site] + allele - 1]
            row[:] = scratch.read_into(np.empty(len(row), dtype), offset)
        dosages[dosages == _MISSING_CALL] = np.nan
        return dosages.T

    return Study(samples, pd.DataFrame(sites, columns=SITE_FIELDS), read)


def _open(stream: IO[bytes]) -> Any:
    try:
        return require("pysam").VariantFile(stream)  # Given a name, it would seek, which plain gzip does not allow.
    except ValueError:
        raise ValueError("The file lacks a valid header, from ##fileformat to #CHROM with distinct samples.") from None


def _count_records(path: Path) -> int | None:
    """The lines that are neither blank nor header, unless the file is binary or cannot be unpacked."""
    with suppress(OSError, EOFError, zlib.error), (gzip.open if is_compressed(path) else open)(path, "rb") as lines:
        if lines.readline().startswith(b"##"):
            return sum(not (line.isspace() or line.startswith(b"#")) for line in lines)
    return None


def _compact(dosages: np.ndarray) -> np.ndarray:
    """Hard calls take a byte each."""
    marked = np.where(np.isnan(dosages), _MISSING_CALL, dosages)
    return small if ((small := marked.astype(np.int8)) == marked).all() else marked


def _dosages(record: Any, n_alternatives: int) -> np.ndarray:
    """Return a row per alternative allele. htslib prints a record far faster than pysam hands over each sample."""
    fields, _, text = str(record).rstrip("\n").split("\t", _FIXED_FIELDS)[-1].partition("\t")
    keys, n_samples = fields.split(":"), len(record.samples)
    if "GT" not in keys and "DS" not in keys:
        raise ValueError(f"The variant at {record.chrom}:{record.pos} has neither GT nor DS.")
    if keys == ["GT"] and len(text) == 4 * n_samples - 1 and text[3::4] == "\t" * (n_samples - 1) and text.isascii():
        codes, words = pd.factorize(np.frombuffer(f"{text}\t".encode(), np.uint32))  # Four bytes each, as in "0/1".
        calls = words.tobytes().decode().split()
        return np.array([_count(call, n_alternatives)[0] for call in calls], np.float32)[codes].T
    cells = np.array(text.replace(":", "\t").split("\t"), object).reshape(n_samples, len(keys))
    codes, calls = pd.factorize(cells[:, keys.index("GT")] if "GT" in keys else np.full(n_samples, "./.", object))
    counts, scales = (
        np.array(part, np.float32)[codes]
        for part in zip(*(_count(call, n_alternatives) for call in calls), strict=True)
    )
    if "DS" not in keys:
        return counts.T
    codes, given = pd.factorize(cells[:, keys.index("DS")])
    values = [["nan" if part == "." else part for part in each.split(",")] for each in given]
    dosages = np.array(
        [each if len(each) == n_alternatives else ["nan"] * n_alternatives for each in values], np.float32
    )
    return np.where(np.isnan(dosages[codes]), counts, dosages[codes] * scales[:, None]).T


@cache
def _count(call: str, n_alternatives: int) -> tuple[list[float], float]:
    """Return each alternative allele's copies out of two, and the factor that makes them so. Half a call is none."""
    alleles = re.findall(r"[^/|]+", call)
    scale = 1 if call == "." else 2 / len(alleles)
    return [np.nan if "." in alleles else scale * alleles.count(str(n + 1)) for n in range(n_alternatives)], scale
