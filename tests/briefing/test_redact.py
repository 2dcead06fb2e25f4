import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aa_ma.system.redact import MASK, mask
from tests.repo import SHARED, needs_shared

RANDOM = "Zx81kQw7Lm20pRt5Vb93nYc4"
BEGIN, END = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----"

# Each is a text with {} where the secret stands, and the secret.
SECRETS = [
    *(
        ("use {} here", prefix + RANDOM + RANDOM[:12])
        for prefix in ("sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_")
    ),
    ("id {}.", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("jwt {}", f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}"),
    ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM}"),
    ("Authorization: Bearer {}", RANDOM),
    ("Authorization: Bearer {}", "abcdefghijklmnop"),
    ("-H 'authorization: Basic {}' next", "dXNlcjpwYXNz"),
    ('{{"Authorization": "{}"}}', RANDOM),
    ("send bearer {} along", RANDOM),
    ("Cookie: {}", f"session={RANDOM}; theme=dark"),
    ("a\n{}\nb", f"{BEGIN}\nMIIEowIBAAKCAQEA\nabc\n{END}"),
    ("{}\nand then it broke", f"{BEGIN}\nMIIEowIBAAKCAQEA{RANDOM}"),
    ("postgres://app:{}@db/main", "hunter"),
    ("redis://:{}@cache:6379", "p@ss:w0rd"),
    ("curl -s -u me:{} https://example.invalid", "hunter"),
    ("export DB_PASSWORD={}", "hunter"),
    ("DB_PASS={} make", "hunter"),
    ("password={} next", "a&b;c,d(e"),
    ("Server=x;Password={};Database=y", "hunter"),
    ("https://example.invalid/?token={}&page=2", "abcdef"),
    ("AWS_SECRET_ACCESS_KEY = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ("SECRET_KEY_BASE={}", RANDOM),
    ("STRIPE_KEY={}", RANDOM),
    ("db:\n  password: {}\n  port: 5432", "hunter"),
    ("x-api-key: {} was sent", RANDOM),
    ('{{"client_secret": "{}", "a": 1}}', "two words"),
    ('{{\\"apiKey\\":\\"{}\\"}}', "abc"),
    ("token  :=  '{}'", "abc"),
    ("**Password:** `{}`", "hunter2"),
    ("my password is {}.", "hunter2"),
    ("login --password {} --force", "hunter2"),
    ("token={} end", "a1" * 400),
    ("トークンは{}です", "ghp_" + RANDOM),
    ("bot {}", f"123456789:AA{RANDOM}{RANDOM[:9]}"),
    ("https://discord.com/api/webhooks/{}", f"123456789012345678/{RANDOM}{RANDOM}"),
    ("Authorization: Api-Key {}", RANDOM),
    ("Cookie: {}", f"a=1; session={RANDOM}"),
    ("git clone https://{}@example.invalid/a.git", "ab12" * 10),
    ("https://example.invalid/f?sv=2&sig={}&x=1", f"{RANDOM}%2B"),
    ("curl https://example.invalid \\\n  --user=me:{}", "hunter"),
    ("mysql -u root -p{} shop", "hunter"),
    ("docker login -u me -p '{}' example.invalid", "hunter"),
    ("here is the API key: {} for you", RANDOM),
    ("my api key is {}", RANDOM),
    ("use the token {} for it", RANDOM * 2),
    ("CREATE USER app WITH PASSWORD '{}';", "hunter2"),
    ("<password>{}</password>", "hunter"),
    ("DB_PASSWORD='{}'", "$uper$ecret1"),
    ("db_password = {}  # local", "hunter"),
    ("db_pass: {}", "hunter2"),
    ('PASSWORD: str = "{}"', "hunter"),
    ("password=b'{}'", "hunter"),
    ('password = """{}"""', "hunter"),
]
PROSE = [
    "Rotate the API key before Friday, and keep the password out of the logs.",
    "The token: see the vault.",
    "The bearer token is sent in the Authorization header.",
    "Authorization: Bearer tokens expire after an hour.",
    "The primary key is user_id2, and the password is required.",
    f"A PEM file starts with {BEGIN} and is long.",
    "max_tokens=4096 TOKEN_LIMIT=100000 token=500 TOKEN_FILE=/run/secrets/a1",
    "token = tokens[0]; password = os.environ['DB']; secret=get_secret()",
    "password=$DB_PASSWORD token=<yours> api_key={key} key=value sort_key=name",
    "def login(password: str, token: Token | None = None)",
    "Second pass: 12 tests; PWD=/home/me; if token == expected",
    "https://example.invalid:8080/a@b and git@example.invalid:me/repo.git",
    "task-management-for-everyone-at-large, commit 5f6d669e0c1b2a3d4e5f60718293a4b5c6d7e8f9",
    "pass --token TOKEN to it",
    "Client(api_key=api_key, token=config.token)",
    "password=$DB_PASSWORD2 token=%TOKEN2% secret=${S1} password: ****",
    "the branch sk-learn-compatible-estimator",
    "http://localhost:3000?email=me@example.invalid",
    "mysql -u root -p shop; docker run --name mysql -p3306:3306 mysql",
    "Keep the API key secret. The API key: see the vault.",
]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_masked_and_nothing_around_it(text, secret):
    masked = mask(text.format(secret))
    assert masked == text.format(MASK)
    assert mask(masked) == masked


@pytest.mark.parametrize("text", PROSE)
def test_prose_and_code_about_keys_survive(text):
    assert mask(text) == text


PIECES = ["password", "token", "key", "_", "=", ": ", ":", " ", "\n", '"', "'", "`", "a1", "abc"]
PIECES += ["://", "@", "Bearer ", "Authorization: ", "ghp_", RANDOM, BEGIN, END, MASK, ";", "."]


@pytest.mark.slow
@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "unit",
    [
        "eyJ-",
        "eyJabcdefgh.",
        BEGIN,
        "://a:",
        "key=",
        "key_",
        "bearer ",
        "curl ",
        "key ",
        "mysql ",
        "docker login ",
        "<password>",
        "sk-a-",
    ],
)
def test_long_repetitive_text_does_not_hang(unit):
    """Quadratic work would take many minutes over these."""
    assert mask(unit * (200_000 // len(unit)) + " end").endswith(" end")


@needs_shared
def test_the_real_tasks_hold_no_secret_and_come_through_unchanged():
    for path in (SHARED / "corpus").glob("*/*/*"):
        for line in path.read_text("utf-8").splitlines():
            assert mask(line) == line
