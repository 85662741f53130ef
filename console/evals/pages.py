"""The Eval tab. Every view answers with a fragment for htmx."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import render
from django.utils.datastructures import MultiValueDict
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url, retarget

from console.evals import export, lookups, report
from console.evals.forms import RunForm, cleaned, read_upload
from console.evals.preview import refused, try_reading
from console.evals.uploads import MAX_UPLOAD_BYTES
from console.guardrails.api import find_guardrail
from console.pages import page
from guardrails.engine import InvalidRules, parse_rules
from guardrails.evals import storage, writes
from guardrails.evals.models import Corpus, Run
from guardrails.evals.reading import UnreadableCorpus
from guardrails.policies.models import Guardrail
from guardrails.workspaces.changes import Actor, Conflict, Forbidden, Invalid
from guardrails.workspaces.models import Role


@page(Role.VIEWER)
def tab(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    """Opens on the run that the page's address names, or else on the latest."""
    guardrail = find_guardrail(actor, id)
    query = QueryDict(urlsplit(request.headers.get("HX-Current-URL", "")).query)
    named = query.get("run", "")
    runs = lookups.runs_of(actor).filter(guardrail=guardrail)
    run = runs.filter(id=named).first() if named.isdecimal() and len(named) < 19 else None
    context = _body(actor, guardrail, run, query=query if run else {})
    return render(request, "evals/tab.html", context)


@page(Role.VIEWER)
@require_POST
def plan(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    """The buttons for a corpus, with what each run would cost."""
    guardrail, corpus = _chosen(request, actor, id)
    context = {"guardrail": guardrail, "corpus": corpus, "may_edit": actor.role >= Role.DEVELOPER}
    try:
        context["saved"] = writes.plan_run(actor, guardrail, corpus)[0]
    except (Invalid, Forbidden) as error:
        context["problem"] = str(error)
    try:
        draft = _draft(request) if context["may_edit"] else None
        if draft is not None and parse_rules(draft) != parse_rules(guardrail.rule_list()):
            context["draft"] = writes.plan_run(actor, guardrail, corpus, draft)[0]
    except (Invalid, InvalidRules) as error:
        context["problem"] = f"The draft cannot run yet: {error}"
    return render(request, "evals/plan.html", context)


@page(Role.VIEWER)
@require_POST
def start(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    guardrail, corpus = _chosen(request, actor, id)
    what = request.POST.get("what", "saved")
    try:
        draft = None if what == "saved" else _draft(request)
        run = writes.start_run(actor, guardrail, corpus, draft, compare=what == "compare")
    except (Invalid, Conflict, Forbidden) as error:
        context = _body(actor, guardrail, corpus=corpus) | {"refusal": str(error)}
        return render(request, "evals/body.html", context)
    return _addressed(render(request, "evals/body.html", _body(actor, guardrail, run)), run.id)


@page(Role.DEVELOPER)
@require_POST
def preview(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    context = {"guardrail": find_guardrail(actor, id)} | try_reading(_answers(request))
    return render(request, "evals/preview.html", context)


@page(Role.DEVELOPER)
@require_POST
def upload(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    guardrail = find_guardrail(actor, id)
    answers = _answers(request)
    try:
        corpus = writes.upload_corpus(actor, *read_upload(answers))
    except (Invalid, UnreadableCorpus) as error:
        context = {"guardrail": guardrail} | refused(error, answers)
        return render(request, "evals/preview.html", context)
    response = render(request, "evals/body.html", _body(actor, guardrail, corpus=corpus))
    return retarget(response, "#eval")


@page(Role.DEVELOPER)
@require_POST
def delete(request: HttpRequest, actor: Actor, id: int, corpus_id: int) -> HttpResponse:
    guardrail = find_guardrail(actor, id)
    writes.delete_corpus(actor, lookups.find_corpus(actor, corpus_id))
    return render(request, "evals/body.html", _body(actor, guardrail))


@page(Role.VIEWER)
def results(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    context = _or_400(report.describe, actor, lookups.find_run(actor, id), request.GET)
    response = render(request, "evals/results.html", context)
    if "poll" in request.GET:
        # The person may be on another tab by now, so the address is left alone.
        return response
    return _addressed(response, id, baseline=context["baseline_id"], view=context["view"])


@page(Role.VIEWER)
def more_samples(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    run = lookups.find_run(actor, id)
    context = report.sample_page(_or_400(lookups.find_results, actor, run, request.GET))
    context |= {
        "run": run,
        "view": request.GET.get("view"),
        "baseline_id": request.GET.get("baseline"),
    }
    return render(request, "evals/samples.html", context)


@page(Role.VIEWER)
@require_POST
def cancel(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    run = lookups.find_run(actor, id)
    # A run that ended a moment ago is simply shown as it is.
    with suppress(Conflict):
        writes.cancel_run(actor, run)
    return render(request, "evals/results.html", report.describe(actor, run, {}))


@page(Role.VIEWER)
def download(request: HttpRequest, actor: Actor, id: int, kind: str) -> StreamingHttpResponse:
    run = lookups.find_run(actor, id)
    return export.download(run, _or_400(lookups.find_results, actor, run, request.GET), kind)


def _body(
    actor: Actor,
    guardrail: Guardrail,
    run: Run | None = None,
    corpus: Corpus | None = None,
    query: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    run = run or lookups.runs_of(actor).filter(guardrail=guardrail).first()
    corpora = list(storage.offered_corpora(actor.workspace))
    return {
        "guardrail": guardrail,
        "corpus_groups": [
            ("Uploaded", [each for each in reversed(corpora) if not each.bundled]),
            ("Bundled", [each for each in corpora if each.bundled]),
        ],
        "chosen": corpus or (run.corpus if run else None),
        "may_edit": actor.role >= Role.DEVELOPER,
        "upload_limit": MAX_UPLOAD_BYTES // 2**20,
        **(_or_400(report.describe, actor, run, query or {}) if run else {}),
    }


def _chosen(request: HttpRequest, actor: Actor, id: int) -> tuple[Guardrail, Corpus]:
    asked = _or_400(cleaned, RunForm, {"corpus_id": request.POST.get("corpus_id")})
    return find_guardrail(actor, id), lookups.find_corpus(actor, asked["corpus_id"])


def _draft(request: HttpRequest) -> Any:
    try:
        return json.loads(request.POST.get("rules") or "null")
    except (ValueError, RecursionError):
        raise Invalid({"rules": "not valid JSON"}) from None


def _answers(request: HttpRequest) -> MultiValueDict[str, Any]:
    """The file, and the choices that were not left open."""
    answers: MultiValueDict[str, Any] = MultiValueDict()
    answers.update({name: value for name, value in request.POST.items() if value})
    answers.update(request.FILES.dict())
    return answers


def _addressed(response: HttpResponse, run_id: int, **filters: Any) -> HttpResponse:
    return replace_url(response, "?" + urlencode({"tab": "eval", "run": run_id, **filters}))


def _or_400(action: Callable[..., Any], *arguments: Any) -> Any:
    """For values that the tab's own links and forms never get wrong."""
    try:
        return action(*arguments)
    except (Invalid, Conflict) as error:
        raise BadRequest(str(error)) from None
