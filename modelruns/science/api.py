"""Replies from a chat model behind an OpenAI-compatible server.

The server's address and key come from the worker's environment alone. An error's own text may hold either of them, so
none is passed on or logged.
"""

import json
import os
from collections.abc import Iterator
from typing import Any

import openai

from iwproject.errors import Refusal
from modelruns.science.replies import MAX_CHOICES, SAMPLING, Finish, Reply

# The client waits longer before each new attempt, and as long as a Retry-After header asks, up to two minutes.
RETRIES = 6
TIMEOUT_SECONDS = 120
# `transformers serve` samples only if this option of its own says so, whatever the temperature.
SERVE_SAMPLING = {"generation_config": json.dumps({"do_sample": True, "top_k": 0})}


class Server:
    """Servers differ in the options that they take. It finds those by trying, and remembers them."""

    def __init__(self, model: str) -> None:
        url = os.environ.get("IWLAB_API_URL", "").strip()
        if not url.startswith(("http://", "https://")):
            raise Refusal(
                "No server is set for API models. The administrator sets IWLAB_API_URL where the worker runs."
            )
        self.model = model
        # Without a key of its own the client would send OPENAI_API_KEY, which may be meant for another server.
        key = os.environ.get("IWLAB_API_KEY", "").strip() or "none"
        self.client = openai.OpenAI(base_url=url, api_key=key, max_retries=RETRIES, timeout=TIMEOUT_SECONDS)
        self.takes_choices = True
        self.takes_serve_sampling = True
        self.limit_option = "max_tokens"
        # After an error that no change of options mended, those changes must not be kept.
        self.has_failed = False

    def replies(self, messages: list[dict[str, str]], count: int, most_tokens: int) -> Iterator[list[Reply]]:
        """The replies of one request after another, until there are `count`. A server may ignore `n`."""
        while count > 0:
            received = self._request(messages, min(count, MAX_CHOICES), most_tokens)[:count]
            count -= len(received)
            yield received

    def _request(self, messages: list[dict[str, str]], count: int, most_tokens: int) -> list[Reply]:
        options: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            self.limit_option: most_tokens,
            **SAMPLING,
        }
        if self.takes_choices and count > 1:
            options["n"] = count
        if self.takes_serve_sampling:
            options["extra_body"] = SERVE_SAMPLING
        try:
            completion = self.client.chat.completions.create(**options)
            replies = [_reply(choice) for choice in completion.choices]
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if error.code == "content_filter":
                return [Reply("", Finish.DECLINED)] * count
            if not self._adapt(error, options):
                self.has_failed = True
                raise self._refusal(error) from None
            return self._request(messages, count, most_tokens)
        except openai.APIError as error:
            raise self._refusal(error) from None
        except (AttributeError, TypeError, ValueError):
            replies = []
        if not replies:
            raise Refusal("The server's answer is no chat completion. The administrator should check IWLAB_API_URL.")
        return replies

    def _adapt(self, error: openai.APIStatusError, options: dict[str, Any]) -> bool:
        """Change an option that the server may have rejected. Return whether there was one left to change."""
        if "max_tokens" in options and "max_completion_tokens" in error.message:
            self.limit_option = "max_completion_tokens"
            return True
        if self.takes_serve_sampling and error.param != "n":
            self.takes_serve_sampling = False
            return True
        if "n" in options:
            self.takes_choices = False
            return True
        return False

    def _refusal(self, error: openai.APIError) -> Refusal:
        if not isinstance(error, openai.APIStatusError):
            return Refusal("The server for {model} does not answer. Retry goes on where it stopped.", model=self.model)
        status = error.status_code
        if status in (401, 403):
            return Refusal("The server refused the key. The administrator should check IWLAB_API_KEY.")
        if status == 404:
            return Refusal("The server has no model {model}, or IWLAB_API_URL is wrong.", model=self.model)
        if status == 429:
            return Refusal("The server's rate limit or your quota is reached. Retry later goes on where it stopped.")
        if error.param in SAMPLING:
            return Refusal("The server does not let {model} be sampled at temperature 1.", model=self.model)
        return Refusal(
            "The server answered a request for {model} with the error {status}. Retry goes on where it stopped.",
            model=self.model,
            status=status,
        )


def _reply(choice: Any) -> Reply:
    message = choice.message
    text = str(message.content or message.refusal or "")
    # A database takes neither a null character nor half of a surrogate pair.
    text = text.replace("\0", "").encode(errors="replace").decode()
    if message.refusal or choice.finish_reason == "content_filter":
        return Reply(text, Finish.DECLINED)
    return Reply(text, Finish.LENGTH if choice.finish_reason == "length" else Finish.STOP)
