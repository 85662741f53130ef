"""Run by the peers' Python: a JSON list of texts in, Presidio's spans for each out."""

import json
import sys

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NoOpNlpEngine

ENTITIES = ["EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "US_SSN", "IP_ADDRESS", "IBAN_CODE"]

analyzer = AnalyzerEngine(
    nlp_engine=NoOpNlpEngine(models=[{"lang_code": "en", "model_name": "none"}])
)
findings = (analyzer.analyze(text, "en", ENTITIES) for text in json.load(sys.stdin))
json.dump(
    [[(each.start, each.end, each.score) for each in found] for found in findings], sys.stdout
)
