"""What the protocols' field names mean. A string that no table here excuses is screened."""

import re


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Names, and signed or encrypted values, which a mask would only break. None has a space in it, and
# only a model's name an @.
IDS = _names("""
    model id call_id caller_id item_id tool_call_id tool_use_id file_id file_ids container
    container_id conversation previous_response_id response_id connector_id approval_request_id
    vector_store_ids skill_id server_label server_name namespace tool_name allowed_tools
    system_fingerprint obfuscation ttl prompt_cache_retention signature thought_signature
    thoughtSignature encrypted_content encrypted_index encrypted_stdout fingerprint
""")
# One of a fixed set of words. A value that does not look like one is screened like any other.
ENUMERATIONS = _names("""
    type role object status tool_choice function_call finish_reason native_finish_reason stop_reason
    service_tier encoding_format media_type detail format output_format phase channel effort
    reasoning_effort verbosity truncation include modalities voice execution error_code
    inference_geo
""")

# Encrypted, or credentials for another server, by the type or the field of what holds them.
OPAQUE_IN = {
    "redacted_thinking": {"data"},
    "reasoning.encrypted": {"data"},
    "mcp": {"server_url", "authorization", "headers"},
}
OPAQUE_UNDER = {"mcp_servers": {"url", "authorization_token"}}

# The text again, token by token.
COPIES = _names("logprobs prompt_logprobs token_ids token_id prompt_token_ids __verbose")

# By a block's type, the field whose text its `signature` covers.
SIGNED_TEXT = {"thinking": "thinking", "reasoning.text": "text", "compaction": "content"}

# What holds the answer's own text, which is JSON when structured output was asked for.
ANSWER_TEXT_TYPES = ("", "text", "output_text", "response.output_text.done")

# Free-form JSON, whose keys and numbers are the user's too.
DATA = _names("metadata env attributes input_examples")

SCHEMAS = _names("parameters input_schema output_schema schema guided_json")
SCHEMA_STRUCTURE = _names("type format pattern $ref $id $schema $anchor")
SCHEMA_KEY_LISTS = _names("required propertyOrdering")

# Where `name` is the name of a tool or a schema. Anywhere else it may be a person's.
NAMED_FIELDS = _names("""
    function functions custom function_call tools tool_choice json_schema format mcp_servers skills
""")
TOOL_CALL_FIELDS = _names("tool_calls function_call")
TOOL_CALL_TYPES = ("_call", "tool_use", "_approval_request", "program")
TOOL_RESULT_FIELDS = _names("output outputs results error")
TOOL_RESULT_TYPES = ("_output", "_result")

# Parts that are not text, or may not be, and the fields that hold their bytes or their address.
MEDIA = {
    **dict.fromkeys(_names("image image_url input_image computer_screenshot"), "image"),
    **dict.fromkeys(_names("audio audio_url input_audio output_audio"), "audio"),
    **dict.fromkeys(_names("video video_url input_video"), "video"),
    **dict.fromkeys(_names("file input_file document document_url container_upload"), "file"),
    **dict.fromkeys(_names("image_embeds audio_embeds"), "embeddings"),
    **dict.fromkeys(_names("inline_data inlineData fileData"), "file"),
}
# Compatible servers take these as parts with no `type`.
UNTYPED_MEDIA = _names("""
    image_url input_audio audio_url video_url image_embeds audio_embeds inline_data inlineData
    fileData
""")
# And they take these in a request, beside its text or instead of it.
BINARY_INPUTS = {"images": "image", "prompt_embeds": "embeddings", "prompt_token_ids": "token ids"}
PAYLOADS = frozenset(MEDIA) | _names("url data source file_data file_url")
# Bytes in a field of their own, by the type (or else the field name) of what holds them.
BINARY_FIELDS = {
    "audio": ("data", "audio"),
    "response.audio.delta": ("delta", "audio"),
    "image_generation_call": ("result", "image"),
    "response.image_generation_call.partial_image": ("partial_image_b64", "image"),
}

# What compatible servers add to a stream's events, and is known to be no piece of a text.
WHOLE_EXTRAS = _names("""
    provider citations search_results prompt_filter_results content_filter_results p
""")

# The only names that may appear in a location. Any other key could be the user's own text.
LOCATION_NAMES = _names("""
    messages system instructions input prompt suffix variables choices message delta content text
    refusal reasoning reasoning_content reasoning_details thinking summary arguments name file
    filename file_data source data title context url description annotations url_citation
    citations citation cited_text audio transcript prediction stop stop_sequences stop_details
    user safety_identifier prompt_cache_key response_format action operation code queries result
""").union(DATA, SCHEMAS, NAMED_FIELDS, TOOL_CALL_FIELDS, TOOL_RESULT_FIELDS)

_FIELD_NAME = re.compile(r"[$A-Za-z_][\w.-]*")


def is_structure(key: str, value: str) -> bool:
    if key in ENUMERATIONS:
        return value[:1].isalpha() and " " not in value and "@" not in value
    return key in IDS and " " not in value and ("@" not in value or key == "model")


def is_whole(node: dict[str, object], key: str) -> bool:
    """Whether a field of a stream's event is sure not to continue the same field of another."""
    kind = str(node.get("type"))
    return (
        key in WHOLE_EXTRAS
        or key in COPIES
        or key.endswith(("_id", "Id"))
        or key in OPAQUE_IN.get(kind, ())
        or (key in PAYLOADS and (key in MEDIA or kind in MEDIA))
        or key == BINARY_FIELDS.get(kind, ("",))[0]
    )


def is_field_name(key: str) -> bool:
    """Any other key, such as an address or a number, is screened like a value."""
    return key.isidentifier() or _FIELD_NAME.fullmatch(key) is not None


def locate(parent: str, key: str) -> str:
    name = key if key in LOCATION_NAMES else "*"
    return f"{parent}.{name}" if parent else name
