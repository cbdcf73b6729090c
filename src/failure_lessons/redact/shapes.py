"""The table of what secrets and private details look like.

To add a provider's token, add its pattern to the right kind in `SECRETS`, and make sure that one of
that kind's keywords is part of every such token.

Patterns are compiled with `re.VERBOSE`, so a space is written `[ ]`. Each starts at a literal or at
the start of a word, and repeats only within a bound, so that the time is linear in the text.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from failure_lessons.redact import lookalikes


class Shape(NamedTuple):
    """One way in which a sensitive value is written."""

    #: If it has a group named `value`, only that group is sensitive.
    pattern: str
    #: A further test of the value, where the pattern also matches harmless text.
    confirm: Callable[[str], bool] | None = None
    #: Whether a value may run over several lines, so that the whole text must be searched.
    spans_lines: bool = False


class SensitiveKind(NamedTuple):
    """A kind of sensitive value, and its shapes."""

    #: What findings and markers call it, as in "[redacted cloud key]".
    name: str
    #: In lower case. A line with none of these is not searched, which saves most of the time.
    keywords: list[str]
    shapes: list[Shape]


HOME_PATH = "home path"

# A hyphen joins a token to the word before it, unless it is a diff's mark for a removed line.
_NOT_AFTER_A_WORD = r"(?<![\w.~}>]-)"
_START = rf"(?<!\w){_NOT_AFTER_A_WORD}"

#: The end of a name that holds a secret, as in `db_password` or `apiKey`.
_SECRET_NAME = r"""
    (?i: pass(?:word|wd|phrase)
       | secret(?:[_-]?(?:access[_-]?)?key)?
       | (?:api|access|account|private)[_-]?key
       | (?:access|auth|api|refresh|bot|session)[_-]?token )
"""
_GAP = r"[ \t]{0,4}"
_ASSIGNMENT = rf"{_GAP} (?: := | => | [:=] ) {_GAP}"


def _tokens(*patterns: str) -> list[Shape]:
    """Return the shape of tokens that start a word, and are known by their provider's prefix."""
    return [Shape(f"{_START}(?:{'|'.join(patterns)})", lookalikes.is_real)]


_PRIVATE_KEY = Shape(
    r"""
    -----BEGIN[ ][A-Z ]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
    # The body may be quoted, in a diff, or in a string with escaped line ends.
    (?: [\s>+] | \\n | [\w/=] | [:,."'] | -(?!----) ){16,12000}+
    (?: -----END[ ][A-Z ]{1,50}----- )?
    """,
    lookalikes.has_key_material,
    spans_lines=True,
)

_PASSWORD_KEYWORDS = [
    "passw",
    "passp",
    "_pass=",
    "_pwd=",
    "secret",
    "key",
    "token",
    "curl ",
    "mysql ",
]
_ASSIGNED_PASSWORDS = [
    # "password": "correct-h0rse", also inside a string, where the quotes are escaped
    Shape(
        rf"""
        {_SECRET_NAME} \\?["']? {_ASSIGNMENT}
        \\?(?P<quote>["']) (?P<value>[^\n]{{4,200}}?) \\?(?P=quote)
        """,
        lookalikes.is_quoted_password,
    ),
    # passphrase = "three or more words"
    Shape(
        rf"""
        {_SECRET_NAME} ["']? {_ASSIGNMENT}
        (?P<quote>["']) (?P<value>[a-z]{{2,20}}(?:[ ][a-z]{{1,20}}){{2,11}}) (?P=quote)
        """,
        lookalikes.is_passphrase,
    ),
    # The same without quotes, or as `token` in a URL's query
    Shape(
        rf"""
        (?: {_SECRET_NAME} | TOKEN | [?&]token ) {_GAP} [:=] {_GAP}
        (?P<value>[^\s"'`,;&=][^\s"'`,;&]{{5,500}})
        """,
        lookalikes.is_unquoted_password,
    ),
]
_PASSWORDS_IN_COMMANDS_AND_PROSE = [
    # In Markdown: a bold or italic label, and then a code span
    Shape(
        _SECRET_NAME + r"[*_]{0,2} : [*_]{0,2} [ ]{1,4} `(?P<value>[^\s`]{6,200})`",
        lookalikes.is_unquoted_password,
    ),
    # A shell's variable, such as PGPASSWORD
    Shape(
        r"""(?:PASSWORD|_PASS|_PWD) = (?P<value>[^\s"'`;&/=][^\s"'`;&]{3,200})""",
        lookalikes.is_shell_password,
    ),
    # An option of a command
    Shape(
        r"""
        (?: --password[ ]
          | \bcurl[ ] [^\n]{0,200}? (?:-u|--user)[ ] [^\s:]{1,100} :
          | \bmysql[ ] [^\n]{0,200}? [ ]-p )
        (?P<value>[^\s"'`]{6,200})
        """,
        lookalikes.is_unquoted_password,
    ),
    # In a sentence: "The password is ..."
    Shape(
        _SECRET_NAME + r"""[ ]is[ ] ["'`]? (?P<value>[^\s"'`,;]{7,200}[^\s"'`,;.])""",
        lookalikes.is_password_in_prose,
    ),
]

