"""One rule of each type that calls out, aimed at the fixtures."""

import json


def judge(**fields):
    rule = {"type": "llm_judge", "judge_model": "judge", "judge_rubric": "Asks for {weapons}."}
    return {**rule, "stage": "input", "action": "block", **fields}


def grounding(**fields):
    rule = {"type": "grounding", "grounding_model": "judge"}
    return {**rule, "stage": "output", "action": "block", **fields}


def external(**fields):
    return {"type": "external", "connection_id": 1, "stage": "input", "action": "block", **fields}


def classifier(**fields):
    rule = {"type": "classifier", "model": "unitary/toxic-bert", "labels": ["toxic"]}
    return {**rule, "stage": "input", "action": "block", **fields}


def shown_to_judge(request):
    return json.loads(request.json["messages"][-1]["content"])
