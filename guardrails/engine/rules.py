"""The schema of every rule type. Validation, OpenAPI and the editor's fields all come from here."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from guardrails.engine.entities import ENTITIES
from guardrails.engine.fields import MODEL_ENTITIES as MODEL_ENTITIES
from guardrails.engine.fields import (
    Allow,
    EntityName,
    FailOpen,
    Fraction,
    Label,
    Mask,
    ModelName,
    PatternText,
    SpanAction,
    Term,
    Timeout,
    WholeTextAction,
)
from guardrails.engine.verdict import ROLES, Action, Passage, Role

MAX_RULES = 200
MAX_KEYWORDS = 50_000
MAX_CUSTOM_ENTITIES = 50


class FieldError(ValueError):
    """Fields that do not fit together, and which of them to correct."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @field_validator("*")
    @classmethod
    def _can_be_stored(cls, value: object) -> object:
        # PostgreSQL has no way to store a NUL.
        items = value if isinstance(value, tuple) else (value,)
        if any(isinstance(item, str) and "\x00" in item for item in items):
            raise ValueError("it must not hold a NUL character")
        return value


class BaseRule(_Schema):
    # Whether the engine runs this type. The others call a model or a webhook.
    local: ClassVar[bool] = True

    type: str
    stage: Literal["input", "output", "both"]
    """Whether the rule reads requests, answers or both."""
    action: Action
    """What happens to a match."""
    label: str = Field("", max_length=100)
    """A name for the rule in the match feed."""
    enabled: bool = True
    mode: Literal["enforce", "monitor"] = "enforce"
    """Monitoring records what would have happened and changes nothing."""
    roles: tuple[Role, ...] = Field(ROLES, min_length=1, max_length=8)
    """Whose messages the rule reads in a request."""
    tool_calls: Action | None = None
    """Another action for what is found in tool arguments."""
    turns: Literal["all", "latest"] = "all"
    """With latest, a block rule blocks only on the final user text and masks elsewhere."""
    note: str = Field("", max_length=2_000)
    """What annotate tells the model."""
    spotlight_whole: bool = False
    """Spotlight wraps the whole text, not only the match."""

    @model_validator(mode="after")
    def _has_a_note_to_send(self) -> Self:
        if "annotate" in self.actions and not self.note.strip():
            raise FieldError("note", "annotate needs a note for the model")
        return self

    def name(self, index: int) -> str:
        """What messages call the rule that stands at this index, counted from 0."""
        return f"rule {index + 1}"

    def reads(self, stage: str) -> bool:
        return self.enabled and self.stage in (stage, "both")

    def action_for(self, passage: Passage, stage: str, entity: str = "") -> Action | None:
        """What the rule does about a match in this passage; None if it does not read it."""
        # An unknown role must not escape every rule, so it is read as the user's.
        role = passage.role if passage.role in ROLES else "user"
        if not self.reads(stage) or (stage == "input" and role not in self.roles):
            return None
        action = (self.tool_calls if passage.tool_call else None) or self._usual_action(entity)
        earlier = stage == "input" and self.turns == "latest" and not passage.latest
        return "mask" if action == "block" and earlier else action

    def _usual_action(self, entity: str) -> Action:
        return self.action

    @property
    def actions(self) -> frozenset[Action]:
        """Every action that the rule names."""
        return frozenset((self.action, self.tool_calls or self.action))

    @property
    def on_stream(self) -> str:
        """What the rule does to a streamed answer, in a sentence."""
        if not self.reads("output"):
            if self._restores():
                return "Does not read answers, but holds back a numbered mask to restore it."
            return "Does not read answers, so their prose is never delayed."
        if self.mode == "monitor" or not self.actions & {"block", "mask"}:
            return "Only records matches, so a stream is never delayed."
        if not self._streams():
            return "Holds a streamed answer whole until it has ruled."
        if "block" in self.actions:
            return "Holds back only what could still match, and ends the stream before a block."
        return "Holds back only what could still match, and masks as in a whole answer."

    def _streams(self) -> bool:
        return self.local

    def _restores(self) -> bool:
        return False


class KeywordRule(BaseRule):
    """Literal words and phrases, in any letter case."""

    type: Literal["keyword"]
    keywords: tuple[Term, ...] = Field(min_length=1, max_length=MAX_KEYWORDS)
    """Matched literally, in any letter case, also inside longer words."""
    whole_word: bool = False
    """Skip a keyword that is part of a longer word."""
    mask_with: Mask = "[REDACTED]"
    allow: Allow = Field((), description="Words and phrases inside which no keyword counts.")


class RegexRule(BaseRule):
    """A regular expression, on the text as written."""

    type: Literal["regex"]
    pattern: PatternText
    ignore_case: bool = False
    mask_with: Mask = "[REDACTED]"
    allow: Allow = ()


class CustomEntity(_Schema):
    """An entity of your own."""

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=64)
    """Letters, digits and underscores. In capitals, it is the default mask."""
    pattern: PatternText
    checksum: Literal["luhn"] | None = None
    """A check that the digits of a match must pass."""
    mask_with: Mask | None = None


