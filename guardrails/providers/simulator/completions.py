"""Legacy Completions, and the envelope that Chat Completions shares with it."""

from guardrails.providers.simulator.answer import Answer, Events, Json

NAMES_EVENTS = False


def envelope(answer: Answer, kind: str, choices: list[Json]) -> Json:
    prefix = "cmpl" if kind == "text_completion" else "chatcmpl"
    return {
        "id": f"{prefix}-{answer.id}",
        "object": kind,
        "created": answer.created,
        "model": answer.model,
        "choices": choices,
    }


def usage(answer: Answer) -> Json:
    return {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.input_tokens + answer.output_tokens,
    }


def every_choice(answer: Answer, content: Json, finish_reason: str | None = None) -> list[Json]:
    return [
        {"index": index, **content, "logprobs": None, "finish_reason": finish_reason}
        for index in range(answer.choices)
    ]


def whole(answer: Answer) -> Json:
    choices = every_choice(answer, {"text": answer.text}, "stop")
    return {**envelope(answer, "text_completion", choices), "usage": usage(answer)}


def events(answer: Answer) -> Events:
    for chunk in answer.chunks(answer.text):
        yield None
        yield envelope(answer, "text_completion", every_choice(answer, {"text": chunk}))
    yield envelope(answer, "text_completion", every_choice(answer, {"text": ""}, "stop"))
    if answer.reports_usage:
        yield {**envelope(answer, "text_completion", []), "usage": usage(answer)}
