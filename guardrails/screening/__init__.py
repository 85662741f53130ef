"""The engine plus the checks that call out: the one entry point for the gateway, Test and Eval."""

from guardrails.screening.call import Call
from guardrails.screening.findings import Block, Finding
from guardrails.screening.live import LiveStream
from guardrails.screening.parts import Text
from guardrails.screening.screened import Screened
from guardrails.screening.screener import Screener
from guardrails.screening.streams import TextStream

__all__ = ["Block", "Call", "Finding", "LiveStream", "Screened", "Screener", "Text", "TextStream"]
