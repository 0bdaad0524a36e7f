"""The `fewlabel verify` command."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import read_settings
from app.definition.options import FileOptions, validated
from app.rounding import percent_down, percent_up

if TYPE_CHECKING:
    from app.services.results.evidence_zip import EvidenceTerms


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
    bound = percent_up(certificate.error_bound)
    loss = "differ from what the annotators would say"
    if certificate.annotators == "fallible":
        loss = "would be rejected by two of three answers"
    lines = [
        f"Verified: audit {certificate.audit} of {terms.pool!r}.",
        f"With {100 * certificate.confidence:g}% confidence, at most {bound}% of the labels "
        f"{loss}: {certificate.wrong_at_most:,} of {certificate.rows:,} rows.",
        *_further_claims(terms),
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


def _further_claims(terms: "EvidenceTerms") -> list[str]:
    certificate, lines = terms.certificate, []
    if certificate.tier is not None:
        lines.append("That is about the rows whose label_certified is true, and no others.")
    if certificate.find is not None:
        label = terms.labels[certificate.find]
        lines.append(f"At most {certificate.missed_at_most:,} rows wrongly lack {label!r}.")
        if (precision := certificate.precision_bound) is not None:
            lines.append(
                f"Its recall is at least {percent_down(certificate.recall_bound or 0)}%, and its "
                f"precision at least {percent_down(precision)}%."
            )
    if terms.shares is not None:
        lines.append("The intervals of the labels' shares in terms.json follow from the draws too.")
    return lines
