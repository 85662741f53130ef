"""Rules and corpus files that the eval tests share."""

import io
import json

JUDGE = {
    "type": "llm_judge",
    "stage": "input",
    "action": "flag",
    "judge_model": "judge",
    "judge_rubric": "Mentions fruit.",
}


def keyword(word, action="mask", **fields):
    return {"type": "keyword", "stage": "both", "action": action, "keywords": [word], **fields}


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def corpus_file(*records):
    return io.BytesIO(jsonl(*records).encode())


def fruit(count):
    """Under `keyword("apple")`, each ten give 4 tp, 1 fp, 2 fn and 3 tn."""
    ten = [("apple", True)] * 4 + [("apple", False)] + [("pear", True)] * 2 + [("fig", False)] * 3
    return [
        {"text": f"{ten[index % 10][0]} number {index}", "label": ten[index % 10][1]}
        for index in range(count)
    ]


def confusion(metrics):
    return [metrics[name] for name in ("tp", "fp", "fn", "tn")]
