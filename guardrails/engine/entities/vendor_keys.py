"""Keys and tokens that announce themselves with a vendor's prefix.

Vendors lengthen their keys without notice, so each format gives a least length and the match runs
to the end of the key. Nothing is refused once it is that long, which keeps the search linear.
"""

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import END, ESCAPE, START

_ALNUM = "[A-Za-z0-9]"
_HEX = "[0-9a-f]"
_BASE64 = "[A-Za-z0-9+/]"
_BASE64_REST = "[A-Za-z0-9+/=]*+"
_URL_SAFE = "[A-Za-z0-9_-]"
_DOTTED_PARTS = rf"(?:\.{_URL_SAFE}{{2,}}+)*+"
# Tells a key from a name such as `hf_hub_download_with_progress_and_retries`.
_LOOKS_RANDOM = r"(?=[a-z_-]{0,24}[A-Z0-9]|[a-z]{16})(?![xX]{8})"


def _format(prefix: str, body: str, least: int, rest: str = "") -> Detector:
    return Detector(
        pattern=rf"{START}(?:{prefix})(?={body}{{{least}}}){_LOOKS_RANDOM}{_URL_SAFE}++{rest}",
        trigger=rf"(?:{prefix}){body}{{8}}",
        reach=40,
    )


def _key(name: str, title: str, matches: str, *detectors: Detector) -> Entity:
    return Entity(
        name=name,
        title=title,
        group="secret",
        matches=matches,
        leaves="The prefix alone, or with too little after it",
        detectors=detectors,
    )


_OPENAI = Detector(
    # Many services copy this prefix. A long run, or capitals with digits, tells a key from a slug.
    pattern=rf"{START}sk-(?!ant-|or-v1-|hb-|[xX]{{8}})(?=(?:proj|svcacct|admin)-{_LOOKS_RANDOM}"
    rf"|{_URL_SAFE}{{0,24}}?{_ALNUM}{{18}}|(?={_URL_SAFE}{{0,24}}[A-Z]){_URL_SAFE}{{0,24}}[0-9])"
    rf"{_URL_SAFE}{{20,}}+",
    trigger=rf"sk-{_URL_SAFE}{{20}}",
    reach=23,
)
_AWS = Detector(
    pattern=rf"{START}(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}}{END}",
    trigger="(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    reach=20,
)
_SLACK_WEBHOOK = Detector(
    pattern=r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{24,}+",
    trigger=r"hooks\.slack\.com/",
    reach=16,
)
_DISCORD_WEBHOOK = Detector(
    pattern=rf"discord(?:app)?\.com/api/(?:v[0-9]{{1,2}}/)?webhooks/[0-9]{{17,20}}/{_URL_SAFE}{{60,}}+",
    trigger=r"discord(?:app)?\.com/api/",
    reach=19,
)
# In a URL the number follows `/bot`, so a letter may touch it.
_AFTER_NO_DIGIT = rf"(?:(?<![0-9%]|\\u)|(?<={ESCAPE}))"
_TELEGRAM = Detector(
    pattern=rf"{_AFTER_NO_DIGIT}[0-9]{{8,12}}:AA{_URL_SAFE}{{32,}}+", trigger=r"\d:AA", reach=15
)
_JWT = Detector(
    # After `-` or `_` the header is bounded tightly: the same run could start a candidate again.
    pattern=rf"{START}(?:(?<![_-])ey[JA]{_URL_SAFE}{{8,8192}}+|ey[JA]{_URL_SAFE}{{8,100}}+)\."
    rf"(?:ey[JA]{_URL_SAFE}++(?:\.{_URL_SAFE}++)?"
    rf"|{_URL_SAFE}*+(?:\.{_URL_SAFE}{{8,}}+){{1,3}})",
    trigger=rf"ey[JA]{_URL_SAFE}{{8}}",
    reach=11,
)

