"""Files as people really save them. Each case goes through both readers: row by row, and DuckDB."""

import contextlib
import gzip

import numpy as np
import openpyxl
import polars as pl
import pytest
from holders import WRITERS, noisy, plain_count

import fourfold as ff
from fourfold.sources import files
from fourfold.sources.files.table import FileTable

CLEAN = "id,actual,predicted,score\n1,cat,cat,0.25\n2,cat,dog,0.5\n3,dog,dog,0.75\n"
HEADER, BODY = CLEAN.split("\n", 1)
CELLS = {("cat", "cat"): 1, ("cat", "dog"): 1, ("dog", "dog"): 1}


@pytest.fixture(params=["rows", "duckdb"], autouse=True)
def reader(request, monkeypatch):
    monkeypatch.setattr(files, "SMALL", 0 if request.param == "duckdb" else 10**12)
    return request.param


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


AS_SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.", '"0,').replace("5\n", '5"\n'),
    "bars": CLEAN.replace(",", "|"),
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
    "rows of spaces": CLEAN + "  \n , , , \n",
    "padding": CLEAN.replace(",", " , ").replace("dog", "dog\xa0"),
    "padded quotes": CLEAN.replace(",cat", ',  "cat" ').replace(",dog", ', "dog"'),
    "titles": "Model 7; run of 3 May\n\nExported,by,someone\n" + CLEAN,
    "a quoted title": '"Model\n7"\n5" screens\n' + CLEAN,
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header in another case": " ID, Actual ,PREDICTED,Score\n" + BODY,
    "header again": CLEAN.replace("3,dog", f"{HEADER}\n3,dog"),
    "header again with a mark": CLEAN.replace("3,dog", f"\ufeff{HEADER.upper()}\n3,dog"),
    "a separator after each row": CLEAN.replace("\n", ",\n"),
    "a separator after the header": f"{HEADER},\n{BODY}",
    "a wrapped heading": CLEAN.replace("\n", "\r\n").replace("id,", '"row\nid",'),
    "a title with another line end": "Title\n" + CLEAN.replace("\n", "\r\n"),
    "notes over several lines": CLEAN.replace("2,", '"two,\nlines",'),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_as_the_clean_file(saved, form):
    path = saved(AS_SAVED[form])
    assert ff.confusion(data=path).to_dict() == CELLS
    assert ff.scores(data=path, positive="cat") == ff.scores(["cat", "cat", "dog"], [0.25, 0.5, 0.75], positive="cat")


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        (["EU", "NA"], {}, ("EU", "NA")),
        (["#fun", "C#"], {}, ("#fun", "C#")),
        (["007", "7"], {}, ("007", "7")),
        (["1", "1.0", "true", "0", "FALSE", "1.000000000000000000e+00"], {}, (0, 1)),
        (["True", "false"], {}, (False, True)),
        (["9007199254740993", "9007199254740992.0", "-2", "10"], {}, (-2, 10, 2**53, 2**53 + 1)),
        (["1", "1.0", "other"], {}, ("1", "other")),
        (["1E5", "100000"], {}, ("100000", "1E5")),
        (["1", "NA", "2", "nan"], {"missing": "drop"}, (1, 2)),
        (["1", "NA"], {"labels": ["1", "NA"]}, ("1", "NA")),
        (["1", "void", "2"], {"ignore": "void"}, (1, 2)),
        (["1", "255", "2"], {"ignore": "255", "labels": ["2", "1"]}, (2, 1)),
        (["Cat", "cat"], {"case": "fold"}, ("cat",)),
        (["Cat", "cat"], {"case": "exact"}, ("Cat", "cat")),
        (["é", "e\u0301"], {}, ("é",)),
        (["actual", "predicted"], {}, ("actual", "predicted")),
    ],
)
def test_text_as_labels(saved, cells, options, labels):
    cm = ff.confusion(data=saved("actual,predicted\n" + "".join(f"{cell},{cell}\n" for cell in cells)), **options)
    assert (repr(cm.labels), cm.total + cm.skipped, cm.accuracy) == (repr(labels), len(cells), 1)


