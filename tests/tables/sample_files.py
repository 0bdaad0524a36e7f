"""Builds files in the shapes that other programs save."""

import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

SENTENCES = [f"This is sentence number {n}" for n in range(40)]


def tsv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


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


def hugging_face(features, **columns):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return saved(lambda file: pq.write_table(pa.table(columns, metadata=metadata), file))


def annotation(*choices, question="mood", **more):
    result = {"from_name": question, "to_name": "text", "type": "choices"}
    return {"id": 1, "result": [result | {"value": {"choices": list(choices)}}], **more}


def label_studio(annotations, **data):
    """A task for each list of annotations."""
    tasks = [
        {"id": n, "annotations": each, "predictions": [], "data": {"text": SENTENCES[n], **data}}
        | {"created_at": f"2024-03-01T10:00:{n:02}Z", "total_annotations": len(each)}
        for n, each in enumerate(annotations)
    ]
    return json.dumps(tasks)


def ris(count):
    entry = "TY  - JOUR\r\nAU  - Roe, A.\r\nTI  - {0}\r\nAB  - More on {0}.\r\nER  - \r\n\r\n"
    return "".join(map(entry.format, SENTENCES[:count]))
