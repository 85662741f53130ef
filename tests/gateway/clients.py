"""The official clients, driven the same way for each protocol, with a tap on what they receive."""

import json
from contextlib import suppress

import anthropic
import httpx2
import openai

MODEL = "relay-mock"
PATHS = {
    "chat": "/chat/completions",
    "completions": "/completions",
    "messages": "/messages",
    "responses": "/responses",
    "embeddings": "/embeddings",
}
STATUS_ERRORS = (openai.APIStatusError, anthropic.APIStatusError)
ERRORS = (openai.APIError, anthropic.APIError)


def request_for(protocol, text="Hello.", /, **fields):
    turns = [{"role": "user", "content": text}]
    base = {
        "chat": {"messages": turns},
        "completions": {"prompt": text},
        "messages": {"messages": turns, "max_tokens": 64},
        "responses": {"input": text},
        "embeddings": {"input": text},
    }
    return {"model": MODEL, **base[protocol], **fields}


class Tap(httpx2.HTTPTransport):
    """Keeps the last answer's headers and bytes."""

    received = b""

    def handle_request(self, request):
        response = super().handle_request(request)
        self.headers, self.received = response.headers, bytearray()
        response.stream = _Tapped(response.stream, self.received)
        return response


class _Tapped(httpx2.SyncByteStream):
    def __init__(self, stream, received):
        self._stream, self._received = stream, received

    def __iter__(self):
        for data in self._stream:
            self._received += data
            yield data

    def close(self):
        self._stream.close()


class Client:
    def __init__(self, url, key):
        """`url` ends in /v1."""
        self.url, self.key = url, key
        self.tap = Tap(verify=False)
        self.http = httpx2.Client(transport=self.tap, timeout=60, trust_env=False)
        options = {"api_key": key, "http_client": self.http, "max_retries": 0}
        self.openai = openai.OpenAI(base_url=url, **options)
        self.anthropic = anthropic.Anthropic(base_url=url.removesuffix("/v1"), **options)

    @property
    def received(self):
        return self.tap.received.decode()

    @property
    def events(self):
        lines = self.received.split("\n")
        return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]

    def post(self, path, body, headers=()):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"authorization": f"Bearer {self.key}", **dict(headers)}
        return self.http.post(self.url + path, content=content, headers=headers)

    def open_stream(self, protocol, **fields):
        body = request_for(protocol, stream=True, **fields)
        headers = {"x-api-key": self.key}
        return self.http.stream("POST", self.url + PATHS[protocol], json=body, headers=headers)

    def ask(self, protocol, stream=False, saying="Hello.", **fields):
        """The answer as the client holds it in the end. Streams go through the stream helpers."""
        request = request_for(protocol, saying) | {"extra_body": fields}
        answer = (self._stream if stream else self._whole)(protocol, request)
        return answer if isinstance(answer, dict) else answer.to_dict(warnings=False)

    def _whole(self, protocol, request):
        resource = {
            "chat": self.openai.chat.completions,
            "completions": self.openai.completions,
            "messages": self.anthropic.messages,
            "responses": self.openai.responses,
            "embeddings": self.openai.embeddings,
        }
        return resource[protocol].create(**request)

    def _stream(self, protocol, request):
        if protocol == "completions":
            chunks = self.openai.completions.create(**request, stream=True)
            choices = [choice for chunk in chunks for choice in chunk.choices]
            text = "".join(choice.text for choice in choices)
            return {"choices": [{"text": text, "finish_reason": choices[-1].finish_reason}]}
        if protocol == "messages":
            with self.anthropic.messages.stream(**request) as helper:
                return helper.get_final_message()
        if protocol == "responses":
            with self.openai.responses.stream(**request) as helper:
                return list(helper)[-1].response
        with self.openai.chat.completions.stream(**request) as helper:
            # The final completion cannot be had after a content filter or a length limit.
            with suppress(openai.LengthFinishReasonError, openai.ContentFilterFinishReasonError):
                helper.until_done()
            return helper.current_completion_snapshot


def text_of(protocol, answer):
    if protocol == "chat":
        return answer["choices"][0]["message"].get("content") or ""
    if protocol == "completions":
        return answer["choices"][0]["text"]
    if protocol == "messages":
        return "".join(block["text"] for block in answer["content"] if block["type"] == "text")
    parts = (part for item in answer["output"] for part in item.get("content") or ())
    return "".join(part.get("text", "") for part in parts)


def ended_by_filter(protocol, answer):
    if protocol == "messages":
        return answer["stop_reason"] == "refusal"
    if protocol == "responses":
        return answer.get("incomplete_details") == {"reason": "content_filter"}
    return all(choice["finish_reason"] == "content_filter" for choice in answer["choices"])