def test_labels_that_are_also_column_names(saved):
    assert ff.confusion("a", "b", data=saved("a,b\na,b\nb,b\na,a\n")).total == 3


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,0,1,1", "line 30000 of .* has 4 fields"),
        ("1,0", "line 30000 of .* has 2 fields"),
        ('1,"0,1', "line 30000 of .* quote"),
        ('1,0,"1', "line 30000 of .* quote"),
        ('1,"0,1\n1,0",1', "line 30000 of .* quote"),
        ('1,1,"a\n1,0,1\n1,0,b"', "line 30000 of .* takes in the rows"),
        ("1,0.6,1\n1,ERROR,1", "0.6.*line 30000"),
        ("1,0.6,1", "0.6.*line 30000"),
        ("1,,1", "1 missing label, the first at line 30000"),
        (",,1", "1 missing label, the first at line 30000"),
        ("NA,1,1", "1 missing label, the first at line 30000"),
    ],
)
def test_a_bad_row_far_down(saved, row, message):
    path = saved("actual,predicted,x\n" + "0,1,1\n1,1,1\n" * 14_999 + f"{row}\n" + "0,0,1\n" * 50)
    with pytest.raises(ff.InputError, match=message):
        ff.confusion(data=path)


DAMAGED = bytearray(gzip.compress(CLEAN.encode() + BODY.encode() * 9000, 0))
DAMAGED[DAMAGED.rindex(b"cat")] = ord("b")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER + "\n", {}, "no rows"),
        (gzip.compress((CLEAN + BODY * 9000).encode())[:-20], {}, "cut short"),
        (bytes(DAMAGED), {}, "damaged"),
        (CLEAN.replace("cat", "chât").encode("cp1252"), {}, "--encoding"),
        (CLEAN.encode("utf-16"), {}, "--encoding"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding"),
        (CLEAN, {"encoding": "hex"}, "not a text encoding"),
        (CLEAN.replace("3,dog", "3,Dog"), {}, "'Dog' and 'dog'.*--case"),
        ("actual,predicted\ncat,0\ndog,1\n", {}, "no label in common"),
        ("left;right\n1;1\n", {}, "columns are 'left', 'right'"),
        ("label,target,pred\n1,1,1\n", {}, "any of 'label', 'target'"),
        ("actual,predicted\na,b\npredicted,actual\nb,a\n", {}, "another order"),
        (BODY + CLEAN, {}, "above its header"),
        (CLEAN.replace("0.5", "high"), {"weights": "score"}, "'high' at line 3"),
        (CLEAN.replace("0.5", "-1"), {"weights": "score"}, "line 3"),
        (CLEAN.replace("0.5", ""), {"weights": "score"}, "line 3"),
        (CLEAN.replace("0.5", '"1,500"'), {"weights": "score"}, "thousands"),
        ("actual;predicted;n\n1;1;1.000\n", {"counts": "n"}, "thousands"),
        (CLEAN, {"counts": "score"}, "fractions are weights"),
        ('{"actual": 1, "predicted": 1}\n{"actual": 1, "predict": 1}\n', {}, "missing label, the first at line 2"),
        ('{"actual": "a", "predicted": "a"}\n{"actual": "a", "predicted": NaN}\n', {}, "missing label"),
        ('{"actual": 1, "predicted": 1}\n{"actual": 1, "pre\n', {}, "line 2"),
        ('{"actual": 1, "predicted": [1, 0]}\n', {}, "line 1.*argmax"),
        ('[{"actual": 1, "predicted": 1}]', {}, "JSON Lines"),
        (b"PAR1 and no more", {}, "damaged"),
        (b"PK\x03\x04 and no more", {}, "workbook"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refused(saved, content, options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.confusion(data=saved(content), **options)


def test_encodings(saved):
    for encoding in ("cp1252", "utf-16"):
        path = saved(CLEAN.replace("cat", "chât").encode(encoding))
        assert ff.confusion(data=path, encoding=encoding).labels == ("chât", "dog")


def test_the_file_named_is_the_file_read(saved, tmp_path):
    for decoy in ("p1.csv", "pq.csv", "a/b.csv", "a/b1.csv"):
        saved("actual,predicted\nx,x\n", decoy)
    for name in ("p[1].csv", "p?.csv", "p*.csv", "predicted=old/f1=x/p.csv", "it's.csv", "a\\b.csv", "a\\b[1].csv"):
        assert ff.confusion(data=saved(CLEAN, name)).to_dict() == CELLS
    with pytest.raises(ff.InputError, match="cannot be read"):
        ff.confusion(data=tmp_path / "p[q].csv")


def test_several_files_and_folders(saved, tmp_path):
    parts = [
        saved("actual,predicted\ncat,cat\ncat,dog\n", "parts/a.csv"),
        saved("Predicted;Actual\ndog;dog\n", "parts/sub/b"),
    ]
    parts.append(saved("actual,predicted\n", "parts/none.csv"))
    saved("", "parts/_SUCCESS")
    saved("junk", "parts/.a.csv.crc")
    for data in (parts, tmp_path / "parts", [tmp_path / "parts" / "*.csv", parts[1]]):
        assert ff.confusion(data=data).to_dict() == CELLS


def test_a_header_again_where_a_class_is_a_column_name(saved):
    path = saved("text,label,prediction\nx,text,text\ntext,label,prediction\nb,image,text\n")
    assert ff.confusion(data=path).to_dict() == {("image", "text"): 1, ("text", "text"): 1}


@pytest.mark.parametrize("cell", ["#N/A", "=1+0"])
def test_a_workbook_row_with_no_values_is_not_blank(tmp_path, cell):
    WRITERS["xlsx"](tmp_path / "book.xlsx", {"actual": [1, cell], 2023: [1, cell]})
    with pytest.raises(ff.InputError, match="row 3"):
        ff.confusion("actual", "2023", data=tmp_path / "book.xlsx")


@pytest.mark.parametrize("suffix", ["xlsx", "jsonl"])
def test_a_decimal_comma_in_a_text_cell(tmp_path, suffix):
    WRITERS[suffix](tmp_path / "data", {"actual": [1], "predicted": [1], "w": ["1,5"]})
    assert ff.confusion(data=tmp_path / "data", weights="w").total == 1.5


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Only notes here"])
    sheet = book.create_sheet("Run 1")
    for row in [["A title"], [], ["Actual", "Predicted"], *[[1, 1.0]] * 2000, [], ["other", 1]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert ff.confusion(data=tmp_path / "book.xlsx").to_dict() == {("1", "1"): 2000, ("other", "1"): 1}
    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(ff.InputError, match="--sheet"):
        ff.confusion(data=tmp_path / "book.xlsx")
    assert ff.confusion(data=tmp_path / "book.xlsx", sheet="run 1").total == 2001


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_with_every_option(rng, tmp_path, monkeypatch, reader, suffix):
    size = 300 if suffix == "xlsx" else 45_000
    actual, predicted = noisy(rng, size, 3)
    columns = {"actual": actual, "predicted": predicted, "score": rng.integers(64, size=size) / 64}
    columns |= {"w": rng.integers(1, 9, size) / 4, "n": rng.integers(9, size=size), "g": rng.choice(["EU", "NA"], size)}
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](path, {name: column.tolist() for name, column in columns.items()})
    if reader == "duckdb" and suffix != "xlsx":
        monkeypatch.setattr(FileTable, "_batches", None)
    assert ff.confusion(data=path, counts="n").to_dict() == plain_count(actual, predicted, weights=columns["n"])
    for options in ({"by": "g"}, {"weights": "w", "ignore": 0}, {"counts": "n", "by": ["g", "n"]}):
        assert ff.confusion(data=path, **options) == ff.confusion(data=columns, **options)
        for thresholds in (None, 11):
            ours, theirs = (
                ff.scores(data=data, positive=1, thresholds=thresholds, **options) for data in (path, columns)
            )
            assert ours == theirs


def test_headers_of_random_bytes_give_an_answer_or_a_clear_error(rng, saved, reader):
    pieces = [
        "actual",
        "predicted",
        "a",
        "1",
        ",",
        ",",
        ";",
        "\t",
        "\n",
        "\n",
        "\r",
        '"',
        " ",
        "\ufeff",
        "\0",
        "{",
        "#",
    ]
    for _ in range(400 if reader == "rows" else 40):
        noise = ["".join(rng.choice(np.array(pieces, object), rng.integers(8))) for _ in range(3)]
        path = saved(f"{noise[0]}\nactual,predicted{noise[1]}\nx,y\n{noise[2]}\nx,x\n")
        with contextlib.suppress(ff.InputError):
            assert ff.confusion(data=path).total >= 1


def test_integer_columns_with_no_label_in_common_are_refused_under_weights(tmp_path):
    pl.DataFrame({"y": [1, 2], "p": [3, 4], "w": [1, 1]}).write_parquet(tmp_path / "rows.parquet")
    with pytest.raises(ff.InputError, match="no label in common"):
        ff.confusion("y", "p", data=tmp_path / "rows.parquet", weights="w")
