"""Files that are not read, refused by name and with the way to convert them."""

import re

from chowline.errors import InputError

NOT_A_TABLE = "The file is not a table that can be read: send CSV, TSV, Parquet, Arrow, xlsx, ARFF, JSON or JSON Lines."

# Each format's first bytes, its name, and what reads it.
_FORMATS = [
    (rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00", "a Stata file", "pandas.read_stata"),
    (rb"\$FL[23]@", "an SPSS file", "pandas.read_spss"),
    (rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", "a SAS file", "pandas.read_sas"),
    (rb"RD[ABX][23]\n|X\n\x00\x00\x00[\x02\x03]", "an R data file", "R's write.csv"),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", "MATLAB's writetable"),
    (rb"\x89HDF\r\n", "an HDF5 file", "pandas.read_hdf"),
    (rb"\x93NUMPY", "a NumPy array", "numpy.load"),
    (rb"\x80[\x02-\x05][\x95c\]}(]", "a Python pickle, which could run code", "pandas.read_pickle"),
    (rb"SQLite format 3\x00", "an SQLite database", "sqlite3 -csv -header"),
    (rb"Obj\x01", "an Avro file", "polars.read_avro"),
    (rb"ORC[\x00-\x08\x0a\x11].{0,200}?\x00", "an ORC file", "pandas.read_orc"),
    (rb"FEA1.{0,200}?\x00", "a Feather file of version 1", "pandas.read_feather"),
    (
        rb"[-+\d.,e]+([ \t]+(qid|\d+):[-+\d.e]+){2,}[ \t]*(#[^\n]*)?\r?\n[-+\d.,e]+[ \t]+(qid|\d+):",
        "in LIBSVM format",
        "sklearn.datasets.load_svmlight_file",
    ),
    (rb"%%MatrixMarket", "in Matrix Market format", "scipy.io.mmread"),
    (rb"\s*<\?xml", "XML", "pandas.read_xml"),
    (rb"(?i:\s*<(!doctype|html|table))", "a web page", "pandas.read_html"),
]
_ARCHIVES = [(rb"7z\xbc\xaf", "7z"), (rb"Rar!\x1a", "RAR"), (rb".{257}ustar[\x00 ]", "tar")]
# Databases pad cells with zero bytes, so those mark a binary file only where something else follows in the cell.
_BINARY = re.compile(rb'%PDF-|.{0,200}?([\x01-\x08]|\0\0[^\0\s",;|])', re.DOTALL)
_CLOCKS = re.compile(rb"[^ \t]+([ \t]+\d\d:\d\d)+\s*\n")  # look like LIBSVM's pairs


def refuse_by_name(data: bytes) -> None:
    for start, name, reader in _FORMATS:
        if re.match(start, data, re.DOTALL) and not _CLOCKS.match(data):
            raise InputError(
                f"The file is not a table that can be read: it is {name}. "
                f"Convert it to CSV or Parquet, for example with `{reader}`."
            )
    for start, name in _ARCHIVES:
        if re.match(start, data, re.DOTALL):
            raise InputError(f"The file is not a table but a {name} archive. Unpack it, and send one table.")


def refuse_binary(text: bytes) -> None:
    if _BINARY.match(text):
        raise InputError(NOT_A_TABLE)
