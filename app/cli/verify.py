"""The `fewlabel verify` command."""

from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli.common import read_settings
from app.definition.options import FileOptions, validated


def verify(
    evidence: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="evidence.zip")],
    export: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="The labeled rows.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The export's, if it is misread.")] = None,
) -> None:
    """Check a certificate from its evidence, and that an export holds the certified labels."""
    from app.services.pools.uploaded_file import Upload
    from app.services.results.verification import check_evidence, check_export

    limits = read_settings().limits
    found, digest = check_evidence(evidence, limits)
    if export is not None:
        options = validated(FileOptions, {"encoding": encoding})
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            check_export(found, Upload(export, export.name, None, Path(scratch)), options, limits)
    terms, certificate = found.terms, found.terms.certificate
    bound = ceil(round(1e4 * certificate.error_bound, 8)) / 1e4
    loss = "differ from what the annotators would say"
    if certificate.annotators == "fallible":
        loss = "would be rejected by two of three answers"
    lines = [
        f"Verified: audit {certificate.audit} of {terms.pool!r}.",
        f"With {100 * certificate.confidence:g}% confidence, at most {bound:.2%} of the labels "
        f"{loss}: {certificate.wrong_at_most:,} of {certificate.rows:,} rows.",
        f"Draws: {certificate.audit_size:,}. Wrong among them: {certificate.audit_errors:,}. "
        f"Rows taken on trust: {certificate.on_trust:,}.",
        "No export was compared."
        if export is None
        else f"{export.name} holds exactly the certified rows and labels.",
        "Anyone could write such a file, so see that the audit's report shows the same hashes:",
        f"  labeling {terms.labeling_hash}",
        f"  evidence {digest}",
    ]
    typer.echo("\n".join(lines))
