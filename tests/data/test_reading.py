"""The same table, saved as people save it, gives the same arrays."""

import bz2
import gzip
import hashlib
import io
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from errbar.data.load import load_dataset
from errbar.errors import InputError
from errbar.read import limits
from errbar.read.files import read_file
from errbar.read.settings import DataSettings
from errbar.read.table import Notes

HEADER = ["town", "price", "rooms", "y"]
ROWS = [
    ["Zürich", "1234.5", "3", "Yes"],
    ["Bern", "-2.25", "4", "No"],
    ["Bern", "", "1", "No"],
    ["Zürich", "7000.75", "2", "No"],
    ["Basel", "12", "5", "Yes"],
    ["Basel", "0.5", "2", "No"],
]
X = [[2, 1234.5, 3], [1, -2.25, 4], [1, np.nan, 1], [2, 7000.75, 2], [0, 12, 5], [0, 0.5, 2]]
Y = [1, 0, 0, 0, 1, 0]


def text(separator=",", cell=str, rows=(HEADER, *ROWS)):
    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


CSV = text()
GERMAN = text(";").replace(".", ",")
FORMS = {
    "plain": CSV,
    "tabs": text("\t"),
    "bars": text("|"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234").replace("7000", "7.000"),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234"),
    "thousands commas": CSV.replace("1234.5", '"1,234.5"'),
    "currency": CSV.replace("1234.5", "$1234.50").replace("-2.25", "($2.25)"),
    "typographic minus": CSV.replace("-", "−"),
    "BOM and quotes": text(cell='"{}"'.format).encode("utf-8-sig"),
    "Windows-1252": CSV.encode("cp1252"),
    "UTF-16": text("\t").encode("utf-16"),
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "mixed line ends": CSV.replace("No\n", "No\r\n"),
    "titles": "Flats, 2024\nExported by me\n\n" + CSV,
    "title and decimal commas": "Flats, 2024\n\n" + GERMAN + "Total;8245,5;17;\n",
    "padded title": "Flats,,,\n,,,\n" + CSV,
    "separator line": "sep=;\n" + text(";"),
    "totals": CSV + "Total,8245.5,17,\n",
    "bare totals": CSV + ",8245.5,17,\n",
    "footnote": CSV + "\nSource: the land registry\n",
    "statistics": CSV + "Average,1649.1,2.83,\nSD,3041.2,1.47,\nMax,7000.75,5,\n",
    "subtotals": text(
        rows=[
            HEADER,
            *ROWS[:3],
            ["West Total", "1232.25", "8", ""],
            *ROWS[3:],
            ["East Total", "7013.25", "9", ""],
        ]
    ),
    "totals that add up": text(
        rows=[HEADER, *ROWS[:3], ["Total", "1232.25", "8", ""], *ROWS[3:], ["Total", "7013.25", "9", ""]]
    ),
    "subtotals with currency": text(
        rows=[
            HEADER,
            *ROWS[:3],
            ["Subtotal", "$1232.25", "", ""],
            *ROWS[3:],
            ["Subtotal", "$7013.25", "", ""],
        ]
    ),
    "named totals": CSV + "Average flat,1649.1,2.83,\n",
    "Qualtrics": text(
        rows=[HEADER, ["Where?", "Cost?", "Rooms?", "Like it?"], ['"{""ImportId"":""Q1""}"'] * 4, *ROWS]
    ),
    "units under the header": text(rows=[HEADER, ["", "CHF", "count", ""], *ROWS]),
    "row names": text(" ", '"{}"'.format, [HEADER, *([i, *row] for i, row in enumerate(ROWS, 1))]),
    "titles with commas": "Flats, 2024\nZürich, Bern\nSold, or not\n" + GERMAN,
    "aligned columns and a tab": "".join(
        "  ".join(cell or "?" for cell in row[:3]) + f'\t"{row[3]}"\n' for row in (HEADER, *ROWS)
    ),
    "header again": text(rows=[HEADER, *ROWS[:4], HEADER, *ROWS[4:]]),
    "spaces between": text(" ", lambda cell: cell or "NA"),
    "aligned columns": text(" ", lambda cell: (cell or "NA").rjust(9)),
    "quotes and spaces between": text(" ", '"{}"'.format),
    "empty rows": CSV.replace("Yes\n", "Yes\n\n,,,\n  \n"),
    "empty columns": CSV.replace("\n", ",,\n"),
    "spaces": text(" , "),
    "letter case": CSV.replace("Bern,-", "BERN,-").replace("town", "Town").replace(",y\n", ", Y \n"),
    "decomposed accent": CSV.replace("ü", "u\u0308", 1),
    "spreadsheet error": CSV.replace(",,", ",#DIV/0!,"),
    "dash": CSV.replace(",,", ",-,"),
}