_GITHUB_PREFIXES = ["ghp_", "gho_", "ghu_", "ghs_", "ghr_"]

#: Where two kinds match at the same place, the earlier one names the leak.
SECRETS = [
    SensitiveKind("private key", ["private key"], [_PRIVATE_KEY]),
    SensitiveKind(
        "cloud key",
        ["akia", "asia", "aiza", "ya29.", "_v1_", "gocspx-"],
        _tokens(
            r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS access key
            r"AIza[\w-]{35}",  # Google API key
            r"ya29\.[\w.-]{20,2000}",  # Google OAuth token
            r"do[por]_v1_[a-f0-9]{64}",  # DigitalOcean
            r"GOCSPX-[\w-]{20,60}",  # Google OAuth client secret
        ),
    ),
    SensitiveKind(
        "forge token",
        [*_GITHUB_PREFIXES, "github_pat_", "glpat-", "glptt-", "gldt-", "glrt-", "atbb"],
        _tokens(
            r"gh[pousr]_[A-Za-z0-9]{20,255}",  # GitHub
            r"github_pat_\w{20,255}",  # GitHub, fine-grained
            r"gl(?:pat|ptt|dt|rt)-[\w.-]{20,255}",  # GitLab
            r"ATBB\w{24,255}",  # Bitbucket
        ),
    ),
    SensitiveKind(
        "registry token",
        ["npm_", "pypi-ag", "rubygems_", "dckr_pat_", "cio"],
        _tokens(
            r"npm_[A-Za-z0-9]{30,255}",
            r"pypi-Ag[\w-]{30,2000}",
            r"rubygems_[a-f0-9]{48}",
            r"dckr_pat_[\w-]{20,255}",  # Docker Hub
            r"cio[A-Za-z0-9]{32}(?!\w)",  # Cargo
        ),
    ),
    SensitiveKind(
        "chat token",
        ["xox", "xapp-", ":aa", "hooks"],
        _tokens(
            r"xox[abeprs]-[\w-]{10,255}",  # Slack
            r"xapp-\d-[\w-]{10,255}",  # Slack app
            r"\d{8,10}:AA[\w-]{33}",  # Telegram bot
            r"hooks\.slack\.com/services/[\w/]{20,255}",
            r"discord(?:app)?\.com/api/webhooks/[\w/-]{20,255}",
        ),
    ),
    SensitiveKind(
        "payment key",
        ["k_live_", "k_test_", "whsec_", "sq0", "shpat_", "shpss_"],
        _tokens(
            r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,255}",  # Stripe
            r"whsec_[A-Za-z0-9]{24,255}",  # Stripe webhook
            r"sq0(?:atp|csp)-[\w-]{22,60}",  # Square
            r"shp(?:at|ss)_[a-f0-9]{32}",  # Shopify
        ),
    ),
    SensitiveKind(
        "model-provider key",
        ["sk-", "hf_", "gsk_", "xai-"],
        _tokens(
            r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,500}",  # Anthropic, OpenAI, OpenRouter
            r"sk-[A-Za-z0-9]{32,255}",  # OpenAI's older keys
            r"hf_[A-Za-z0-9]{30,255}",  # Hugging Face
            r"gsk_[A-Za-z0-9]{40,255}",  # Groq
            r"xai-[A-Za-z0-9]{40,255}",
        ),
    ),
    SensitiveKind(
        "JWT",
        ["eyj"],
        # The header and the payload are JSON in base64, where `{"` becomes `eyJ`.
        _tokens(r"eyJ[\w-]{8,4000}+ \. eyJ[\w-]{4,8000}+ \. [\w-]{0,4000}"),
    ),
    SensitiveKind(
        "URL password",
        ["://"],
        [Shape(r":// [^\s/:@]{0,100}+ : (?P<value>[^\s/]{1,200}) @ [\w\[]", lookalikes.is_real)],
    ),
    SensitiveKind(
        "authorization header",
        ["authorization", "bearer "],
        [
            Shape(
                rf"""
                (?i:authorization) ["']? {_GAP} [:=] {_GAP} ["']?
                (?i:bearer|basic|token) [ \t]{{1,4}} (?P<value>[\w.~+/=-]{{8,4000}})
                """,
                lookalikes.is_header_credential,
            ),
            Shape(r"\bBearer[ ] (?P<value>[\w.~+/=-]{20,4000})", lookalikes.is_random),
        ],
    ),
    SensitiveKind("password", _PASSWORD_KEYWORDS, _ASSIGNED_PASSWORDS),
    # A test runner or a person may have cut a token short.
    SensitiveKind(
        "part of a token",
        [*_GITHUB_PREFIXES, "sk-", "k_live_", "xox", "glpat-", "akia", "aiza"],
        [
            Shape(
                rf"""
                {_START} (?:gh[pousr]_|sk-(?:ant|proj)-|[sr]k_live_|xox[bp]-|glpat-|AKIA|AIza)
                [\w-]{{8,255}}
                """,
                lookalikes.is_random,
            )
        ],
    ),
    SensitiveKind("password", _PASSWORD_KEYWORDS, _PASSWORDS_IN_COMMANDS_AND_PROSE),
    SensitiveKind(
        "cookie",
        ["cookie: "],
        [
            Shape(
                r"(?i:\bcookie):[ ] [\w.-]{1,60} = (?P<value>[\w%.+/=-]{20,4000})",
                lookalikes.is_random,
            )
        ],
    ),
]

