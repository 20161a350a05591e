"""A language model on any server with OpenAI's chat API, as the function that a `ChatAgent` takes."""

import copy
import os
import time
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from architect_builder.agents.chat import Messages, without_thoughts
from architect_builder.errors import InputError, check_int, check_name, check_number
from architect_builder.files import as_json

URL_VARIABLE = "OPENAI_BASE_URL"
EMPTY_TRIES = 4
EMPTY = f"the answer was empty {EMPTY_TRIES} times in a row"
_SHORTEST_SECRET = 8  # characters. A shorter key is a placeholder, such as "none", and may be a word of an answer.


class ModelError(RuntimeError):
    """A model gave no answer that could be played. It says nothing of how well the model plays."""


def checked_url(url: Any) -> str:
    """An address may be shown and stored, so it can hold no key. A refusal does not repeat it."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.strip().isprintable()
    except ValueError, AttributeError, TypeError:
        sound = False
    if not sound:
        raise InputError("a base URL begins with http:// or https://, as in http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("a base URL cannot hold a password or a query; give the key apart")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def key_in(variable: str | None, option: str, usual: str | None = None) -> str:
    """The key in the environment variable that `option` names; or else the `usual` one, or OPENAI_API_KEY's."""
    if variable is None:
        return os.environ.get("OPENAI_API_KEY", "") if usual is None else usual
    if variable not in os.environ:  # it is not repeated, since it may be the key itself
        raise InputError(f"{option} takes the name of an environment variable, and none of that name is set")
    return os.environ[variable]


def checked_answer(text: str, stopped: bool, written: int, allowed: int | None) -> str:
    """A model's answer as a move. One that `stopped` short is played only if it used up the tokens `allowed`.

    Returns "" for an empty answer, which is worth another try.
    """
    text = without_thoughts(text)
    if stopped and (allowed is None or written < allowed):
        raise ModelError("the answer broke off, because the context is full or the server limits its length")
    if stopped and not text:
        raise ModelError("the model used all of max_tokens before it answered")
    return text


class ChatModel:
    """Call it with messages, and it returns the answer or raises `ModelError`.

    Args:
        name: The model, as the server names it.
        base_url: The server, such as "http://127.0.0.1:8080/v1". There is no default.
        api_key: The server's key, if it needs one. It is taken out of whatever the server sends back.
        timeout: Seconds to wait for an answer.
        retries: Further tries after a rate limit, a time-out, a lost connection or a server's error.
        request: More fields of each request, such as `temperature` and `max_tokens`.

    Attributes:
        usage: Its `prompt_tokens` and `completion_tokens` so far, as the server counts them, and how many answers
            were `truncated` by `max_tokens`.
    """

    def __init__(
        self, name: str, base_url: str, api_key: str = "", *, timeout: float = 600, retries: int = 6, **request: Any
    ) -> None:
        import openai

        check_name("a model's name", name)
        self.name, self.base_url, self._key = name, checked_url(base_url), api_key.strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the key has a character that no key has; copy it again")
        self.request = as_json("a request", request)
        if taken := {"model", "messages", "stream"} & set(request):
            raise InputError(f"a request's {min(taken)!r} cannot be set")
        self.usage = Counter[str]()
        self._client = openai.OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            timeout=check_number("timeout", timeout, 0.01, 86_400),
            max_retries=check_int("retries", retries, 0, 100),
        )

    def __deepcopy__(self, memo: object) -> ChatModel:
        return self.fork()

    def fork(self, **request: Any) -> ChatModel:
        """Another on the same connections, with its own `usage` and these fields too."""
        other = copy.copy(self)
        other.request, other.usage = self.request | request, Counter()
        return other

    def close(self) -> None:
        """Close the connections, which its forks share."""
        self._client.close()

    def __call__(self, messages: Messages) -> str:
        for attempt in range(EMPTY_TRIES):
            time.sleep(attempt / 4)
            # With the same seed, the same emptiness would come back.
            seed = {"seed": self.request["seed"] + attempt * 1_000_003} if self.request.get("seed") is not None else {}
            data = self._post({**self.request, **seed, "model": self.name, "messages": messages})
            if answer := self._answer_in(data):
                return answer.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else answer
        raise ModelError(EMPTY)

    def _post(self, body: dict[str, Any]) -> Any:
        """`chat.completions.create` would check the type of every message again at each turn, which is slow."""
        import openai

        try:
            return self._client.post("/chat/completions", body=body, cast_to=object)
        except openai.APITimeoutError:
            problem = "gave no answer in time"
        except openai.APIConnectionError:
            problem = "cannot be reached"
        except openai.APIStatusError as error:
            detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            said = " ".join(str(detail).replace(self._key or "\0", "[key]").split())
            problem = f"answered {error.status_code}: {said:.300}"
        except openai.APIError, ValueError:
            problem = "sent something other than a chat completion"
        raise ModelError(f"{self.base_url} {problem}")  # outside the handlers, so that no request comes with it

    def _answer_in(self, data: Any) -> str:
        try:
            usage, choice = data.get("usage") or {}, (data.get("choices") or [{}])[0]
            used = {name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")}
            text, stopped = (choice.get("message") or {}).get("content") or "", choice.get("finish_reason")
            text = text if isinstance(text, str) else "".join(part.get("text", "") for part in text)
        except AttributeError, TypeError, ValueError, KeyError:
            raise ModelError(f"{self.base_url} sent something other than a chat completion") from None
        self.usage.update(used)
        allowed = self.request.get("max_tokens") or self.request.get("max_completion_tokens")
        if stopped in ("content_filter", "error"):
            return ""
        answer = checked_answer(text, stopped == "length", used["completion_tokens"] or allowed or 0, allowed)
        self.usage["truncated"] += stopped == "length"
        return answer