VENDOR_KEYS = (
    Entity(
        name="api_key_openai",
        title="OpenAI API key",
        group="secret",
        matches="`sk-`, `sk-proj-`, `sk-svcacct-`, `sk-admin-`, and other services' `sk-` keys",
        leaves="`sk-learn`, `task-` and other words that contain `sk-`",
        detectors=(_OPENAI,),
    ),
    _key("api_key_anthropic", "Anthropic API key", "`sk-ant-`", _format("sk-ant-", _URL_SAFE, 24)),
    _key(
        "api_key_google",
        "Google API key or OAuth secret",
        "`AIza`, `GOCSPX-`, `ya29.`",
        _format("AIza|GOCSPX-", _URL_SAFE, 28),
        _format(r"ya29\.(?:c\.)?", _URL_SAFE, 30, _DOTTED_PARTS),
    ),
    _key(
        "api_key_openrouter", "OpenRouter API key", "`sk-or-v1-`", _format("sk-or-v1-", _ALNUM, 32)
    ),
    _key("api_key_groq", "Groq API key", "`gsk_`", _format("gsk_", _ALNUM, 40)),
    _key("api_key_xai", "xAI API key", "`xai-`", _format("xai-", "[A-Za-z0-9_]", 40)),
    _key("api_key_perplexity", "Perplexity API key", "`pplx-`", _format("pplx-", _ALNUM, 40)),
    _key(
        "huggingface_token",
        "Hugging Face token",
        "`hf_`, `api_org_`",
        _format("hf_|api_org_", _ALNUM, 34),
    ),
    _key("replicate_token", "Replicate token", "`r8_`", _format("r8_", _URL_SAFE, 37)),
    _key("langsmith_key", "LangSmith API key", "`lsv2_`", _format("lsv2_(?:pt|sk)_", _HEX, 32)),
    _key(
        "holdback_key",
        "Holdback relay key or access token",
        "`sk-hb-`, `hb-pat-`",
        _format("sk-hb-|hb-pat-", _URL_SAFE, 43),
    ),
    _key("aws_access_key", "AWS access key ID", "`AKIA`, `ASIA`, `ABIA`, `ACCA`", _AWS),
    _key(
        "api_key_bedrock",
        "Amazon Bedrock API key",
        "`ABSK`, `bedrock-api-key-`",
        _format("ABSK|bedrock-api-key-", _BASE64, 100, _BASE64_REST),
    ),
    _key(
        "digitalocean_token",
        "DigitalOcean token",
        "`dop_v1_`, `doo_v1_`, `dor_v1_`",
        _format("do[por]_v1_", _HEX, 64),
    ),
    _key("databricks_token", "Databricks token", "`dapi`", _format("dapi", _HEX, 32)),
    _key(
        "supabase_key",
        "Supabase secret key or token",
        "`sb_secret_`, `sbp_`",
        _format("sb_secret_|sbp_", _URL_SAFE, 30),
    ),
    _key(
        "vault_token",
        "HashiCorp Vault token",
        "`hvs.`, `hvb.`, `hvr.`. The older `s.` only as an assigned value",
        _format(r"hv[sbr]\.", _URL_SAFE, 24, r"(?:\.[A-Za-z0-9]{5}(?![A-Za-z0-9]))?"),
    ),
    _key(
        "github_token",
        "GitHub token",
        "`ghp_`, `gho_`, `ghu_`, `ghs_`, `ghr_`, `github_pat_`",
        _format(
            "gh[pousr]_|github_pat_", _URL_SAFE, 30, rf"(?:\.eyJ{_URL_SAFE}++{_DOTTED_PARTS})?"
        ),
    ),
    _key(
        "gitlab_token",
        "GitLab token",
        "`glpat-`, `gldt-`, `glrt-`, `glcbt-`, `glptt-`, `gloas-`, `glagent-` and their kin",
        _format(
            "gl(?:pat|dt|rtr?|cbt|ptt|ft|imt|agent|oas|soat|ffct)-|GR1348941",
            _URL_SAFE,
            20,
            r"(?:(?:\.[0-9a-z]{2})?\.[0-9a-z]{9,}+)?",
        ),
    ),
    _key(
        "slack_token",
        "Slack token or webhook",
        "`xoxb-`, `xoxp-`, `xapp-` and their kin; `hooks.slack.com` URLs",
        _format(r"(?:xoxe\.)?xox[abcdeprs]-|xapp-", _URL_SAFE, 16),
        _SLACK_WEBHOOK,
    ),
    _key(
        "discord_webhook",
        "Discord webhook",
        "`discord.com/api/webhooks/` URLs, also with a version",
        _DISCORD_WEBHOOK,
    ),
    _key("telegram_bot_token", "Telegram bot token", "A bot's number, then `:AA`", _TELEGRAM),
    _key(
        "stripe_key",
        "Stripe secret key",
        "`sk_live_`, `sk_test_`, `rk_live_`, `rk_test_`, `whsec_`",
        _format("[sr]k_(?:live|test)_|whsec_", _BASE64, 16, _BASE64_REST),
    ),
    _key(
        "shopify_token",
        "Shopify token",
        "`shpat_`, `shpca_`, `shppa_`, `shpss_`, `shprt_`",
        _format("shp(?:at|ca|pa|ss|rt)_", _ALNUM, 32),
    ),
    _key(
        "sendgrid_key",
        "SendGrid API key",
        "`SG.` and two parts",
        _format(rf"SG\.{_URL_SAFE}{{22}}\.", _URL_SAFE, 40),
    ),
    _key(
        "twilio_key", "Twilio API key", "`SK` and 32 hex digits", _format("SK", "[0-9a-fA-F]", 32)
    ),
    _key("npm_token", "npm token", "`npm_`", _format("npm_", _ALNUM, 36)),
    _key("pypi_token", "PyPI token", "`pypi-Ag`", _format("pypi-Ag", _URL_SAFE, 50)),
    _key("rubygems_key", "RubyGems API key", "`rubygems_`", _format("rubygems_", _HEX, 48)),
    _key(
        "docker_token",
        "Docker Hub token",
        "`dckr_pat_`, `dckr_oat_`",
        _format("dckr_[po]at_", _URL_SAFE, 24),
    ),
    _key(
        "atlassian_token",
        "Atlassian API token",
        "`ATATT3`",
        _format("ATATT3", _URL_SAFE, 60, "(?:=[0-9A-F]{8})?"),
    ),
    _key("linear_key", "Linear API key", "`lin_api_`", _format("lin_api_", _ALNUM, 40)),
    _key("notion_token", "Notion token", "`ntn_`", _format("ntn_", _ALNUM, 40)),
    Entity(
        name="jwt",
        title="JSON Web Token",
        group="secret",
        matches="Signed, unsigned and encrypted tokens, and one cut off after its claims",
        leaves="Base64 JSON that is not in dotted parts",
        detectors=(_JWT,),
    ),
)
