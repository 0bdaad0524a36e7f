"""A table in a zip of images gives them further columns."""

import pytest

from app.errors import Invalid, TooLarge
from app.tables.feature_values import values_for_prediction
from tests.tables.sample_files import (
    SENTENCES,
    hugging_face,
    jsonl,
    picture,
    saved,
    tsv,
    workbook,
    zipped,
)

PATHS = ["set/cats/1.png", "set/dogs/é 2.PNG", "set/dogs/3.png"]
IMAGES = dict.fromkeys(PATHS, picture("PNG"))
NAMES = ["1.png", "é 2.PNG", "3.png"]
CAPTIONS = SENTENCES[:3]
TABLE = tsv(file=NAMES, caption=CAPTIONS)


@pytest.fixture
def read(upload):
    def with_tables(tables, images=IMAGES, **options):
        return upload(zipped(images | tables), "a.zip", **{"image_table": "auto"} | options)

    return with_tables


def captions(read):
    return [row[read.table.columns.index("caption")] for row in read.rows]


@pytest.mark.parametrize(
    "names",
    [
        PATHS,
        NAMES,
        ["cats/1.png", "./dogs/é 2.PNG", " dogs/3.png "],
        ["cats\\1.PNG", "DOGS\\e\u0301 2.png", "dogs\\3.png"],
        ["C:\\me\\1.png", "/home/me/set/dogs/é 2.PNG", "https://example.org/dogs/3.png"],
        ["1", "é 2", "3"],
    ],
)
def test_rows_find_their_images_in_any_order_and_spelling(read, names):
    found = read({"set/about.tsv": tsv(caption=CAPTIONS[::-1], image=names[::-1])})
    assert found.grid == [
        ["path", "caption", "image"],
        *map(list, zip(PATHS, CAPTIONS, names, strict=True)),
    ]
    assert (found.warnings, len(found.pictures)) == ("", 3)


def test_the_table_is_read_as_any_other_file(read):
    rows = list(zip(NAMES, CAPTIONS, [1.5, 2.5, 1.25], strict=True))
    header = ("file", "caption", "price")
    european = "".join(f"{a};{b};{str(c).replace('.', ',')}\r\n" for a, b, c in [header, *rows])
    records = [dict(zip(header, row, strict=True)) for row in rows]
    for table in (
        {"a.csv": european.encode("utf-16")},
        {"a.xlsx": saved(workbook(Sheet=[header, *rows]).save)},
        {"a.jsonl": jsonl(records)},
    ):
        values = (found := read(table)).values()
        assert (values.texts, values.numeric.ravel().tolist()) == (CAPTIONS, [1.5, 2.5, 1.25])
    assert found.jsonl()[0].items() >= ({"path": PATHS[0]} | records[0]).items()


def test_a_table_without_a_header_loses_no_row(read):
    found = read({"a.csv": "1.png,cat\né 2.PNG,dog\n3.png,dog\n"})
    assert [row[2] for row in found.rows] == ["cat", "dog", "dog"]


def test_the_tables_of_several_folders_are_joined_by_their_columns(read):
    images = dict.fromkeys(["train/1.png", "test/1.png"], picture("PNG"))
    tables = {
        "test/metadata.csv": "file_name,caption\n1.png,second\n",
        "train/metadata.csv": "Caption,file_name,size\nfirst,1.png,5\n",
    }
    assert read(tables, images).grid == [
        ["path", "file_name", "caption", "size"],
        ["train/1.png", "1.png", "first", "5"],
        ["test/1.png", "1.png", "second", ""],
    ]


def test_a_name_that_fits_two_images_or_another_folder_names_none(read):
    images = IMAGES | dict.fromkeys(["a/4.png", "b/4.png"], picture("PNG"))
    names = [*NAMES, "4.png", "elsewhere/3.png"]
    found = read({"a.tsv": tsv(file=names, caption=SENTENCES[:5])}, images)
    assert captions(found) == [*CAPTIONS, "", ""]
    assert "Left out 2 rows with a name that fits no image" in found.warnings
    assert '2 images, whose other cells are empty: "a/4.png"' in found.warnings


