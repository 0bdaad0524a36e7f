import pytest
from typer.testing import CliRunner

from app.cli import commands
from app.errors import Invalid, NotFound
from tests.support.client import Client, ok, refused


@pytest.fixture
def users(service, database_url):
    """Runs `fewlabel users` beside the running service."""

    def run(*arguments, typed=None):
        arguments = ["users", *arguments, "--data-dir", str(service.settings.data_dir)]
        environment = {"FEWLABEL_DATABASE_URL": database_url}
        result = CliRunner().invoke(commands, arguments, typed, environment, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_a_locked_out_admin_resets_the_password(service, users):
    browser = service.anonymous
    token = users("add", "Root", "--role", "admin", "--password", "forgotten one").split()[-1]
    ok(browser.post("/login", name="Root", password="forgotten one"))

    users("reset-password", "root", typed="remembered one\nremembered one\n")

    refused(browser.get("/me"), 401)
    refused(browser.post("/login", name="Root", password="forgotten one"), 401)
    ok(browser.post("/login", name="Root", password="remembered one"))
    assert ok(Client(service, token).get("/me"))["role"] == "admin"


def test_disabling_takes_effect_on_the_running_server(admin, users):
    person = admin.annotator("Ann")

    users("disable", "Ann")

    refused(person.get("/me"), 401)
    assert users("list").split()[1:] == ["annotator", "disabled", "Ann"]
    users("enable", "Ann")
    ok(person.get("/me"))
    with pytest.raises(NotFound, match="Bob"):
        users("disable", "Bob")


@pytest.mark.parametrize("command", [["users", "list"], ["backup", "copy.db"]])
def test_a_wrong_folder_is_an_error_and_not_an_empty_database(tmp_path, command):
    with pytest.raises(Invalid, match="no database"):
        CliRunner().invoke(
            commands, [*command, "--data-dir", str(tmp_path)], catch_exceptions=False
        )
    assert list(tmp_path.iterdir()) == []
