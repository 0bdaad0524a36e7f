"""Knows the formats that cannot be read, so that a file in one of them is refused by name."""

import re

from app.errors import Invalid

_READ = (
    "CSV, TSV, JSON, JSON Lines, one text a line, XLSX, XLS, ODS, Parquet, RIS, .npy, "
    "or a zip of images"
)
_BY_FIRST_BYTES = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": "a single image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar[\0 ]": (
        "an archive other than zip or plain gzip"
    ),
    rb"SQLite format 3\0": "a database",
    rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff..\0\0": "an Arrow file",
    rb"Obj\x01": "an Avro file",
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"(?:RDX\d\n)?X\n\0\0\0": "an R data file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\{\\rtf": "a rich text document",
}
# Each of these spreads a record over several lines, or packs its fields into one. Reading such a
# file as one row a line would succeed, and be wrong.
_BY_TEXT = {
    r"(?i:\A\s*(?:<!doctype html|<html\b|<(?:meta|style|head|body)\b[\s\S]*<table\b"
    r"|(?:<div\b[^>]*>\s*)*(?:<style\b[^<]*</style>\s*)?<table\b))": "an HTML document",
    r"\A\s*(?:<\?xml|<[\w:.-]+(?: [^<>]*)?>\n\s*<[\w:.-]+[^<>]*>\s*<\w)": "an XML document",
    r"\A(?:[^@\n]*\n){0,12}@\w+ ?\{[^\s,]*,\s*\w+\s*=": "a BibTeX bibliography",
    r"\A\s*PMID- ?\d+\n[A-Z]{2,4} *- ": "in PubMed's MEDLINE format",
    r"\A\s*%0 .+\n%\S ": "in EndNote's tagged format",
    r"\AFN .+\nVR \d|\APT [A-Z]\nAU ": "in Web of Science's tagged format",
    r"(?i:\A(?:\s*%.*\n)*\s*@relation\s[\s\S]*^@attribute\s)": "an ARFF file",
    r"\A(?:\s*(?:--|/\*|SET |PRAGMA |BEGIN).*\n)+\s*(?:CREATE|DROP) TABLE "
    r"|\A\s*CREATE TABLE .*\([\s\S]*^INSERT INTO ": "an SQL dump",
    r"\A(?:#.*\n|---\n)*(?:\w+:\n)? *- [\w ]+:.*\n +[\w ]+:\s": "a YAML document",
    r"\A(?:#.*\n|\n)*\[\[[\w.]+\]\]\n\w+ ?=": "a TOML document",
    r"\AFrom \S+ .*\d{4}\n[\w-]+: ": "an mbox mailbox",
    r"\A\s*BEGIN:V(?:CARD|CALENDAR)\n": "a vCard or iCalendar file",
    r"\AWEBVTT\b|\A\s*\d+\n[\d:,.]+ --> ": "a file of subtitles",
    r"\A-DOCSTART-|\A(?:# .*\n)+1\t(?:[^\t\n]*\t){8}.*\n2\t": "in the CoNLL format",
    r"\A>\S.*\n[A-Z*-]{30,}\n": "a FASTA file",
    r"\A(?:[-+]?[\d.]+(?: \d+:[-+.\deE]+){2,} *\n){2}": "in the LIBSVM format",
    r"\A(?:__label__\S+ .*\n){2}": "in fastText's format",
    r"\A\s*(?:(?:export )?(?:var|let|const) [\w$]+|module\.exports) ?= ?\[\s*\{": (
        "a JavaScript program"
    ),
}


def refuse_by_first_bytes(head: bytes) -> None:
    for magic, what in _BY_FIRST_BYTES.items():
        if re.match(magic, head, re.DOTALL):
            raise Invalid(f"The file is {what}, which cannot be read. Send {_READ}.")


def refuse_by_text(start: str) -> None:
    """`start` is the beginning of the file, with plain line ends."""
    for pattern, what in _BY_TEXT.items():
        if re.match(pattern, start, re.MULTILINE):
            raise Invalid(
                f"The file is {what}, which cannot be read. Send {_READ}. "
                "If each line really is a row, set header_row: 0 if there is no header."
            )
