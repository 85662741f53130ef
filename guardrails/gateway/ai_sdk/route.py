from urllib.parse import parse_qsl

from guardrails.gateway.ai_sdk.answers import ChatAnswer, MessagesAnswer
from guardrails.gateway.ai_sdk.attachments import ChatWithTextFiles, MessagesWithTextFiles
from guardrails.gateway.ai_sdk.bodies import chat_body, messages_body
from guardrails.gateway.ai_sdk.conversation import Conversation, Prompt, parse
from guardrails.gateway.ai_sdk.streams import PROTOCOLS, Translator
from guardrails.gateway.codec import Document
from guardrails.gateway.exchange import Exchange
from guardrails.gateway.refusal import Refusal
from guardrails.gateway.relay import relay

KINDS = {
    "openai": (chat_body, ChatWithTextFiles, ChatAnswer),
    "anthropic": (messages_body, MessagesWithTextFiles, MessagesAnswer),
}


async def serve_completion(exchange: Exchange) -> None:
    body = exchange.json()
    turn = {"role": "user", "content": parse(Prompt, body).prompt}
    await _serve(exchange, body | {"messages": [turn]})


async def serve_chat(exchange: Exchange) -> None:
    await _serve(exchange, exchange.json())


async def _serve(exchange: Exchange, body: Document) -> None:
    query = dict(parse_qsl(exchange.query))
    protocol = PROTOCOLS.get(query.get("protocol", "ui"))
    if protocol is None:
        raise Refusal(400, "invalid_request", f"protocol must be {' or '.join(PROTOCOLS)}")
    conversation = parse(Conversation, body)
    if all(turn.role == "system" for turn in conversation.turns()):
        raise Refusal(400, "invalid_request", "messages: there is no text or file to answer")
    # The URL wins, so that an app's own route can fix the model whatever its visitors send.
    body["model"] = query.get("model", body.get("model"))
    build, wire, answer = KINDS[exchange.route(None, body).kind]
    exchange.responder = Translator(exchange.responder, answer(), protocol)
    await relay(exchange, wire({"model": body["model"], "stream": True, **build(conversation)}))
