"""Download a certificate's evidence, and run `fewlabel verify` on it."""

from typer.testing import CliRunner

from app.cli import commands
from tests.support.client import ok


def evidence_of(admin, pool):
    number = admin.pool(pool)["certificate"]["audit"]
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][number - 1]
    ok(response := admin.get(f"/audits/{audit['id']}/evidence.zip"))
    return response.content


def verify(folder, evidence, export=None, name="export.csv"):
    """What the command prints. It raises what the command would end with."""
    files = {folder / "evidence.zip": evidence} | ({folder / name: export} if export else {})
    for path, content in files.items():
        path.write_bytes(content)
    result = CliRunner().invoke(commands, ["verify", *map(str, files)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def verified(admin, pool, folder):
    return verify(folder, evidence_of(admin, pool), admin.get(f"/pools/{pool}/export.csv").content)
