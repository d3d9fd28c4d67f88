"""What a request asks of the database does not grow with the people who are stored."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests import stock
from tests.humanstudy.people import agree


def counts(client, study):
    """Queries by page, and the steps of SQLite's virtual machine that an answer takes."""
    found = {}

    def count(name, request):
        with CaptureQueriesContext(connection) as queries:
            result = request()
        found[name] = len(queries)
        assert getattr(result, "status_code", 200) in (200, 302), name
        return result

    person = count("consent", lambda: agree(client, study.entry_path))
    count("instructions", lambda: client.post(person.path, {"page": "instructions"}))
    for step in range(1, person.steps + 1):
        steps = []
        connection.connection.set_progress_handler(lambda steps=steps: steps.append(1), 1)
        body = {"step": step, "answer": "的"}
        count(step, lambda body=body: client.post(f"{person.path}answer/", body, "application/json"))
        connection.connection.set_progress_handler(None, 1)
        if step == 2:
            found["steps"] = len(steps)

    pages = ["/admin/", reverse("admin:humanstudy_study_changelist"), study.get_absolute_url()]
    pages += [reverse(f"admin:humanstudy_{name}", args=[study.pk]) for name in ("people", "payments", "team")]
    pages += [reverse(f"admin:humanstudy_{name}", args=[study.pk, 1]) for name in ("person", "account")]
    pages += [reverse("analysis:study", args=[study.pk]), reverse("analysis:item", args=[study.pk, 1])]
    for page in pages:
        client.get(page)
        count(page, lambda page=page: client.get(page))
    return found


def test_queries_are_the_same_with_100_and_with_10000_participants(admin_client):
    study = stock.open_study("study", items=10, size=10_100)
    stock.add_finishers(study, 100)
    few = counts(admin_client, study)
    stock.add_finishers(study, 10_000)
    many = counts(admin_client, study)
    assert 0 < many.pop("steps") < 1.1 * few.pop("steps")
    assert many == few
