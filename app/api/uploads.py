"""Multipart uploads.

FastAPI would read a declared form before it checks the caller, and so take gigabytes from anyone.
These dependencies read it afterwards.
"""

import shutil
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from app.api.guards import BODY_LIMIT
from app.api.permissions import Admin, Service
from app.definition.options import LIST_OPTIONS, Model, validated
from app.errors import Invalid, on_disk
from app.services.pools.uploaded_file import Upload

FILES = ("file", "vectors", "probabilities")


@dataclass(frozen=True)
class Form:
    upload: Upload
    fields: dict[str, Any]

    def options(self, model: type[Model]) -> Model:
        return validated(model, self.fields)


async def _form(request: Request, context: Service, _admin: Admin) -> AsyncIterator[Form]:
    request.scope[BODY_LIMIT] = "max_upload_bytes"
    most = context.settings.max_labels + 3 * context.settings.max_columns + 100
    with on_disk():
        scratch = Path(mkdtemp(dir=context.scratch))
    try:
        with on_disk():
            async with request.form(max_files=len(FILES), max_fields=most) as data:
                form = await run_in_threadpool(_kept, data, scratch)
        yield form
    finally:
        await run_in_threadpool(shutil.rmtree, scratch, ignore_errors=True)


Uploaded = Annotated[Form, Depends(_form)]


def _kept(data: FormData, scratch: Path) -> Form:
    fields: dict[str, Any] = {}
    for name, value in data.multi_items():
        # Among confidence columns, a blank holds the place of a model that has none.
        is_blank = value == "" and name != "confidence_column"
        if is_blank or (isinstance(value, UploadFile) and not (value.filename or value.size)):
            continue  # A browser sends the fields that were left blank, too.
        if isinstance(value, UploadFile) != (name in FILES):
            cure = f"-F {name}=@PATH" if name in FILES else f"-F {name}=VALUE"
            raise Invalid(
                f"Only `file`, `vectors` and `probabilities` are files. With curl, write {cure}."
            )
        if name in LIST_OPTIONS:
            fields.setdefault(name, []).append(value)
        elif fields.setdefault(name, value) is not value:
            raise Invalid(f"{name} is given twice. Give it once.")
    if "file" not in fields:
        raise Invalid("The file is missing. Send it as the field `file` of a multipart form.")
    files: dict[str, UploadFile] = {name: fields.pop(name) for name in FILES if name in fields}
    for name, file in files.items():
        with (scratch / name).open("wb") as copy:
            shutil.copyfileobj(file.file, copy, 2**20)
    filename = PurePosixPath((files["file"].filename or "").replace("\\", "/")).name
    filename = "".join(filter(str.isprintable, filename)).strip() or "upload"
    vectors, probabilities = (scratch / name if name in files else None for name in FILES[1:])
    return Form(Upload(scratch / "file", filename, vectors, scratch, probabilities), fields)


def documented(model: type[Model], files: tuple[str, ...] = FILES) -> dict[str, Any]:
    """The form's description for OpenAPI."""
    schema = model.model_json_schema()
    schema["properties"] |= {name: {"type": "string", "format": "binary"} for name in files}
    content = {"multipart/form-data": {"schema": schema | {"required": ["file"]}}}
    return {"requestBody": {"required": True, "content": content}}
