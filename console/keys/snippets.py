"""Requests to paste, for a key."""

import json
import shlex

from django.http import HttpRequest

from guardrails.keys.models import Key
from guardrails.providers.routing import compile_globs, is_exact

PROMPT = "Email me at jane@acme.com"
ECHO = "sim/echo"


def examples(
    request: HttpRequest, key: Key, secret: str = "YOUR_KEY", prompt: str = PROMPT
) -> dict[str, str]:
    base_url = request.build_absolute_uri("/v1")
    model = _model_to_try(key)
    if key.demo:
        origin = f"Origin: {key.allow_origins[0]}"
        return {
            "React": _react(f"{base_url}/ai-sdk/completion?model={model}", secret),
            "curl": _curl(base_url, secret, model, prompt, origin),
        }
    return {
        "curl": _curl(base_url, secret, model, prompt),
        "Python": _python(base_url, secret, model, prompt),
        "AI SDK": _ai_sdk(base_url, secret, model, prompt),
    }


def _model_to_try(key: Key) -> str:
    if not key.models or compile_globs(key.models).fullmatch(ECHO):
        return ECHO
    return next(filter(is_exact, key.models), "YOUR_MODEL")


def _curl(base_url: str, secret: str, model: str, prompt: str, *more_headers: str) -> str:
    headers = (f"Authorization: Bearer {secret}", "Content-Type: application/json", *more_headers)
    body = json.dumps({"model": model, "messages": [{"role": "user", "content": prompt}]})
    lines = [
        f"curl {shlex.quote(f'{base_url}/chat/completions')}",
        *(f"-H {shlex.quote(header)}" for header in headers),
        f"-d {shlex.quote(body)}",
    ]
    return " \\\n  ".join(lines)


def _python(base_url: str, secret: str, model: str, prompt: str) -> str:
    return f"""\
from openai import OpenAI

client = OpenAI(base_url={json.dumps(base_url)}, api_key="{secret}")
answer = client.chat.completions.create(
    model={json.dumps(model)},
    messages=[{{"role": "user", "content": {json.dumps(prompt)}}}],
)
print(answer.choices[0].message.content)"""


def _ai_sdk(base_url: str, secret: str, model: str, prompt: str) -> str:
    return f"""\
import {{ createOpenAI }} from "@ai-sdk/openai";
import {{ streamText }} from "ai";

const holdback = createOpenAI({{ baseURL: {json.dumps(base_url)}, apiKey: "{secret}" }});
const answer = streamText({{ model: holdback({json.dumps(model)}), prompt: {json.dumps(prompt)} }});
for await (const text of answer.textStream) process.stdout.write(text);"""


def _react(api: str, secret: str) -> str:
    return f"""\
"use client";
import {{ useCompletion }} from "@ai-sdk/react";

export default function Demo() {{
  const {{ completion, complete }} = useCompletion({{
    api: {json.dumps(api)},
    headers: {{ Authorization: "Bearer {secret}" }},
  }});
  return <button onClick={{() => complete("Hello")}}>{{completion || "Play"}}</button>;
}}"""
