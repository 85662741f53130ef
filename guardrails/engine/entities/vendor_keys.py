"""Keys and tokens that announce themselves with a vendor's prefix."""

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import START

VENDOR_KEYS = (
    Entity(
        name="api_key_openai",
        title="OpenAI API key",
        group="secret",
        matches="`sk-` keys",
        leaves="Words that contain `sk-`",
        detectors=(Detector(rf"{START}sk-[A-Za-z0-9_-]{{20,}}", r"sk-[\w-]{20}", 23),),
    ),
)
