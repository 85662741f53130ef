"""The built-in entities that a `pii` rule can name."""

from guardrails.engine.detector import Entity
from guardrails.engine.entities.accounts import BITCOIN_ADDRESS, IBAN
from guardrails.engine.entities.assignments import SECRET_ASSIGNMENT
from guardrails.engine.entities.cards import CREDIT_CARD
from guardrails.engine.entities.credentials import CREDENTIALS
from guardrails.engine.entities.emails import EMAIL
from guardrails.engine.entities.national_ids import NATIONAL_IDS
from guardrails.engine.entities.network import IP, MAC_ADDRESS
from guardrails.engine.entities.phones import PHONE
from guardrails.engine.entities.private_keys import PRIVATE_KEY
from guardrails.engine.entities.ssn import SSN
from guardrails.engine.entities.vendor_keys import VENDOR_KEYS

_ALL = (
    *(EMAIL, PHONE),
    *(CREDIT_CARD, IBAN, BITCOIN_ADDRESS),
    *(IP, MAC_ADDRESS),
    *(SSN, *NATIONAL_IDS),
    *(*VENDOR_KEYS, PRIVATE_KEY, *CREDENTIALS, SECRET_ASSIGNMENT),
)
ENTITIES: dict[str, Entity] = {entity.name: entity for entity in _ALL}
