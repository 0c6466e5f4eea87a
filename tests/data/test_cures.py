"""Each cure that a message about reading offers is typed as the message gives it, and must work."""

import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from errbar.config.overrides import changes_of
from errbar.data.load import load_dataset
from errbar.errors import InputError
from errbar.read.settings import DataSettings


def table(cells, labels="ab", separator=","):
    rows = [
        f'"{cell}"{separator}{i * 37 % 11}{separator}{labels[i % len(labels)]}'
        for i, cell in enumerate(cells)
    ]
    return "\n".join([separator.join(["v", "other", "y"]), *rows]) + "\n"


def workbook():
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="openpyxl") as writer:
        pd.DataFrame({"Read me": ["hello"]}).to_excel(writer, sheet_name="Cover", index=False)
        pd.read_csv(io.StringIO(PLAIN)).to_excel(writer, sheet_name="Data", index=False)
    return book.getvalue()


PLAIN = table([1.5, 2.5, 4, 8])
SWAPPABLE = ["01/02/1970", "03/01/1970"] * 2
#: The file, settings that go with it, what the message must say, the cure as it is typed, and a first cell.
CURES = {
    "word": (table(["x", 2.5, 3, 4]), "", "data.missing", "data.missing=x", np.nan),
    "words": (table(["x", "tbd", 2.5, 3, 4]), "", "'x', 'tbd'", "data.missing=[x,tbd]", np.nan),
    "word with a space": (table(["c. 3", 2.5, 3, 4]), "", "data.missing", "'data.missing=c. 3'", np.nan),
    "kinds": (table([1, 2, 1, 2] * 3 + ["x"]), "", "data.categories", "data.categories=v", 0),
    "infinity": (table(["-Infinity", 2.5, 3, 4]), "", "inf to data.missing", "data.missing=inf", np.nan),
    "point": (table(["1,234", 5, 6, 7]), "", "data.decimal=point", "data.decimal=point", 1234),
    "comma": (table(["1,234", 5, 6, 7]), "", "data.decimal=comma", "data.decimal=comma", 1.234),
    "wrong mark": (PLAIN, "data.decimal=comma", "remove data.decimal", "data.decimal=null", 1.5),
    "day first": (table(SWAPPABLE), "", "'%d/%m/%Y'", "data.date_format='%d/%m/%Y'", 31),
    "month first": (table(SWAPPABLE), "", "'%m/%d/%Y'", "data.date_format='%m/%d/%Y'", 1),
    "with a time": (
        table([f"{day} 12:00 PM" for day in ("1-2-70", "3-1-70")] * 2),
        "",
        "'%d-%m-%y'",
        "data.date_format='%d-%m-%y'",
        31.5,
    ),
    "no date": (
        table(["1970-02-30", *["1970-01-05", "1970-01-06"] * 2]),
        "",
        "data.missing",
        "data.missing=1970-02-30",
        np.nan,
    ),
    "no dates": (table(["1999-00", "2000-01", "2001-02"] * 2), "", "data.categories", "data.categories=v", 0),
    "century": (table(f"31/01/{year:02}" for year in range(0, 100, 3)), "", "data.drop", "data.drop=v", 0),
    "NA is a label": (
        table(range(6), ["EMEA", "NA", "APAC"]),
        "",
        "data.categories='y'",
        "data.categories='y'",
        0,
    ),
    "NA is none": (table(range(6), ["POS", "NA", "NEG"]), "", "data.missing=NA", "data.missing=NA", 0),
    "encoding": (PLAIN.encode("utf-16-le"), "", "data.encoding", "data.encoding=utf-16-le", 1.5),
    "Japanese": (
        PLAIN.replace("other", "価格、円").encode("shift_jis"),
        "",
        "data.encoding=shift_jis",
        "data.encoding=shift_jis",
        1.5,
    ),
    "separator": (PLAIN.replace(",", "~").replace('"', ""), "", "data.separator", "data.separator='~'", 1.5),
    "no header": (PLAIN.partition("\n")[2], "", "-1 is the last", "data.target=-1", 1.5),
    "a table above": ("v,v,y\n" + "1,2,3\n" * 2 + PLAIN, "", "data.skip_rows", "data.skip_rows=3", 1.5),
    "sheet": (workbook(), "", "data.sheet, if the table is in 'Data'", "data.sheet=Data", 1.5),
    "brackets": (
        table(["x", "z", 2.5, 3, 4]),
        "'data.missing=x;z'",
        "[x, z]",
        "'data.missing=[x, z]'",
        np.nan,
    ),
}


def read(path: Path, typed: str):
    changes = {re.sub("^data.", "", key): value for key, value in changes_of(shlex.split(typed)).items()}
    return load_dataset(DataSettings(**{"path": str(path), "target": "y"} | changes))


@pytest.mark.parametrize("case", CURES)
def test_the_cure_works(tmp_path, case):
    content, given, offer, cure, first = CURES[case]
    path = tmp_path / ("t.xlsx" if case == "sheet" else "t.csv")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=re.escape(offer)):
        read(path, given)
    np.testing.assert_equal(read(path, cure).X[0, 0], first)