def assert_is_the_table(data):
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, Y)
    assert data.X.flags.c_contiguous
    assert data.classes == ("No", "Yes")
    assert data.columns[0].levels[::2] == ("Basel", "Zürich")


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(load, form):
    assert_is_the_table(load(FORMS[form]))


def test_a_header_of_years(load):
    assert load("2019,2020\n1.5,3\n2.5,4\n", target=2020).classes == ("3", "4")


def test_without_a_header(load):
    assert_is_the_table(load(text(";", rows=ROWS).replace(".", ","), target=-1))
    assert_is_the_table(load(text(rows=ROWS), target=-1))
    assert_is_the_table(load(text(" ", lambda cell: cell or "?", ROWS), target="3", separator="space"))


@pytest.mark.parametrize(("file", "compress"), [("t.csv.gz", gzip.compress), ("T.CSV.BZ2", bz2.compress)])
def test_compressed(load, file, compress):
    assert_is_the_table(load(compress(CSV.encode()), file=file))


def test_frames_and_their_formats(load):
    frame = pd.read_csv(io.StringIO(CSV))
    assert_is_the_table(load(frame))
    assert_is_the_table(load(frame.convert_dtypes().set_index("town")))
    assert_is_the_table(load(frame.to_json(orient="records", lines=True), file="t.jsonl"))
    assert_is_the_table(load(frame.to_parquet(), file="t [1].parquet"))
    arff = "@relation t\n@attribute town string\n@attribute price real\n@attribute rooms integer\n"
    arff += "@attribute y {Yes,No}\n@data\n" + text(cell=lambda cell: cell or "?", rows=ROWS)
    assert_is_the_table(load(arff, file="t.arff"))
    assert_is_the_table(load(arff.replace(" ", "\t").replace("real", "INTEGER"), file="t.arff"))
    for lines in (True, False):
        assert_is_the_table(load(frame.to_json(orient="records", lines=lines, indent=0), file="t.json"))
    stata = io.BytesIO()
    frame.astype({"y": "category"}).to_stata(stata, write_index=False, version=118)
    assert_is_the_table(load(stata.getvalue(), file="t.dta"))


def test_workbook(load, refusal):
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="openpyxl") as writer:
        pd.DataFrame().to_excel(writer, sheet_name="Cover")
        pd.read_csv(io.StringIO(CSV)).to_excel(
            writer, sheet_name="Flats", index=False, startrow=2, startcol=1
        )
        writer.sheets["Flats"]["A1"] = "Flats for sale"
    assert_is_the_table(load(book.getvalue(), file="t.xlsx", sheet="flats"))
    assert "data.sheet" in refusal(book.getvalue(), file="t.xlsx")
    assert "Did you mean 'Flats'?" in refusal(book.getvalue(), file="t.xlsx", sheet="Flat")


@pytest.mark.parametrize("town", ["酣剂爆哭", "Дуни", "7 ℃ ✅"])
def test_utf8_is_never_taken_for_another_encoding(load, town):
    assert load(CSV.replace("Zürich", town)).columns[0].levels.count(town) == 1


def test_a_named_encoding(load):
    assert "Дуни" in load(CSV.replace("Zürich", "Дуни").encode("cp1251"), encoding="cp1251").columns[0].levels


