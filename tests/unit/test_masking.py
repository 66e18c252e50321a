"""Promise 7: secrets are masked, and nothing else is. Fakes are joined here, so scanners stay quiet."""

import random
import string
import time

import pytest

from language.masking import MASK, mask, mask_answer, mask_value


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


VISA = "4111" + "1" * 12
KEYS = [
    "fb_" + noise(43),
    "fb_-" + noise(41) + "-",
    "sk-" + noise(48),
    "sk-" + "proj-" + noise(40) + "_" + noise(60),
    "sk-" + "ant-api03-" + noise(93) + "AA",
    "sk-" + "or-v1-" + noise(64, "0123456789abcdef"),
    "sk-" + "abcdefghijklmnopqrstuvwxyz",
    "sk_" + "live_" + noise(24),
    "ghp" + "_" + noise(36),
    "github" + "_pat_" + noise(22) + "_" + noise(59),
    "glpat" + "-" + noise(20),
    "xoxb" + "-1234567890-1234567890-" + noise(24),
    "AKIA" + noise(16, string.ascii_uppercase),
    "AIza" + noise(35),
    "hf" + "_" + noise(34),
    "SG" + "." + noise(22) + "." + noise(43),
    "123456789" + ":AA" + noise(33),
    "eyJ" + noise(17) + ".eyJ" + noise(30) + "." + noise(43),
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
@pytest.mark.parametrize(
    "frame", ["{}", "use {}.", '{{"x":"{}"}}', "X={} make", "这是{}请保存", "`{}`", "_{}_ ok"]
)
def test_a_key_is_masked_wherever_it_stands(key, frame):
    assert mask(frame.format(key)).replace("_", "") == frame.format(MASK).replace("_", "")


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("my password is {}", "hunter2"),
        ("My password is {}.", "sunshine"),
        ("my password is {} and I live in Oslo", "purple monkey dishwasher"),
        ("the passphrase is {}", "correct horse battery staple"),
        ('the wifi password is "{}", enjoy', "open the door"),
        ("The password for the guest wifi is {}", "Tr0ub4dor&3"),
        ("password for staging: {}", "swordfish"),
        ("I changed my password to {} today", "n3wpass!"),
        ("my password was changed to {}", "swordfish"),
        ("log in with password {} please", "abc123"),
        ("{} is my password", "hunter2"),
        ("Password:\n{}", "swordfish"),
        ("**Password:** {}", "swordfish"),
        ("my password's {}", "swordfish"),
        ("my  password  is  {}", "swordfish"),
        ("my password\xa0is\xa0{}", "swordfish"),
        ("DB_PASSWORD={} ./run", "swordfish"),
        ("DB_PASSWORD={}", "secret"),
        ("psql --password={} -h db", "swordfish"),
        ('{{"password": "{}", "user": "ana"}}', "a b"),
        ("user: ana pass: {}", "x9y8z7"),
        ("mi contraseña es {}", "girasol"),
        ("mon mot de passe est {}", "soleil42"),
        ("mein Passwort lautet {}", "Sonne42"),
        ("minha senha é {}", "girassol"),
        ("мой пароль: {}", "солнце42"),
        ("我的密码是{}，别告诉别人", "abc12345"),
        ("パスワードは{}です", "abc12345"),
        ("my PIN is {}", "4821"),
        ("cvv {}", "123"),
        ("my api key is {}", noise(32, "0123456789abcdef")),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        ("GITHUB_TOKEN={}", noise(40, "0123456789abcdef")),
        ("Authorization: Bearer {}", noise(30)),
        ("Authorization: Basic {}", noise(20) + "=="),
        ("postgres://ana:{}@db.example:5432/app", "p@ss:w0rd"),
        ("redis://:{}@cache", "x"),
        ("https://api.example/v1?api_key={}&page=2", noise(24)),
        ("https://hooks.slack.com/services/{}", "T000/B000/" + noise(24)),
        ("card {} exp 12/29", VISA),
        ("card {} 12/29", "4111 1111 " + "1111 1111"),
        ("pay for order 17 with {}.", "5555-5555-" + "5555-4444"),
        ("amex {}", "3782 822463 " + "10005"),
        ("卡号{}", VISA),
        (
            "key:\n{}\nthanks",
            "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE\nabc\n-----END RSA PRIVATE KEY-----",
        ),
        ("cut short: {}", "-----BEGIN " + "PRIVATE KEY-----\nMIIE"),
    ],
    ids=lambda part: part[:24] if "{}" in part else "",
)
def test_only_the_secret_is_masked(frame, secret):
    assert mask(frame.format(secret)) == frame.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "fixed in commit " + noise(40, "0123456789abcdef"),
        "the key commit is " + noise(40, "0123456789abcdef"),
        "sha256:" + noise(64, "0123456789abcdef"),
        "request 123e4567-e89b-12d3-a456-426614174000",
        "the idempotency key is 123e4567-e89b-12d3-a456-426614174000",
        "call +1 415 555 0132 or +4915112345678",
        "order 112-4111111-1111111",
        "order number " + VISA,
        "parcel 4111111111111112",
        "at 1798886086000 ms",
        "I forgot my password again",
        "my password is too short",
        "the password is in the vault",
        "The password is required.",
        "password reset is on Friday",
        "the password policy is strict",
        "our password manager is 1Password",
        "I need the password to log in",
        "the password for the wifi was changed yesterday",
        "the secret is patience",
        "the key is under the mat",
        "token budget is 4000",
        "my boarding pass: seat 12",
        "I will pin 100 messages",
        "the api key is rotated monthly",
        "see https://example.com:8080/a@b and ssh://git@example.com/x",
        "branch task-add-the-new-login-page-for-admins",
        "sk-learn-is-a-library-for-machine-learning",
        "我忘记密码了",
    ],
)
def test_ordinary_text_survives(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "name",
    ["password", "wifi password", "DB_PASSWORD", "apiKey", "x-api-key", "client_secret", "pin", "密码"],
)
def test_a_value_under_a_secret_name_is_masked_whole(name):
    assert mask_value("plain words", name) == MASK
    assert mask_value({"a": [{name: 1234}]}) == {"a": [{name: MASK}]}