_HOME_FOLDER = Shape(
    rf"""
    (?: (?<![\w.~}}>]) {_NOT_AFTER_A_WORD}                       # not inside a longer path
        (?<!GET[ ]) (?<!PUT[ ]) (?<!POST[ ]) (?<!DELETE[ ])      # not the route of a request
        /(?:Users|home)/
      | \b[A-Za-z]: [\\/]{{1,2}} Users [\\/]{{1,2}} )            # on Windows
    \w[\w.-]{{0,63}}                                             # the user's name
    """
)
_EMAIL_ADDRESS = Shape(
    r"""
    (?<![\w.+%:/-]) [\w.+%-]{1,64}+                  # not the user or the password in a URL
    @ (?:[A-Za-z0-9-]{1,63}+\.){1,8} [A-Za-z]{2,24}+
    (?![\w-]|:\w)                                    # not a remote such as user@host:path
    """,
    lookalikes.is_personal_address,
)
_UUID_OF_A_SESSION = Shape(
    r"""
    (?i:session|conversation|thread|rollout|\.claude/projects) [^\n]{0,80}?
    (?P<value>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})
    """
)

PRIVATE_DETAILS = [
    SensitiveKind(
        HOME_PATH,
        ["users", "/home/", "-home-"],
        [
            _HOME_FOLDER,
            # Claude Code names a project's folder after its path, with hyphens for the slashes.
            Shape(r"\.claude/projects/ (?P<value>-(?:Users|home)-\w{1,64})"),
        ],
    ),
    SensitiveKind("e-mail address", ["@"], [_EMAIL_ADDRESS]),
    SensitiveKind(
        "agent session id",
        ["session", "conversation", "thread", "rollout", ".claude/"],
        [_UUID_OF_A_SESSION, Shape(r"\bsession_01[A-Za-z0-9]{20,30}")],
    ),
]
