import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from app.errors import Invalid, TooLarge
from app.limits import Limits
from app.tables.reading import read_vectors


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def parquet(**columns):
    return saved(lambda file: pq.write_table(pa.table(columns), file))


def picture(kind, size=(4, 2), mode="RGB", **options):
    return saved(lambda file: Image.new(mode, size).save(file, kind, **options))


def zipped(files):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)

    return saved(save)


def test_workbook_cells_come_as_the_spreadsheet_shows_them(upload):
    row = ["007", 3, 2.5, True, date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), "#N/A", 123]
    book = workbook(data=[list("abcdefgh"), row])
    book["data"]["H2"].number_format = "00000"
    assert upload(saved(book.save), "a.xlsx").rows == [
        ["007", "3", "2.5", "true", "2024-02-01", "2024-02-01 09:30:00", "#N/A", "00123"]
    ]


def test_a_workbook_table_is_found_below_a_title_and_right_of_a_margin(upload):
    rows = [[None, "Tickets"], [], [None, "id", "text"], [None, 1, "hi"], [], [None, 2]]
    read = upload(saved(workbook(data=rows).save), "a.xlsx")
    assert read.grid == [["id", "text"], ["1", "hi"], ["2", ""]]
    assert read.table.detected["header_row"] == 3


def test_notes_are_passed_over_and_other_sheets_are_named(upload):
    table = [["id", "text"], *([n, "hi"] for n in range(5))]
    book = workbook(notes=[["Read me first"]], spring=table, empty=[], autumn=table * 9)
    read = upload(saved(book.save), "a.xlsx")
    assert read.table.rows == 5
    assert 'sheet "spring", and left out "notes", "autumn"' in read.warnings


def test_formulas_without_results_do_not_become_empty_cells(upload):
    read = upload(saved(workbook(data=[["id", "text"], [1, "=1+1"]]).save), "a.xlsx")
    assert read.rows == [["1", "=1+1"]]
    assert "formulas without results" in read.warnings


def test_a_sheet_is_judged_by_its_cells_and_not_by_its_stated_size(upload):
    book = workbook(data=[["id", "text"], [1, "hi"], [2, "yo"]])
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert b"A1:B3" in parts[sheet]
    assert upload(zipped(parts | {sheet: parts[sheet].replace(b"A1:B3", b"A1:A1")})).table.rows == 2
    with pytest.raises(Invalid, match="damaged"):
        upload(zipped(parts | {sheet: parts[sheet][:-200]}))
    endless_row = parts[sheet].replace(b"</row>", b"<c/>" * 600_000, 1)
    with pytest.raises(TooLarge, match="MAX_COLUMNS"):
        upload(zipped(parts | {sheet: endless_row}))


def test_parquet_cells_keep_their_values_and_types(upload):
    content = parquet(
        big=[9007199254740993, None],
        single=pa.array([0.1, float("nan")], pa.float32()),
        price=[Decimal("1.10"), None],
        kind=pa.array(["a", "b"]).dictionary_encode(),
        when=pa.array([10**9, 1], pa.timestamp("ns")),
        nested=[{"tags": ["x"]}, None],
        pairs=pa.array([[("k", "v")], []], pa.map_(pa.string(), pa.string())),
    )
    read = upload(content, "a.parquet")
    assert read.rows == [
        [
            "9007199254740993",
            "0.1",
            "1.10",
            "a",
            "1970-01-01 00:00:01",
            '{"tags":["x"]}',
            '[["k","v"]]',
        ],
        ["", "", "", "b", "1970-01-01 00:00:00.000000001", "", "[]"],
    ]
    first, second = read.jsonl()
    assert (first["big"], first["nested"], second["big"]) == (2**53 + 1, {"tags": ["x"]}, None)


def test_damage_anywhere_in_a_parquet_footer_never_ends_the_process(upload):
    table = pa.table({"a": [[1.5], [2.5]]})
    content = saved(lambda file: pq.write_table(table, file, store_schema=False))
    footer = int.from_bytes(content[-8:-4], "little")
    refusals = 0
    for at in range(len(content) - footer - 8, len(content)):
        try:
            upload(content[:at] + b"\0" + content[at + 1 :], "a.parquet")
        except (Invalid, TooLarge):
            refusals += 1
    assert refusals > footer / 4


def test_binary_cells_in_parquet_are_refused(upload):
    with pytest.raises(Invalid, match="Row 2 holds binary data"):
        upload(parquet(a=[b"ok", b"\xff\xd8"]), "a.parquet")


@pytest.mark.parametrize(
    "wrap", [lambda cells: cells, lambda cells: pa.StructArray.from_arrays([cells], ["a"])]
)
def test_one_long_string_used_by_every_parquet_row_is_refused(upload, wrap):
    cells = pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 500_000])
    with pytest.raises(TooLarge, match="FEWLABEL_MAX_UNPACK"):
        upload(parquet(a=wrap(cells)), "a.parquet")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (parquet(a=[1, 2])[:-20], "a.parquet"),
        (saved(workbook(data=[["a"], [1]]).save)[:-100], "a.xlsx"),
        (b"id,text\n1,hi\n", "a.xlsx"),
    ],
    ids=["parquet", "xlsx", "misnamed"],
)
def test_a_damaged_file_is_refused(upload, content, name):
    with pytest.raises(Invalid, match="damaged"):
        upload(content, name)


