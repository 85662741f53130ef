"""What the tab and the API are sent, checked once for both."""

from pathlib import PurePath
from typing import IO, Any, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from rest_framework import serializers

from console.evals.uploads import MAX_UPLOAD_BYTES
from guardrails.evals.reading import Choices
from guardrails.evals.reading.choices import DELIMITERS, ENCODINGS, MEANINGS
from guardrails.evals.review import CHANGES, VIEWS
from guardrails.workspaces.changes import Invalid
from matches.filters import MAX_ID


class Upload(NamedTuple):
    name: str
    file: IO[bytes]
    choices: Choices


class UploadForm(serializers.Serializer[Any]):
    """The fields after `name` say how to read the file, and are needed only if it is ambiguous."""

    file = serializers.FileField(help_text="JSONL, JSON or CSV.", allow_empty_file=True)
    name = serializers.CharField(required=False, max_length=100)
    encoding = serializers.ChoiceField(list(ENCODINGS), required=False)
    delimiter = serializers.ChoiceField(list(DELIMITERS), required=False)
    text_field = serializers.CharField(required=False, trim_whitespace=False)
    label_field = serializers.CharField(required=False, trim_whitespace=False)
    category_field = serializers.CharField(required=False, trim_whitespace=False)
    stage = serializers.ChoiceField(["input", "output"], required=False)
    labels = serializers.DictField(
        child=serializers.ChoiceField(list(MEANINGS)),
        required=False,
        help_text="One form field for each label, such as labels.positive=catch.",
    )

    def validate_file(self, file: "UploadedFile[bytes]") -> "UploadedFile[bytes]":
        if (file.size or 0) > MAX_UPLOAD_BYTES:
            raise serializers.ValidationError(f"The limit is {MAX_UPLOAD_BYTES // 2**20} MB.")
        return file


class RunForm(serializers.Serializer[Any]):
    corpus_id = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    rules = serializers.JSONField(
        required=False, help_text="An unsaved draft, to run in place of the saved rules."
    )
    compare = serializers.BooleanField(
        default=False, help_text="Also run the saved rules, as the draft's baseline."
    )


class BrowseForm(serializers.Serializer[Any]):
    view = serializers.ChoiceField([*VIEWS, *CHANGES], default="all")
    baseline = serializers.IntegerField(
        required=False, min_value=0, max_value=MAX_ID, help_text="The run to compare with."
    )
    after = serializers.IntegerField(default=0, min_value=0, help_text="A sample's number.")


def cleaned(form: type[serializers.Serializer[Any]], data: object) -> dict[str, Any]:
    bound = form(data=data)
    if not bound.is_valid():
        raise Invalid({name: _first_message(errors) for name, errors in bound.errors.items()})
    return dict(bound.validated_data)


def read_upload(data: object) -> Upload:
    given = cleaned(UploadForm, data)
    file = given.pop("file")
    name = given.pop("name", None) or PurePath(file.name).stem[:100]
    return Upload(name, file.file, Choices(**given))


def _first_message(errors: Any) -> str:
    return (
        _first_message(next(iter(errors.values()))) if isinstance(errors, dict) else str(errors[0])
    )
