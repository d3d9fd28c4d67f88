from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.contrib.auth.models import Group
from django.db import OperationalError, connection, transaction

from iwproject.errors import Refusal
from iwproject.storage import group_commit
from tests.servers import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def one_batch(*errors):
    """While a first write holds the queue, one more waits for each of `errors`, which it raises after writing.

    Gives what each was told, what it could read on being told, and the connections on which they wrote.
    """
    holding, go_on, writers = Event(), Event(), set()

    @group_commit.atomic
    def hold():
        holding.set()
        go_on.wait()

    @group_commit.atomic
    def write(name, error):
        Group.objects.create(name=name)
        writers.add(id(transaction.get_connection()))
        if error:
            raise error
        return "stored"

    def request(name, error):
        try:
            told = write(name, error) if name else hold()
        except Exception as raised:
            told = raised
        is_there = Group.objects.filter(name=name).exists()
        connection.close()
        return told, is_there

    with ThreadPoolExecutor(1 + len(errors)) as threads:
        threads.submit(request, "", None)
        holding.wait()
        replies = [threads.submit(request, f"write {number}", error) for number, error in enumerate(errors)]
        eventually(lambda: len(group_commit._queue.waiting) == len(errors))
        go_on.set()
    return [reply.result() for reply in replies], writers


def test_waiting_writes_share_a_commit_and_a_refused_one_is_undone_alone():
    refusal = Refusal("No.")
    replies, writers = one_batch(None, refusal, None)
    assert replies == [("stored", True), (refusal, False), ("stored", True)]
    assert len(writers) == 1


def test_when_the_database_fails_nobody_is_told_that_a_write_is_stored():
    full = OperationalError("database or disk is full")
    assert one_batch(None, full, None)[0] == [(full, False)] * 3
    assert one_batch(None)[0] == [("stored", True)]
