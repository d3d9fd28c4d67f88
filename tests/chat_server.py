"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-a-key-that-must-not-show"
HANG = "hang"
KNOWN = {"model", "messages", "n", "temperature", "top_p", "max_tokens", "max_completion_tokens"}


class ChatServer(ThreadingHTTPServer):
    """`faults` are by the number of the request, from 1: an HTTP status, or HANG. `given` counts the replies sent.

    It rejects the options in `rejected` and those that OpenAI's reference does not have, as that service does.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.faults, self.rejected, self.given = [], {}, set(), 0
        self.ignores_n = False
        self.write = lambda content, number: {"content": f"cow number {number}"}
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body)
        fault = server.faults.get(len(server.requests))
        unknown = sorted(body.keys() - (KNOWN - server.rejected))
        if fault == HANG:
            server.closing.wait(5)
        elif fault or self.headers["Authorization"] != f"Bearer {KEY}":
            self._send(fault or 401, {"error": {"message": f"No luck with {KEY} at {server.url}."}})
        elif unknown:
            advice = " Use 'max_completion_tokens' instead." if unknown[0] == "max_tokens" else ""
            self._send(400, {"error": {"message": f"Unsupported parameter.{advice}", "param": unknown[0]}})
        else:
            choices = []
            for index in range(1 if server.ignores_n else body.get("n", 1)):
                server.given += 1
                message = {"role": "assistant"} | server.write(body["messages"][0]["content"], server.given)
                choices.append({"index": index, "finish_reason": "stop", "message": message})
            self._send(200, {"choices": choices})

    def _send(self, status, content):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass
