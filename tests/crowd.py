"""Participants who go through the real pages over HTTP as a browser would, and remember what they were told."""

import io
import json
import random
import re
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from threading import Event
from urllib.parse import urlencode, urlsplit

import httpx

PASSWORD = "only for loopback"
CHARACTERS = "的一是在不了有和人这"
PATIENCE_SECONDS = 120


class Visitor:
    """One browser. Like the trial page, it sends a request again until the server takes it."""

    def __init__(self, connection, seed=0, pause=lambda: None):
        self.connection, self.random, self.pause = connection, random.Random(seed), pause
        self.latencies = {"answer": [], "page": []}
        self.troubles = Counter()
        self.gone = Event()

    def send(self, path, body=None, kind="application/x-www-form-urlencoded"):
        """The final reply's path and text. Redirects are followed by path alone, so they stay on this server."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                self.connection.request(
                    "GET" if body is None else "POST", path, body and body.encode(), {"Content-Type": kind}
                )
                reply = self.connection.getresponse()
                text = reply.read().decode()
            except (OSError, HTTPException) as error:
                self.connection.close()
                self.troubles[type(error).__name__] += 1
            else:
                if reply.status == 200:
                    return path, text
                if reply.status in (302, 303, 307):
                    return self.send(urlsplit(reply.headers["Location"]).path)
                assert reply.status in (502, 503), f"{reply.status} {text[:300]}"
                self.troubles[reply.status] += 1
            assert time.monotonic() < deadline, self.troubles
            assert not self.gone.wait(0.2), "left"

    def timed(self, kind, *request):
        started = time.perf_counter()
        reply = self.send(*request)
        self.latencies[kind].append(time.perf_counter() - started)
        return reply

    def make_up_answer(self):
        return "".join(self.random.choices(CHARACTERS, k=self.random.randint(1, 6)))


class Person(Visitor):
    """A participant in a Chinese study."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.acknowledged, self.step, self.code, self.token = {}, None, None, None

    def join(self, entry):
        _, page = self.timed("page", entry)
        form = re.findall(r'name="(consent|nonce|agree)" value="([^"]*)"', page)
        self.path, _ = self.timed("page", entry, urlencode(form))
        self.token = self.path.split("/")[2]
        self.read(self.timed("page", self.path, "page=instructions")[1])
        return self

    def read(self, page):
        step, code = re.search(r'name="step" value="(\d+)"', page), re.search(r'data-testid="code">(\w+)', page)
        self.step, self.code = step and int(step[1]), code and code[1]

    def reload(self):
        self.read(self.timed("page", self.path)[1])

    def answer(self):
        answer = self.make_up_answer()
        body = json.dumps({"step": self.step, "answer": answer, "first_key_ms": 4000, "submit_ms": 8000})
        trial = json.loads(self.timed("answer", f"{self.path}answer/", body, "application/json")[1])["trial"]
        assert trial is None or trial["step"] == self.step + 1, f"sent from trial {self.step} to {trial['step']}"
        self.acknowledged[self.step] = answer
        if trial:
            self.step = trial["step"]
        else:
            self.reload()

    def take_part(self, entry):
        if not self.token:
            self.join(entry)
        while self.step:
            self.pause()
            self.answer()
        self.connection.close()


def connect(port):
    return HTTPConnection("127.0.0.1", port, timeout=60)


class Crowd:
    """In a `with` block, each person takes part in a thread. At its end all have finished, or the failure is raised."""

    def __init__(self, people, entry):
        self.people, self.entry = people, entry

    def __enter__(self):
        self.threads = ThreadPoolExecutor(len(self.people))
        self.outcomes = [self.threads.submit(person.take_part, self.entry) for person in self.people]
        return self

    def __exit__(self, failure, *details):
        if failure:
            for person in self.people:
                person.gone.set()
        self.threads.shutdown()
        if not failure:
            for outcome in self.outcomes:
                outcome.result()

    def answered(self):
        for outcome in self.outcomes:
            if outcome.done():
                outcome.result()
        return sum(len(person.acknowledged) for person in self.people)


def told(people):
    """What the server has acknowledged: answers by token and step, and completion codes by token."""
    answers = {(person.token, step): text for person in people for step, text in dict(person.acknowledged).items()}
    return answers, {person.token: person.code for person in people if person.code}


def stored(lab, people):
    """The same, from the database."""
    tokens = {person.token for person in people}
    answers = lab.rows(
        "SELECT token, step, answer FROM humanstudy_trial JOIN humanstudy_participant p ON p.id = participant_id "
        "WHERE answer <> '' AND origin = 'real'"
    )
    codes = lab.rows(
        "SELECT token, code FROM humanstudy_participant p JOIN humanstudy_earning ON p.id = participant_id "
        "WHERE progress = 'finished' AND kind = 'fee'"
    )
    answers = {(token, step): answer for token, step, answer in answers if token in tokens}
    return answers, {token: code for token, code in codes if token in tokens}


def open_study(lab, name="study", **settings):
    """The entry path of a new Chinese study on 50 made-up items."""
    return lab.python(f"from tests.stock import open_study; print(open_study({name!r}, **{settings!r}).entry_path)")


class Researcher(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, trust_env=False, timeout=120, headers={"Origin": url}, **options)

    def submit(self, path, files=None, **form):
        return self.post(path, data=form | {"csrfmiddlewaretoken": self.cookies["csrftoken"]}, files=files)

    def sign_in(self, username="researcher", password=PASSWORD):
        self.get("/admin/login/")
        return self.submit("/admin/login/", username=username, password=password, next="/admin/")

    def export(self, study_id):
        """The archive that the study's Export button leads to."""
        job = self.submit(f"/admin/results/study/{study_id}/export/").headers["Location"]
        while not (page := self.get(job)).is_redirect:
            assert "data-refresh" in page.text, page.text
            time.sleep(1)
        return zipfile.ZipFile(io.BytesIO(self.get(page.headers["Location"] + "?file").content))
