"""The built-in entities that a `pii` rule can name."""

from guardrails.engine.detector import Entity
from guardrails.engine.entities.cards import CREDIT_CARD
from guardrails.engine.entities.emails import EMAIL
from guardrails.engine.entities.network import IP, MAC_ADDRESS
from guardrails.engine.entities.phones import PHONE
from guardrails.engine.entities.ssn import SSN
from guardrails.engine.entities.vendor_keys import VENDOR_KEYS

ENTITIES: dict[str, Entity] = {
    entity.name: entity
    for entity in (EMAIL, PHONE, CREDIT_CARD, SSN, IP, MAC_ADDRESS, *VENDOR_KEYS)
}
