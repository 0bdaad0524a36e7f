import io
import struct
import zipfile
import zlib
from datetime import date, datetime
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from PIL import Image

from app.errors import Invalid, TooLarge
from app.limits import Limits
from app.tables.reading import read_vectors
from tests.tables.sample_files import parquet, picture, saved, workbook, zipped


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


def xlsxwriter_book(*cells):
    def save(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["id", *(f"c{at}" for at in range(len(cells)))])
            sheet.write(1, 0, 1)
            for at, (value, code, *result) in enumerate(cells, 1):
                sheet.write(1, at, value, code and book.add_format({"num_format": code}), *result)

    return saved(save)


MIDNIGHT = datetime(2024, 2, 1)


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        (
            [(3.0, None), (-2.5, None), (True, None), (" a\rb ", None)],
            ["3", "-2.5", "true", " a\rb "],
        ),
        ([(MIDNIGHT, "d.m.yy")], ["2024-02-01"]),
        ([(MIDNIGHT, "d.m.yy h:mm")], ["2024-02-01 00:00:00"]),
        ([(MIDNIGHT, "d.m.yy"), (MIDNIGHT, "d.m.yy h:mm")], ["2024-02-01", "2024-02-01 00:00:00"]),
        ([(123, "00000")], ["00123"]),
        ([(1234567890123456, None)], ["1234567890123456"]),
        ([("=NA()", None, "#N/A")], ["#N/A"]),
        ([("=1+1", None, 2)], ["2"]),
        ([("=1+1", None), ("=A2*7", None)], ["=1+1", "=A2*7"]),
    ],
)
def test_each_kind_of_workbook_cell_is_right_on_its_own(upload, cells, shown):
    assert upload(xlsxwriter_book(*cells), "a.xlsx").rows == [["1", *shown]]


def test_zeros_that_may_stand_for_results_never_computed_are_reported(upload):
    assert "without results" in upload(xlsxwriter_book(("=1+1", None))).warnings
    assert "read as 0" in upload(xlsxwriter_book(("=1+1", None, 2), ("=2+2", None))).warnings


def test_one_far_cell_does_not_make_room_for_a_whole_sheet(upload):
    book = workbook(data=[["id", "text"], [1, "hi"]], far=[["x"]])
    book["far"]["XFD50000"] = "y"
    assert upload(saved(book.save), "a.xlsx").rows == [["1", "hi"]]


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([["id", "text", "day"], [1, "café"]]):
        for column, cell in enumerate(cells):
            sheet.write(row + 1, column + 1, cell)
    sheet.write(2, 3, date(2024, 2, 1), xlwt.easyxf(num_format_str="DD.MM.YYYY"))
    return saved(book.save)


def ods(row_start="<table:table-row>"):
    def text(cell):
        start = '<table:table-cell office:value-type="string">'
        return f"{start}<text:p>{cell}</text:p></table:table-cell>"

    rows = [
        "".join(map(text, ["id", "text", "day"])),
        '<table:table-cell office:value-type="float" office:value="1"/>'
        + text("café")
        + '<table:table-cell office:value-type="date" office:date-value="2024-02-01"/>',
    ]
    table = "".join(f"{row_start}{row}</table:table-row>" for row in rows)
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="data">'
        f"{table}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": "<a/>"})


@pytest.mark.parametrize("make", [xls, ods])
def test_xls_and_ods_are_read_like_xlsx(upload, make):
    read = upload(make(), "upload")
    assert read.grid == [["id", "text", "day"], ["1", "café", "2024-02-01"]]
    assert read.table.format == make.__name__
    with pytest.raises(Invalid, match="damaged"):
        upload(make()[: len(make()) // 2], "upload")


def test_an_ods_file_that_repeats_its_rows_without_end_is_refused(upload):
    with pytest.raises(TooLarge, match="MAX_UNPACK"):
        upload(ods('<table:table-row table:number-rows-repeated="9000000">'))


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
            '["x"]',
        ],
        ["", "", "", "b", "1970-01-01 00:00:00.000000001", "", "[]", ""],
    ]
    first, second = read.jsonl()
    assert (first["big"], first["nested"], second["big"]) == (2**53 + 1, {"tags": ["x"]}, None)


def test_a_small_parquet_decimal_is_written_out(upload):
    assert upload(parquet(a=[Decimal("0.00000012")]), "a.parquet").rows == [["0.00000012"]]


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


def deep_images(*levels):
    images = (Image.fromarray(np.array([row], np.uint16)) for row in levels)
    return zipped(
        {f"{n}.png": saved(partial(each.save, format="PNG")) for n, each in enumerate(images)}
    )


def grays(read):
    return [np.array(Image.open(io.BytesIO(each.data)))[0].tolist() for each in read.pictures]


@pytest.mark.parametrize("joins", [True, False])
def test_deep_images_share_one_scale_with_each_other_and_with_their_pool(upload, joins):
    pool = upload(deep_images([100, 200], [1000, 5100]))
    assert grays(pool) == [[5, 10], [50, 255]]
    later = upload(deep_images([100, 200], [0, 9000]), like=pool.table, joins=joins)
    assert grays(later) == [[5, 10], [0, 255]]
    assert 'cut off in "1.png"' in later.warnings


def test_the_lost_pages_of_a_tiff_are_reported(upload):
    pages = picture("TIFF", save_all=True, append_images=[Image.new("RGB", (4, 2))])
    read = upload(zipped({"scan.tif": pages, "single.tif": picture("TIFF")}))
    assert 'only the first page or frame of 1 image: "scan.tif"' in read.warnings


def test_a_name_in_the_unicode_extra_field_is_read(upload):
    entry, name = zipfile.ZipInfo("__.png"), "猫咪.png".encode()
    entry.extra = struct.pack("<HHBL", 0x7075, 5 + len(name), 1, zlib.crc32(b"__.png")) + name
    assert upload(zipped({entry: picture("PNG")})).rows == [["猫咪.png"]]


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
