"""A new claim needs nothing but its class and its line in the registry."""

import pytest
from scipy.stats import hypergeom

from app.learners.claims import CLAIMS
from app.learners.claims.claim import Claim
from app.learners.history import History
from tests.learners.project import Project
from tests.support.registries import register


class Misses(Claim):
    """Few rows of class 1 hide among the rows with another label."""

    def population(self, labels, confidence):
        return labels != 1

    def loses(self, task, label, answer):
        return task.agree(answer, 1)


@pytest.fixture
def project(monkeypatch):
    """The even rows have the label 0, and 20 of those 200 are misses. Odd rows are wrong too."""
    register(monkeypatch, "app.learners.claims", CLAIMS, "misses", Misses)
    return Project(wrong=[*range(0, 40, 2), *range(1, 200, 2)], target_error=0.9)


def order(project, size):
    project.log += project.loop.run(project.loop.order_audit(size, "misses"))
    return project.run(size if project.audit.running else 0)


def test_the_engine_draws_from_the_claim_s_population_and_bounds_its_loss(project):
    drawn = order(project, 80)

    assert len(drawn) == 80 and all(row % 2 == 0 for row in drawn)
    found = sum(row < 40 for row in drawn)
    most = max(n for n in range(201) if hypergeom.cdf(found, 200, n, 80) > 0.045)
    certificate = project.audit.certificate()
    assert (certificate.rows, certificate.audit_errors) == (200, found)
    assert certificate.wrong_at_most == most - found  # The answers put right those that were found.
    assert History(project.log).audits[0].certificate() == certificate


def test_an_audit_takes_no_more_rows_than_its_population_has(project):
    project.log += project.loop.run(project.loop.order_audit(300, "misses"))
    assert project.audit.start.size == 200


def test_another_claim_s_certificate_is_not_taken_for_one_of_the_pool_s_error(project):
    order(project, 80)
    assert project.audit.certificate().error_bound < 0.9
    assert project.certificate is None
