"""Run by the peers' Python: a JSON list of texts in, Presidio's spans for each out."""

import json
import sys

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NoOpNlpEngine

ENTITIES = ["EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "US_SSN", "IP_ADDRESS", "IBAN_CODE"]

no_model = NoOpNlpEngine(models=[{"lang_code": "en", "model_name": "none"}])
analyzer = AnalyzerEngine(nlp_engine=no_model)
findings = (analyzer.analyze(text, "en", ENTITIES) for text in json.load(sys.stdin))
spans = [[(each.start, each.end, each.score) for each in found] for found in findings]
json.dump(spans, sys.stdout)