def test_a_damaged_image_takes_its_row_along(read):
    found = read({"a.tsv": TABLE}, IMAGES | {PATHS[0]: b"\x89PNG"})
    assert captions(found) == CAPTIONS[1:]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("count,caption\n1,one\n3,three\n", "None of its columns names the images"),
        (TABLE + "3.png\tanother\n", 'Line 5 names "3.png", and so does line 4'),
        (tsv(photo=NAMES, mask=NAMES[::-1]), "Rename the one that is meant to file_name"),
        (TABLE + "too\tmany\tcells\n", "Line 5"),
        (zipped(IMAGES), "It holds images of its own"),
    ],
)
def test_an_unusable_table_is_left_out_or_refused_if_it_was_named(read, table, cause):
    found = read({"a.csv": table})
    assert found.table.columns == ["path"] and cause in found.warnings
    with pytest.raises(Invalid, match=f'The table "a.csv" cannot be used. .*{cause}'):
        read({"a.csv": table}, image_table="a.csv")


def test_of_two_tables_on_the_same_images_one_can_be_named(read):
    tables = {"a.tsv": TABLE, "more/b.tsv": tsv(path=NAMES, size=[1, 2, 3])}
    assert "name the one to use in image_table" in read(tables).warnings
    assert read(tables, image_table="b.tsv").grid[:2] == [["path", "size"], [PATHS[0], "1"]]
    with pytest.raises(Invalid, match=r'names no file in the zip\. Use one of "a\.tsv"'):
        read(tables, image_table="c.tsv")


def test_the_limits_hold_for_the_table(read):
    with pytest.raises(TooLarge, match="MAX_ROWS"):
        read({"a.tsv": TABLE + "4.png\tmore\n" * 9}, image_table="a.tsv", limits={"max_rows": 9})


def test_without_the_option_a_zip_is_read_as_ever(read, upload):
    found = read({"a.tsv": TABLE}, image_table=None)
    assert found.table.columns == ["path"] and "set image_table to auto" in found.warnings
    assert upload(TABLE, image_table="auto").table.rows == 3
    with pytest.raises(Invalid, match="image_table does not apply"):
        upload(TABLE, image_table="a.tsv")


def roles(layout):
    return {column.name: (column.role, column.shown) for column in layout.columns}


def test_captions_are_used_and_shown_but_file_names_and_labels_are_not(read, upload):
    labels = ["spam", "ham", "ham"]
    used, hidden = ("feature", True), ("ignored", False)
    found = read({"a.tsv": tsv(file=PATHS, caption=CAPTIONS, kind=labels)})
    assert roles(found.layout()) == {
        "path": hidden,
        "file": hidden,
        "caption": used,
        "kind": hidden,
    }
    assert found.layout(ignore_columns=["caption"]).features == []

    images = [{"bytes": data, "path": path} for path, data in IMAGES.items()]
    parquet = upload(hugging_face({}, image=images, caption=CAPTIONS))
    assert roles(parquet.layout()) == {"image": hidden, "caption": used}
    parquet.table.picture_columns = []  # A pool that was stored earlier has none.
    assert roles(parquet.layout()) == {"image": hidden, "caption": hidden}


def test_more_rows_bring_their_table_along_without_being_asked(read):
    pool = read({"a.tsv": TABLE})
    more = {"b.tsv": tsv(caption=SENTENCES[3:6], file=NAMES)}
    grown = pool.grown(read(more, like=pool.table, image_table=None))
    assert grown.values().texts == SENTENCES[:6]

    new = read(more, like=pool.table, joins=False, image_table=None)
    assert values_for_prediction(new.blocks, new.table, pool.layout()).texts == SENTENCES[3:6]
    bare = read({}, like=pool.table, joins=False, image_table=None)
    with pytest.raises(Invalid, match='lacks "caption"'):
        values_for_prediction(bare.blocks, bare.table, pool.layout())