def test_a_zip_gives_each_image_its_path_and_leaves_the_litter_out(upload):
    images = {"cats/é 1.JPG": picture("JPEG"), "dogs/b.png": picture("PNG"), "c": picture("WEBP")}
    litter = ["cats/", "__MACOSX/cats/._1.JPG", ".DS_Store", "dogs/Thumbs.db", "dogs\\desktop.ini"]
    read = upload(zipped(dict.fromkeys(litter, b"") | images), "a.zip")
    assert read.grid == [["path"], *([path] for path in images)]
    assert [(each.row, each.media_type, each.data) for each in read.pictures] == list(
        zip(range(3), ["image/jpeg", "image/png", "image/webp"], images.values(), strict=True)
    )
    assert read.table.has_images
    assert read.table.warnings == []


def test_damaged_images_and_other_files_are_named(upload):
    cut = saved(lambda file: Image.effect_noise((64, 64), 50).save(file, "JPEG"))[:-500]
    read = upload(zipped({"cut.jpg": cut, "notes.txt": b"hi", "ok.png": picture("PNG")}))
    assert (read.rows, read.pictures[0].row) == ([["ok.png"]], 0)
    assert read.table.warnings == [
        'Left out 1 damaged image: "cut.jpg".',
        'Left out 1 other file: "notes.txt".',
    ]


def test_pictures_are_stored_upright_and_in_a_form_that_browsers_show(upload):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn a quarter to the right
    deep = Image.fromarray(np.array([[0, 20_000, 60_000]], np.uint16))
    files = {
        "turned.jpg": picture("JPEG", exif=exif),
        "print.jpg": picture("JPEG", mode="CMYK"),
        "deep.tif": saved(lambda file: deep.save(file, "TIFF")),
    }
    turned, printed, gray = (Image.open(io.BytesIO(p.data)) for p in upload(zipped(files)).pictures)
    assert (turned.size, turned.getexif().get(0x0112)) == ((2, 4), None)
    assert printed.mode == "RGB"
    assert (gray.format, np.array(gray).tolist()) == ("PNG", [[0, 85, 255]])


def test_names_that_macos_stores_as_unmarked_utf8_are_read(upload):
    content = zipped({"caf__.png": picture("PNG")}).replace(b"caf__", "café".encode())
    assert upload(content).rows == [["café.png"]]


def test_a_zip_without_images_says_what_it_holds(upload):
    with pytest.raises(Invalid, match=r'only "data.csv".*unzipped'):
        upload(zipped({"data.csv": b"a,b\n1,2\n"}))


def test_an_image_past_the_pixel_limit_is_named(upload):
    with pytest.raises(TooLarge, match=r'"a.png" has 4 x 2 pixels.*MAX_IMAGE_PIXELS'):
        upload(zipped({"a.png": picture("PNG")}), limits={"max_image_pixels": 7})


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "u1", "f2"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_is_stored_as_numbers(upload, dtype, order):
    array = (np.arange(600 * 6) % 251).reshape(600, 2, 3).astype(dtype, order=order)
    read = upload(array, "a.npy")
    assert {block.kind for block in read.blocks} == {"matrix"}
    assert np.array_equal(read.values().numeric, array.reshape(600, 6))
    assert list(map(float, read.blocks[0].row(1, 6))) == [6, 7, 8, 9, 10, 11]
    assert read.layout().image_shape == (2, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (np.array([[1, 2], [3, np.nan]]), "Row 1 .* NaN at position 1"),
        (np.array([[1e300]]), "Row 0 .* huge"),
        (np.array(["a"]), "not plain numbers"),
        (np.array([{}]), "not plain numbers"),
        (np.zeros((0, 3)), "no rows"),
        (saved(lambda file: np.save(file, np.zeros((9, 9))))[:-8], "promises 648 bytes"),
        (b"\x93NUMPY\x01\x00\x04\x00{((\n", "not a .npy"),
    ],
)
def test_an_unusable_array_is_refused(upload, content, message):
    with pytest.raises(Invalid, match=message):
        upload(content, "a.npy")


def test_vectors_must_be_finite_and_one_a_row(tmp_path):
    path = tmp_path / "vectors.npy"
    np.save(path, np.eye(3))
    vectors = read_vectors(path, 3, Limits())
    assert (vectors.dtype, vectors.tolist()) == (np.float32, np.eye(3).tolist())
    with pytest.raises(Invalid, match="3 rows, but the file has 4"):
        read_vectors(path, 4, Limits())
    np.save(path, [[0.0], [np.inf]])
    with pytest.raises(Invalid, match=r"vectors cannot be used\. Row 1"):
        read_vectors(path, 2, Limits())
