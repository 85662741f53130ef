"""Forms only turn typed text into values. What is valid is for the write function to say."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django import forms
from django.http import HttpRequest, QueryDict

from guardrails.workspaces.changes import Conflict, Forbidden, Invalid

Result = TypeVar("Result")


class WriteForm(forms.Form):
    def payload(self) -> dict[str, Any]:
        """What the API would have been sent."""
        return self.cleaned_data

    def submit(self, write: Callable[[dict[str, Any]], Result]) -> Result | None:
        """What `write` returns, or None once its objections stand beside their fields."""
        if not self.is_valid():
            return None
        try:
            return write(self.payload())
        except Invalid as invalid:
            for field, message in invalid.errors.items():
                self.add_error(field if field in self.fields else None, message)
        except (Conflict, Forbidden) as refusal:
            self.add_error(None, str(refusal))
        return None


class EditForm(WriteForm):
    """An edit sends only the fields that were changed, so it cannot undo someone else's."""

    def __init__(self, row: Any, data: QueryDict | None) -> None:
        super().__init__(data)
        self.row = row
        for name, field in self.fields.items() if row else ():
            field.show_hidden_initial = True
            if not getattr(field, "write_only", False):
                self.initial[name] = getattr(row, name)

    def payload(self) -> dict[str, Any]:
        names = self.changed_data if self.row else self.fields
        return {name: self.cleaned_data[name] for name in names}


class LinesField(forms.CharField):
    """A list, typed one item to a line."""

    def __init__(self, example: str, **options: Any) -> None:
        box = forms.Textarea({"rows": 3, "class": "mono", "placeholder": example})
        super().__init__(required=False, widget=box, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return (value or "").replace(",", " ").split()


def example(text: str, **attributes: str) -> forms.TextInput:
    return forms.TextInput({"placeholder": text, **attributes})


def posted(request: HttpRequest, name: str | None = None) -> QueryDict | None:
    """The data to bind a form to. On a page with several, the field `form` names the one sent."""
    return request.POST if request.method == "POST" and request.POST.get("form") == name else None


def offer(form: forms.BaseForm, name: str, label: str, choices: Mapping[Any, str]) -> None:
    """Show a filter as a list to pick from. A value from the URL that is not in it is added."""
    options = {str(value): text for value, text in choices.items()}
    if chosen := form.data.get(name):
        options.setdefault(chosen, chosen)
    form[name].label = label
    form.fields[name].widget = forms.Select({"data-submit-on-change": True}, list(options.items()))