@pytest.mark.parametrize(
    "name", ["token_budget", "password_policy", "key", "max_tokens", "favorite_token", "secret_santa", "spin"]
)
def test_a_value_under_a_harmless_name_survives(name):
    assert mask_value({name: "Ethereum", "n": [1, 2.5, None, True]}) == {
        name: "Ethereum",
        "n": [1, 2.5, None, True],
    }


def test_secrets_inside_a_value_are_masked_names_included():
    value = {KEYS[0]: 1, KEYS[2]: 2, "token": noise(20), "card": int(VISA), "list": [f"use {KEYS[0]}"]}
    masked = {MASK: 1, f"{MASK} 2": 2, "token": MASK, "card": MASK, "list": [f"use {MASK}"]}
    assert mask_value(value) == masked
    assert mask_value(masked) == masked
    assert mask_value({"has_password": True}) == {"has_password": True}


@pytest.mark.parametrize(
    ("before", "answer", "masked"),
    [
        ("What's your password?", "swordfish", MASK),
        ("What's your password?", "sure, it's hunter2 thanks", f"sure, it's {MASK} thanks"),
        ("Please enter your PIN", "4821", MASK),
        ("What's your password?", "no", "no"),
        ("What's your password?", "I forgot it", "I forgot it"),
        ("Which password manager do you use?", "Bitwarden", "Bitwarden"),
        ("When did you change your password?", "Thursday", "Thursday"),
        ("Your password is reset. Where do you live?", "Oslo", "Oslo"),
        (None, "hunter2", "hunter2"),
    ],
)
def test_a_bare_answer_is_masked_when_a_secret_was_asked_for(before, answer, masked):
    assert mask_answer(answer, before) == masked


def test_masking_twice_changes_nothing_more():
    parts = [
        *KEYS[:4],
        VISA,
        MASK,
        noise(24),
        "hunter2",
        "1234",
        "password",
        "is",
        "my",
        "for",
        "token",
        "pin",
    ]
    parts += [
        "secret",
        "to",
        "密码",
        "a://u:",
        "@h",
        "Bearer",
        "?key=",
        '"',
        "'",
        "=",
        ":",
        ".",
        "-",
        "word",
        "\n",
    ]
    rng = random.Random(7)
    for _ in range(5_000):
        text = "".join(part + rng.choice(["", " ", " "]) for part in rng.choices(parts, k=rng.randint(1, 9)))
        assert mask(mask(text)) == mask(text), text


@pytest.mark.parametrize(
    "unit",
    [
        *[
            "a",
            "1",
            "1234 ",
            "eyJ",
            "eyJaaaaaaaaa-",
            "sk-",
            "a://",
            "a://b:",
            "://a:b",
            "?key=",
            "bearer ",
            '"',
            " ",
        ],
        *[
            "password ",
            "password=",
            "password for ",
            'password "',
            "password is a",
            "token:",
            "key aB",
            "密码",
        ],
        *["-----BEGIN " + "PRIVATE KEY-----", "-----BEGIN ", "1234567890:", "token=aB", "_eyJaaaaaaaa"],
    ],
)
def test_hostile_text_does_not_stall_masking(unit):
    text = "password 1234 5678 a://" + unit * (65_536 // len(unit))
    started = time.process_time()
    mask_answer(text, text)
    mask_value(text, text)
    assert time.process_time() - started < 3  # a quadratic rule takes far longer