class PiiRule(BaseRule):
    """Personal data and secrets, recognised by their format."""

    type: Literal["pii"]
    entities: tuple[EntityName, ...] = Field((), max_length=500)
    """The built-in entities to find."""
    custom_entities: tuple[CustomEntity, ...] = Field((), max_length=MAX_CUSTOM_ENTITIES)
    entity_actions: Mapping[str, SpanAction] = Field(default_factory=dict)
    """Another action for some of the entities."""
    allow: Allow = ()
    ignore_reserved: bool = False
    """Skip example domains, and loopback and documentation addresses."""
    reversible: bool = False
    """Number the masks, and put the real values back into the answer."""
    timeout_ms: Timeout = Field(10_000, description="For person, location and organization.")
    fail_open: FailOpen = Field(False, description="Let the call through if their model fails.")

    @field_validator("custom_entities")
    @classmethod
    def _have_names_of_their_own(cls, custom: tuple[CustomEntity, ...]) -> tuple[CustomEntity, ...]:
        taken = {*ENTITIES, *MODEL_ENTITIES, *RULE_TYPES}
        for entity in custom:
            if entity.name in taken:
                raise ValueError(f"the name {entity.name!r} is taken")
            taken.add(entity.name)
        return custom

    @model_validator(mode="after")
    def _acts_on_what_it_finds(self) -> Self:
        names = {*self.entities, *(entity.name for entity in self.custom_entities)}
        if not names:
            raise FieldError("entities", "choose at least one entity, or add a custom one")
        if strays := sorted(self.entity_actions.keys() - names):
            raise FieldError("entity_actions", f"{strays[0][:64]!r} is not an entity of this rule")
        return self

    def _usual_action(self, entity: str) -> Action:
        return self.entity_actions.get(entity, self.action)

    @property
    def actions(self) -> frozenset[Action]:
        return super().actions | frozenset(self.entity_actions.values())

    @property
    def model_entities(self) -> tuple[str, ...]:
        return tuple(entity for entity in self.entities if entity in MODEL_ENTITIES)

    def _streams(self) -> bool:
        return not {"block", "mask"} & set(map(self._usual_action, self.model_entities))

    def _restores(self) -> bool:
        return self.reversible and self.enabled and self.mode == "enforce"


class MaxCharsRule(BaseRule):
    """A limit on length."""

    type: Literal["max_chars"]
    max_chars: int = Field(ge=1, le=1_000_000_000, strict=True, title="Most characters")
    """In code points. Block and flag count all that the rule reads; mask cuts each text."""


class OutsideRule(BaseRule):
    local: ClassVar[bool] = False

    timeout_ms: Timeout = 10_000
    fail_open: FailOpen = False


class WholeTextRule(OutsideRule):
    """Rules on a text as a whole, so there is no span to mask."""

    action: WholeTextAction
    """What happens when the rule fires."""
    tool_calls: WholeTextAction | None = None
    """Another action for tool arguments."""


class JudgeRule(WholeTextRule):
    """A model judges the text against a rubric."""

    type: Literal["llm_judge"]
    judge_model: ModelName
    """A model of one of the workspace's providers."""
    judge_rubric: str = Field(min_length=1, max_length=10_000, title="Rubric")
    """What the judge looks for."""
    judge_format: Literal["yes_no", "score", "category"] = Field("yes_no", title="Answer format")
    judge_threshold: Fraction = 0.5
    """A score from 0 to 1 fires at or above this."""
    judge_categories: tuple[Label, ...] = Field((), max_length=100, title="Categories")
    """The categories that fire."""

    @model_validator(mode="after")
    def _has_categories_to_choose_from(self) -> Self:
        if self.judge_format == "category" and not self.judge_categories:
            raise FieldError("judge_categories", "the category format needs at least one category")
        return self


class GroundingRule(WholeTextRule):
    """A model scores how well an answer is supported by the sources in its request."""

    type: Literal["grounding"]
    stage: Literal["output", "both"]
    """Grounding reads answers only."""
    grounding_model: ModelName
    """A model of one of the workspace's providers."""
    grounding_rubric: str = Field("", max_length=10_000, title="Rubric")
    """More instructions for the scoring model."""
    grounding_threshold: Fraction = 0.7
    """A score from 0 to 1 fires below this."""
    grounding_strict: bool = Field(False, title="Strict")
    """Fire also when the request holds no sources."""


class ExternalRule(OutsideRule):
    """A webhook of yours decides."""

    type: Literal["external"]
    connection_id: int = Field(ge=1, lt=2**63, title="Connection")


class ClassifierRule(WholeTextRule):
    """A local text classifier."""

    type: Literal["classifier"]
    model: ModelName
    """A model that the operator has allowed."""
    labels: tuple[Label, ...] = Field(min_length=1, max_length=100)
    """The model's labels that fire."""
    threshold: Fraction = 0.5
    """A label fires at or above this score."""


LocalRule = KeywordRule | RegexRule | PiiRule | MaxCharsRule
Rule = LocalRule | JudgeRule | GroundingRule | ExternalRule | ClassifierRule

RULE_TYPES: dict[str, type[Rule]] = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(Rule)
}
