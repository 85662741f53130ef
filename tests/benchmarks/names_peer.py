"""Run by the peers' Python: a JSON list of texts in; Presidio's names in each, and its CPU, out."""

import json
import sys
import time

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine

spacy = SpacyNlpEngine(models=[{"lang_code": "en", "model_name": sys.argv[1]}])
analyzer = AnalyzerEngine(nlp_engine=spacy)
texts = json.load(sys.stdin)
started = time.process_time()
names = [
    [(each.start, each.end) for each in analyzer.analyze(text, "en", ["PERSON"])] for text in texts
]
json.dump([names, time.process_time() - started], sys.stdout)