LONG = "a,b,y\n" + "".join(f"{i / 8},{i % 7},{i % 2}\n" for i in range(300))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CSV.replace("Bern,,1", "Bern,1"), "line 4: 3 cells"),
        (CSV.replace("Bern,,1", "Bern,,,1"), "line 4: 5 cells"),
        (CSV.replace("Bern,,1,No", "Bern"), "line 4: 1 cell"),
        (LONG + "1,2,3,0\n1,2,1\n", "line 302: 4 cells"),
        (LONG + "1,2\n1,2,1\n", "line 302: 2 cells"),
        (LONG + "\n1,about 2,1\n", "column 'b', line 303: 'about 2' is not a number, but 300 other"),
        (CSV.replace("Bern,-", '"Be\nrn",-').replace(",12,", ",c. 12,"), "column 'price', line 7: 'c. 12'"),
        (LONG + '1,"2,1\n1,2,1\n', "unclosed quote"),
        (CSV.replace("rooms", "Price"), "positions 1 and 2 are both named"),
        ("", "is empty"),
        ("a,b,y\n", "no rows"),
        ("y\n1\n0\n", "only one column"),
        (bytes(range(256)), "data.encoding"),
        (CSV.encode("utf-16-le"), "data.encoding"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_malformed_text(refusal, content, expected):
    assert expected in refusal(content)


@pytest.mark.parametrize("file", ["t.parquet", "t.xlsx", "t.jsonl", "t.arff", "t.csv.gz", "t.zip"])
def test_damaged_files(refusal, file):
    assert f"{file} cannot be read" in refusal("not what it says", file=file)


def test_missing_file_and_column(refusal, tmp_path):
    assert "Did you mean 'price'?" in refusal(CSV, target="prize")
    assert "0 to 3" in refusal(CSV, target=4)
    assert "data.target is not set" in refusal(CSV, target=None)
    with pytest.raises(InputError, match=r"data.path: there is no file .* Did you mean 'table.csv'"):
        load_dataset(DataSettings(path=str(tmp_path / "tabel.csv"), target="y"))


def test_cell_limit(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 800)
    assert "limit of 800 cells" in refusal(LONG)
    assert "limit of 800 cells" in refusal(gzip.compress(LONG.encode()), file="t.csv.gz")


def test_inputs_are_hashed(load, tmp_path):
    digest = hashlib.sha256(CSV.encode()).hexdigest()
    assert load(CSV).inputs == {"path": digest}
    frame = pd.read_csv(io.StringIO(CSV))
    assert load(frame).inputs == load(frame.copy()).inputs
    assert load(frame).inputs != load(frame.replace("Bern", "Biel")).inputs


@pytest.mark.parametrize("word", ["Total", "Subtotal", "Max", "Zürich total", "Total loss"])
def test_a_value_that_only_looks_like_a_total_stays(load, word):
    rows = [[word, "3.5", "1", "No"], *ROWS, [word, "4.5", "6", "Yes"], ["Min", "8", "2", "No"]]
    assert len(load(text(rows=[HEADER, *rows])).pool) == 9


def test_last_rows_that_only_look_like_totals_stay(load):
    rows = [["Bern total", "1.5", "2", "1"], ["Mean Girls", "3.5", "1", "0"], ["Total Recall", "8", "2", "1"]]
    numbered = [[*row[:3], str(y)] for row, y in zip(ROWS, Y, strict=True)]
    assert len(load(text(rows=[HEADER, *numbered, *rows])).pool) == 9


def test_merged_cells_stand_for_each_of_their_rows(load):
    visits = pd.DataFrame({"patient": np.repeat([7, 3, 9], 3), "visit": [1, 2, 3] * 3, "x": np.arange(9) / 4})
    book = io.BytesIO()
    visits.assign(y=[0, 1, 1] * 3).set_index(["patient", "visit"]).to_excel(
        book, startrow=2, engine="openpyxl"
    )
    assert_array_equal(load(book.getvalue(), file="a.xlsx", group="patient").groups, np.repeat([1, 0, 2], 3))


def test_parquet_is_the_frame_that_was_saved(load):
    frame = pd.read_csv(io.StringIO(CSV)).set_axis([40, 3, 17, 5, 21, 8])
    assert_is_the_table(load(frame.to_parquet(), file="t.parquet"))
    assert_is_the_table(load(frame.set_index("town").to_parquet(), file="t.parquet"))
    for rooms in (frame.rooms, frame.rooms.astype(str)):
        data = load(frame.assign(rooms=rooms.astype("category")).to_parquet(), file="t.parquet")
        assert data.columns[2].levels == ("1", "2", "3", "4", "5")


def test_stata_labels_on_some_values_make_no_category(load):
    stata = io.BytesIO()
    frame = pd.DataFrame({"age": [31, 99, 45, 62, 28, 50], "y": Y})
    frame.to_stata(stata, write_index=False, value_labels={"age": {99: "refused"}})
    assert_array_equal(load(stata.getvalue(), file="t.dta", missing="refused").X[:3, 0], [31, np.nan, 45])


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return archive.getvalue()


def test_a_zip_goes_by_its_one_table(load, refusal):
    assert_is_the_table(load(zipped(**{"d/t.csv": CSV, "__MACOSX/d/._t.csv": "\0"}), file="t.zip"))
    records = pd.read_csv(io.StringIO(CSV)).to_json(orient="records")
    assert_is_the_table(load(zipped(**{"t.json": records}), file="t.zip"))
    assert "holds 'a', 'b'" in refusal(zipped(a=CSV, b=CSV), file="t.zip")


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_line_breaks_in_cells_make_no_line_short(load, end):
    assert len(load(f'y,note,x\n0,"a,{end}b",\n1,c,2\n0,c,\n1,"a,{end}b",3\n').pool) == 4


def test_a_very_long_cell(load):
    assert load(CSV.replace("Bern,,", "B" * 200_000 + ",,"), categories="town").X.shape == (6, 3)


def test_a_second_header_row_is_no_class(load):
    answers = "".join(f"{9000 + 7 * i},{'Yes' if i % 3 else 'No'},{'ab'[i % 2]}\n" for i in range(20))
    data = load("Respondent ID,y,kind\n,Response,Response\n" + answers)
    assert (data.classes, len(data.pool)) == (("No", "Yes"), 20)


@pytest.mark.parametrize("text", ["a,y\n-,\n1.5,p\n2.5,q\n", "|a|y|\n|--:|---|\n|1.5|p|\n|2.5|q|\n"])
def test_dashes_under_the_header_are_no_row(load, text):
    assert load(text).X.tolist() == [[1.5], [2.5]]


def test_a_first_row_with_rare_words_is_data(load):
    rows = "".join(f"{'ab'[i % 2]},{'cd'[i % 3 % 2]},{'ef'[i % 5 % 2]}\n" for i in range(20))
    assert len(load("u,v,y\nrare,odd,e\n" + rows).pool) == 21


def test_a_slip_in_the_first_line_makes_no_header(refusal):
    assert "line 1: 'c. 12'" in refusal(text(rows=[["Bern", "c. 12", "2", "No"], *ROWS]), target=-1)


@pytest.mark.parametrize("cell", ["a;b", "a|b|c", "a b c d e", "a\tb"])
def test_marks_inside_cells_are_no_separators(load, cell):
    rows = [[f"{cell}{i % 2}", str(i / 4), str(i % 3 % 2)] for i in range(12)]
    for content in (text(rows=rows), text(rows=[["tags", "x", "y"], *rows])):
        assert_array_equal(load(content, target=-1).X[:, 1], np.arange(12) / 4)


def test_a_word_far_down_a_column_of_numbers(load):
    content = LONG.replace(",", ";").replace(".", ",") + "unknown;1;0\n"
    assert_array_equal(load(content, missing="unknown", order="none").X[:, 0], [*np.arange(300) / 8, np.nan])


def test_a_word_beyond_the_rows_that_pandas_types_together(tmp_path):
    """pandas types a large file in blocks, of 2**16 rows at this width."""
    row = ";".join(["1,234"] * 9 + ["0,5"]) + "\n"
    (path := tmp_path / "t.csv").write_text(row * 70_000 + row.replace("1,234", "unknown", 1))
    first = read_file(path, DataSettings(), Notes()).columns[0]
    assert (first.words, first.counts.tolist()) == (["1,234", "unknown"], [70_000, 1])


def test_reading_leaves_no_thread(load):
    before = threading.active_count()
    load(CSV)
    load(pd.read_csv(io.StringIO(CSV)).to_parquet(), file="t.parquet")
    assert threading.active_count() == before
