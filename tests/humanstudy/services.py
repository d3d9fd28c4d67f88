"""Stand-ins for Prolific and SONA on loopback, written from their documentation."""

import json
import re
import threading
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Service:
    """`faults` maps a part of a path to what its next requests meet: a status, or one of these.

    "hang" does the work and never replies, "crash" does the work and replies 502, and "garble" replies with HTML.
    """

    def __init__(self):
        self.faults, self.requests, self.closing = {}, [], threading.Event()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                service.serve(self)

            def do_POST(self):
                service.serve(self)

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def serve(self, http):
        address, sent = urlsplit(http.path), http.rfile.read(int(http.headers.get("Content-Length", 0)))
        self.requests.append(f"{http.command} {address.path}")
        fault = next((queue.pop(0) for part, queue in self.faults.items() if part in address.path and queue), None)
        if isinstance(fault, int):
            status, body = fault, '{"error": "not now"}'
        elif fault == "garble":
            status, body = 200, "<html><br>Maintenance"
        else:
            status, body = self.reply(http, address.path, dict(parse_qsl(address.query)), json.loads(sent or "{}"))
        if fault == "hang":
            self.closing.wait()
            return
        http.send_response(502 if fault == "crash" else status)
        http.end_headers()
        http.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


class Prolific(Service):
    """`received` is what each participant has really been paid, in cents."""

    TOKEN, STUDY = "t0ken", "st1"

    def __init__(self):
        super().__init__()
        self.reward, self.submissions, self.bonuses, self.received = 500, {}, {}, Counter()
        self.currency, self.links = "GBP", {self.STUDY: ""}
        self.rewards = {}

    def approve(self, submission):
        self.submissions[submission]["status"], self.rewards[submission] = "APPROVED", self.reward
        self.received[self.submissions[submission]["participant_id"]] += self.reward

    def add(self, participant, status, submission="", study=STUDY):
        key = submission or f"s{participant}"
        self.submissions[key] = {"id": key, "participant_id": participant, "status": status, "study": study}

    def reply(self, http, path, query, sent):
        if http.headers["Authorization"] != f"Token {self.TOKEN}":
            return 401, {"error": f"bad {http.headers['Authorization']}"}
        route = f"{http.command} {path.removeprefix('/api/v1')}"
        rows = [row for row in self.submissions.values() if row["study"] == query.get("study", sent.get("study_id"))]
        if (match := re.fullmatch(r"GET /studies/(\w+)/", route)) and match[1] in self.links:
            terms = {"reward": self.reward, "currency_code": self.currency, "external_study_url": self.links[match[1]]}
            return 200, terms
        if route == "GET /submissions/" and query["study"] in self.links:
            size, page = int(query["page_size"]), int(query["page"])
            if page > 1 and (page - 1) * size >= len(rows):
                return 404, {"error": "Invalid page."}
            following = f"{self.url}{path}?page={page + 1}" if page * size < len(rows) else None
            return 200, {"results": rows[(page - 1) * size : page * size], "_links": {"next": {"href": following}}}
        if match := re.fullmatch(r"POST /submissions/(\w+)/transition/", route):
            submission = self.submissions[match[1]]
            if (sent["action"], submission["status"]) != ("APPROVE", "AWAITING REVIEW"):
                return 400, {"error": "Not awaiting review."}
            self.approve(match[1])
            return 200, submission
        if route == "POST /submissions/bonus-payments/":
            lines = [line.split(",") for line in sent["csv_bonuses"].splitlines()]
            if {who for who, _ in lines} - {row["participant_id"] for row in rows}:
                return 400, {"error": "Not in this study."}
            cents = self.bonuses[key := f"b{len(self.bonuses)}"] = {
                who: int(Decimal(sum_) * 100) for who, sum_ in lines
            }
            # The documentation makes `amount` optional.
            return 201, {"id": key} | ({"amount": sum(cents.values())} if len(self.bonuses) % 2 else {})
        if match := re.fullmatch(r"POST /bulk-bonus-payments/(\w+)/pay/", route):
            self.received.update(self.bonuses[match[1]])
            return 202, "The request has been accepted."
        return 404, {"error": "Not found."}


class Sona(Service):
    """The documentation gives no namespace and no wording for errors; those here are its client-side messages."""

    TOKEN = "c4ed17"

    def __init__(self):
        super().__init__()
        self.signed_up, self.credited = {"1001", "1002"}, []

    def reply(self, http, path, query, sent):
        if (http.command, path) != ("GET", "/services/SonaAPI.svc/WebstudyCredit"):
            return 404, ""
        code, error = query["survey_code"], ""
        if (query["experiment_id"], query["credit_token"]) != ("7", self.TOKEN):
            error = f"Invalid experiment_id or credit_token. {query['credit_token']}"
        elif code not in self.signed_up:
            error = "Invalid survey_code."
        elif code in self.credited:
            error = "You have already received credit for this study."
        else:
            self.credited.append(code)
        granted = '<a:Errors i:nil="true"/><a:Result><a:credit_status>G</a:credit_status></a:Result>'
        refused = f'<a:Errors xmlns:b="urn:b"><b:string>{error}</b:string></a:Errors><a:Result i:nil="true"/>'
        return 200, (
            '<WebstudyCreditResponse xmlns="urn:sona"><WebstudyCreditResult xmlns:a="urn:a" xmlns:i="urn:i">'
            f"{refused if error else granted}</WebstudyCreditResult></WebstudyCreditResponse>"
        )
