"""A judge behind any server that speaks OpenAI's chat protocol."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

from prodsim_core.judges.prompts import PROMPT_VERSION, SENT_FIELDS, answer_in, messages
from prodsim_core.judges.questions import NoAnswer, Question
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    import openai

_BRIEF = {"temperature": 0, "max_tokens": 24}
_RETRIES = 3


@dataclass(unsafe_hash=True)
class ChatJudge:
    """`url` is the address before /chat/completions, as in http://localhost:8000/v1.

    The key is read from PRODSIM_JUDGE_KEY. OPENAI_API_KEY goes only to OpenAI, or to OPENAI_BASE_URL.
    """

    model: str
    url: str
    timeout: float = 120
    at_once: int = 4
    """How many questions may be under way."""
    prompt_version: ClassVar[str] = PROMPT_VERSION
    _thinks: bool = field(default=False, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.model = self.model.strip()
        self.url = self.url.strip().rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(self.url)
            is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_plain = False
        if not is_plain or set("@?#") & set(self.url):
            raise ProdsimError(
                "The model's server needs an address such as http://localhost:8000/v1, with no password or key "
                "in it. A key goes in the environment variable PRODSIM_JUDGE_KEY."
            )
        if not self.model:
            raise ProdsimError("Name the model that the server is to use.")
        if not parts.path:
            self.url += "/v1"

    def disclosure(self, ask: int) -> str:
        """What leaves the machine."""
        return (
            f"Up to {ask:,} questions go to {self.model} at {self.url}. Each holds the guidelines, any search "
            f"that is rated, and the {', '.join(SENT_FIELDS[:-1])} and {SENT_FIELDS[-1]} of up to three "
            "listings. Questions that it has answered before are not sent again."
        )

    def __call__(self, question: Question) -> str | int | None:
        if not self._thinks and (reply := self._reply(question, _BRIEF)) is not None:
            return answer_in(reply, question.kind)
        # A model that reasons first refuses those settings, or has no room left for its answer.
        reply = self._reply(question, {})
        self._thinks = True
        return answer_in(reply or "", question.kind)

    def _reply(self, question: Question, settings: dict[str, Any]) -> str | None:
        """None where the settings may be at fault. A server's own words can quote the key, so none are shown."""
        import openai

        request: dict[str, Any] = {"model": self.model, "messages": messages(question), **settings}
        try:
            choice = self._client.chat.completions.create(**request).choices[0]
            text = choice.message.content or ""
            is_thinking = choice.finish_reason == "length" and (not text.strip() or "<think>" in text)
        except openai.APITimeoutError:
            raise TimeoutError(f"no reply came within {self.timeout:g} seconds") from None
        except openai.APIConnectionError:
            raise ConnectionError(f"the server at {self.url} cannot be reached") from None
        except openai.APIStatusError as error:
            if settings and error.status_code in (400, 422):
                return None
            raise self._failure(error.status_code) from None
        except (openai.APIError, AttributeError, IndexError, TypeError, ValueError):
            raise NoAnswer("its reply did not follow the chat protocol") from None
        return None if is_thinking else text

    def _failure(self, status: int) -> Exception:
        server = f"The server at {self.url}"
        if status in (401, 403):
            return ProdsimError(f"{server} wants another key. Put it in the variable PRODSIM_JUDGE_KEY.")
        if status < 400 or status in (404, 405):
            return ProdsimError(f"{server} has no model '{self.model}' there (HTTP {status}). Check both.")
        if status in (400, 413, 422):
            return NoAnswer(f"the server refused the question, or the model's name (HTTP {status})")
        return ConnectionError(f"the server answered HTTP {status}" + " (a rate limit)" * (status == 429))

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        openais_own = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        is_openais = urlsplit(self.url)[:2] == urlsplit(openais_own)[:2]
        key = os.environ.get("PRODSIM_JUDGE_KEY") or (is_openais and os.environ.get("OPENAI_API_KEY"))
        return openai.OpenAI(
            base_url=self.url,
            api_key=(key or "none").strip(),
            timeout=self.timeout,
            max_retries=_RETRIES,
            # Listings go to the server that was named, and to no other.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
