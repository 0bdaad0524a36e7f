"""Time the reading and export of large files, and the refusal of those past a limit.

    python -m benchmarks.limits [--only WORD]

Every file is synthetic (seed 0), and is read in a process of its own under a cap on memory and
processor time. Times are processor time, without the database.
"""

import argparse
import csv
import gzip
import io
import json
import multiprocessing
import resource
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from app.errors import Problem
from app.limits import Limits
from app.tables.export_formats import Finals, export_csv, export_jsonl
from app.tables.feature_values import feature_values
from app.tables.layout import ColumnChoices
from app.tables.layout_planning import plan_layout
from app.tables.reading import read_table
from app.tables.table import Block, Picture, ReadOptions

MEMORY_CAP = 2**30
SECONDS_CAP = 60
MIB = 2**20


def text_rows(count: int) -> Iterator[list[object]]:
    """Make rows that each have an id, 25 words and a category."""
    rng = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyzé,"))
    words = np.array(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(5_000)])
    yield ["id", "text", "channel"]
    for start in range(0, count, 10_000):
        for row, picked in enumerate(rng.choice(words, (10_000, 25)).tolist(), start):
            yield [row, " ".join(picked), ("mail", "chat", "phone")[row % 3]]


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def text_records() -> list[dict[object, object]]:
    names, *rows = text_rows(100_000)
    return [dict(zip(names, row, strict=True)) for row in rows]


def write_jsonl(path: Path) -> None:
    path.write_text("".join(json.dumps(record) + "\n" for record in text_records()))


def write_parquet(path: Path, shared_string: bool = False) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if shared_string:
        cells = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 900_000])
        pq.write_table(pa.table({"text": cells}), path)
    else:
        pq.write_table(pa.Table.from_pylist(text_records()), path)


def write_workbook(path: Path, rows: Iterable[list[object]]) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path)


