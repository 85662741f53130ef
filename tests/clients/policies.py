CARD = "4111 1111 1111 1111"
EMAIL = "jane@example.com"
FORBIDDEN = "falcon"

RULES = [
    {"type": "pii", "stage": "both", "action": "mask", "entities": ["email", "credit_card"]},
    {"type": "keyword", "stage": "both", "action": "block", "keywords": [FORBIDDEN]},
]