def write_sheet_xml(path: Path, rows: Iterable[bytes]) -> None:
    """A workbook whose sheet holds the given XML, which a spreadsheet program would not write."""
    write_workbook(path, [["text"]])
    with zipfile.ZipFile(path) as plain:
        parts = {name: plain.read(name) for name in plain.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            before, mark, after = content.partition(b"</sheetData>")
            with archive.open(name, "w") as file:
                file.writelines([before, *(rows if mark else ()), mark, after])


def pixels(count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    shape = (count, 784)
    return rng.integers(256, size=shape, dtype=np.uint8) * (rng.random(shape, np.float32) < 0.2)


def write_pixel_csv(path: Path) -> None:
    rows = ([row, *levels] for row, levels in enumerate(pixels(10_000).tolist()))
    write_csv(path, [["id", *(f"pixel{at}" for at in range(784))], *rows])


def write_vectors(path: Path) -> None:
    np.save(path, np.random.default_rng(0).standard_normal((1_000_000, 64), np.float32))


def write_gzip(path: Path, start: bytes, piece: bytes, mebibytes: int) -> None:
    member = gzip.compress(piece * (MIB // len(piece)))
    path.write_bytes(gzip.compress(start) + member * mebibytes)


def write_zip(path: Path, pieces: Iterable[bytes]) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("image.png", "w") as file,
    ):
        file.writelines(pieces)


def write_huge_image(path: Path) -> None:
    from PIL import Image

    buffer = io.BytesIO()
    Image.new("1", (15_000, 15_000)).save(buffer, "PNG")
    write_zip(path, [buffer.getvalue()])


def write_npy_header(path: Path, shape: tuple[int, int]) -> None:
    with path.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)


def write_hollow(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(5 * 2**30)


Writer = Callable[[Path], object]

LARGE: dict[str, Writer] = {
    "100,000 texts.csv": lambda path: write_csv(path, text_rows(100_000)),
    "1,000,000 texts.csv": lambda path: write_csv(path, text_rows(1_000_000)),
    "100,000 texts.jsonl": write_jsonl,
    "100,000 texts.parquet": write_parquet,
    "100,000 texts.xlsx": lambda path: write_workbook(path, text_rows(100_000)),
    "10,000 x 785.csv": write_pixel_csv,
    "70,000 x 784.npy": lambda path: np.save(path, pixels(70_000)),
    "1,000,000 x 64.npy": write_vectors,
}

PAST_A_LIMIT: dict[str, Writer] = {
    "5 GiB.csv": write_hollow,
    "1 GiB of one letter.csv.gz": partial(write_gzip, start=b"", piece=b"a", mebibytes=1024),
    "25 million rows.csv.gz": partial(write_gzip, start=b"a,b\n", piece=b"1,2\n", mebibytes=100),
    "100 million blank lines.txt.gz": partial(write_gzip, start=b"a", piece=b"\n", mebibytes=100),
    "one line of 100 MiB.csv": lambda path: path.write_bytes(b"a" * 100 * MIB),
    "a million columns.csv": lambda path: path.write_bytes((b"a," * 10**6 + b"\n") * 2),
    "16 million columns.csv": lambda path: path.write_bytes(b"a," * 15 * 10**6 + b"," * 10**6),
    "a quote open for 100 MiB.csv.gz": partial(
        write_gzip, start=b'a,b\n1,"', piece=b"2," + b"x" * 61 + b"\n", mebibytes=100
    ),
    "a million brackets.json": lambda path: path.write_bytes(b"[" * 10**6),
    "one string of 100 MiB.json": lambda path: path.write_bytes(b'["' + b"a" * 100 * MIB),
    "one list of 15 million numbers.jsonl": lambda path: path.write_bytes(
        b'{"a":[' + b"1," * 15 * 10**6 + b"1]}"
    ),
    "512 MiB of zeros.zip": lambda path: write_zip(path, [bytes(MIB)] * 512),
    "an image of 225 million pixels.zip": write_huge_image,
    "200 MiB of empty cells.xlsx": lambda path: write_sheet_xml(
        path, [b"<row>", *[b"<c/>" * (MIB // 4)] * 200, b"</row>"]
    ),
    "one row of 7 million cells.xlsx": lambda path: write_sheet_xml(
        path, [b"<row>", *[b"<c/>" * (MIB // 4)] * 28, b"</row>"]
    ),
    "a far cell in every row.xlsx": lambda path: write_sheet_xml(
        path, (b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (n, n) for n in range(2, 100_000))
    ),
    "90 GB from one string.parquet": partial(write_parquet, shared_string=True),
    "a header of a billion rows.npy": partial(write_npy_header, shape=(10**9, 64)),
    "a header of 80 GB and no data.npy": partial(write_npy_header, shape=(10**6, 10**4)),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_memory() -> str:
    """Read the peak of memory from /proc, since getrusage would include the parent's peak."""
    kibibytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return f"{int(kibibytes) / 1024:.0f} MiB"


def measure_large(path: Path) -> list[str]:
    with tempfile.TemporaryFile() as spool:
        index: list[tuple[str, int, int]] = []

        def keep(block: Block | Picture) -> None:
            assert isinstance(block, Block)
            index.append((block.kind, block.count, spool.write(block.payload)))

        def blocks() -> Iterator[Block]:
            spool.seek(0)
            return (Block(kind, count, spool.read(size)) for kind, count, size in index)

        start = time.process_time()
        table = read_table(path, path.name, ReadOptions(), Limits(), keep)
        figures = [f"{time.process_time() - start:.2f} s", peak_memory()]
        layout = plan_layout(table, ColumnChoices(), ["yes", "no"])
        figures.append(f"{seconds(lambda: feature_values(blocks(), layout)):.2f} s")
        first, width = next(blocks()), len(table.columns)
        figures.append(f"{seconds(lambda: [first.row(0, width) for _ in range(1000)]):.2f} ms")
        if table.rows * width > 10**7:
            return [*figures, "", ""]
        zeros, confidence = np.zeros(table.rows, int), np.linspace(0, 1, table.rows)
        finals = Finals(["yes"], zeros, ["propagated"], zeros, confidence)
        for export in (partial(export_csv, verbatim=False), export_jsonl):
            pieces = export(table, blocks(), finals)
            figures.append(f"{seconds(partial(sum, map(len, pieces))):.2f} s")
        return figures


def measure_refusal(path: Path) -> list[str]:
    start = time.process_time()
    try:
        read_table(path, path.name, ReadOptions(), Limits(), lambda _: None)
    except Problem as problem:
        cause = str(problem).rpartition("raise ")[2].split(" on the server")[0].split(". ")[0]
        return [f"{time.process_time() - start:.2f} s", peak_memory(), cause]
    raise AssertionError(f"{path.name} was accepted")


def report(
    titles: list[str], cases: dict[str, Writer], measure: Callable[[Path], list[str]], only: str
) -> None:
    print("\n| File | Size |", " | ".join(titles), "|\n|" + " --- |" * (len(titles) + 2))
    context = multiprocessing.get_context("spawn")
    for name, write in cases.items():
        if only not in name:
            continue
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context, cap) as pool:
            path = Path(folder) / name
            write(path)
            figures = pool.submit(measure, path).result()
            size = f"{path.stat().st_size / MIB:,.1f} MiB"
        print("|", " | ".join([name, size, *figures]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the files with this in their name")
    only = parser.parse_args().only
    titles = ["Read", "Peak memory", "Feature values", "One row", "CSV export", "JSON Lines export"]
    report(titles, LARGE, measure_large, only)
    report(["Refused after", "Peak memory", "Cause"], PAST_A_LIMIT, measure_refusal, only)


if __name__ == "__main__":
    main()
