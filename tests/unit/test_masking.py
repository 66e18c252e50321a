"""Promise 7: secrets are masked, and nothing else is. Fakes are joined here, so scanners stay quiet."""

import random
import string
import time

import pytest

from language.masking import MASK, mask, mask_value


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
        ('{{"password": "{}", "user": "ana"}}', "blue tiger"),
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
    ["password", "wifi password", "DB_PASSWORD", "apiKey", "x-api-key", "client_secret", "密码"],
)
def test_a_value_under_a_secret_name_is_masked_whole(name):
    assert mask_value("hunter2", name) == MASK
    assert mask_value({"a": [{name: "hunter2"}]}) == {"a": [{name: MASK}]}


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


X = "Zq7" + "fake!9"

GIVEN_AWAY = r"""
DB_PASSWORD_PROD={}
SECRET_KEY_BASE={}
PGPASSWORD={} psql -h db
SMTP_PASS={}
adminPassword2: {}
spring.datasource.password={}
password = {}
password: str = "{}"
os.environ["DB_PASSWORD"] = "{}"
Server=db;User Id=sa;Password={};Encrypt=true
https://example.com/login?user=ana&password={}&next=home
{\"password\": \"{}\"}
<password>{}</password>
<wsse:Password Type="text">{}</wsse:Password>
<add key="DbPassword" value="{}"/>
- name: DB_PASSWORD¶  value: {}
define('DB_PASSWORD', '{}');|odd
user.setPassword("{}")|odd
mysql -p{}
mysqldump -u root -p'{}' shop
sshpass -p {} ssh -p 22 ana@host
docker login -u ana -p {}
redis-cli -h cache -a {} ping
tool --password {} --verbose
curl -u name:{} https://example.com
curl https://example.com --user "name:{}"
CREATE USER ana IDENTIFIED BY '{}';
ALTER ROLE ana WITH PASSWORD '{}';
echo 'ana:{}' | chpasswd
requests.get(url, auth=("ana", "{}"))
smtp.login("ana", "{}")
machine example.com login ana password {}
use {} for the password
Try {} as the wifi password.
{} is my password
the password will be {}
The password has been changed to {}.
I set the admin password to {}
the new password for the router in the hall is now {}, ok?
wifi password - {}
password is: {}
the password is `{}`
My password is {} and I live in Oslo
I reset my password, it's {}|odd
I forgot my password. The new one is {}|odd
Here is the password, {}|odd
Here's the wifi password¶{}|odd
For the password, use {}|odd
login: ana / {}|odd
the username and password are ana and {}|odd
la contraseña del wifi es {}
Das WLAN-Passwort ist {}
| password | {} ||odd
"""


@pytest.mark.parametrize("line", GIVEN_AWAY.strip().split("\n"))
def test_a_password_is_found_by_its_place(line):
    """In a line that is marked `odd`, only one that does not look like a word."""
    frame = line.removesuffix("|odd").replace("¶", "\n")
    for secret in [X, "hunter2"] + ([] if line.endswith("|odd") else ["swordfish"]):
        assert mask(frame.replace("{}", secret)) == frame.replace("{}", MASK)
    assert mask(frame.replace("{}", MASK)) == frame.replace("{}", MASK)


HARMLESS = r"""
max_tokens = "128000"
next_page_token = "CAESBggDEgIIAQ8xYz3k"
MAX_TOTAL_TOKENS=1512
led_pin = 13
password = password.encode("latin1")
return {"access_token": fresh_value, "expires_in": 3600}
click.prompt("Password", hide_input=True)
TOKEN_PATTERN = r"[a-z0-9]+"
password: Redis password to use
pwd = "/home/x"
PWD=/Users/ana/My Projects
OLDPWD=/tmp
Tests pass: 412 of 415
first pass: 1200ms
boarding pass: AB1234X
1Password is down today
LastPass is Dana's choice
password = request.json['password']
password = getpass()
password = await prompt(user)
self.password = password
connect(user=name, password=given)
password = settings.DB_PASSWORD
password: userPassword,
const { password } = req.body;
def login(user: str, password: str) -> None:
if password == confirmation:
password: ${{ secrets.DB_PASSWORD }}
DB_PASSWORD=$DB_PASS
DB_PASSWORD=
DB_PASSWORD_FILE=/run/secrets/db
PASSWORD_MIN_LENGTH=12
PASSWORD_HASHER=argon2id
API_KEY=your_api_key_here
api_key = os.getenv("API_KEY")
token = tokenizer.encode(text)
password: ********
"password": "Enter your password"
fields = ("password", "email")
<input type="password" name="password">
<password>${env.PASSWORD}</password>
<label for="password">Password</label>
postgres://ana:${PASSWORD}@db/app
Authorization: Bearer $TOKEN
mysql -u root -p shop
mkdir -p build2024
docker run -u 1000:1000 -p 8080:80 app
ssh -p2222 ana@host
curl -u ana:$TOKEN https://example.com
Failed password for root from 10.0.0.1 port 22 ssh2
password authentication failed for user "ana42"
The password must be 12 characters long
The password will be emailed tomorrow
the password is case sensitive
The password is part of the handbook
my password is Dana's birthday
Sharing a password is theft
The trouble with my password is typos
I reset the password on db-1742
I forgot my password and my laptop is Latitude7420
Use Bitwarden for the password
ask user42 for the password
Reset your password to continue
password hashing uses argon2id
the cache key is a8Fk29dLq0Zx7Bv3Nm5Tr1
the secret is persistence
the token is ERC-20
I will pin 2024 roadmaps
| username | password | role |
customer 4915112345678
IBAN DE89 4111 1111 1111 1111 00
user_id=4111111111111111
the claim number is 4111111111111111
https://example.com/status/4111111111111111
"""


@pytest.mark.parametrize("text", HARMLESS.strip().split("\n"))
def test_look_alikes_survive(text):
    assert mask(text) == text
    assert mask_value(text, "note") == text


@pytest.mark.parametrize("lead", ["for the booking:", "My card for the order:", "card number", "Here it is"])
def test_a_card_is_masked_whatever_it_is_for(lead):
    assert mask(f"{lead} {VISA}") == f"{lead} {MASK}"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_tokens", "128000"),
        ("next_page_token", noise(30)),
        ("key", noise(30)),
        ("led_pin", 13),
        ("pin", "v1.2.3"),
        ("pwd", "/home/x"),
        ("password", "in the vault"),
        ("password", "ask Dana"),
        ("password", {"min_length": 12, "rotated": "2026-03-01", "owner": "ana42"}),
        ("api_key", "pending"),
        ("api_key", "${OPENAI_API_KEY}"),
        ("secret", "surprise party"),
        ("token", "USDC"),
        ("credentials", {"username": "Ana.Smith42"}),
        ("phone", "4915112345678"),
        ("order_id", VISA),
        ("customers", {VISA: "Ana", "4915112345678": "Bo"}),
    ],
)
def test_a_doubtful_value_is_left_alone(key, value):
    assert mask_value(value, key) == value


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        ({"password": "purple monkey dishwasher"}, {"password": MASK}),
        ({"password": "it is hunter2 for now"}, {"password": f"it is {MASK} for now"}),
        ({"pin": 4821}, {"pin": MASK}),
        ({"passwords": {"wifi": "hunter2"}}, {"passwords": {"wifi": MASK}}),
        ({"api_keys": {"acme": noise(24)}}, {"api_keys": {"acme": MASK}}),
        ({"name": "DB_PASSWORD", "value": "swordfish"}, {"name": "DB_PASSWORD", "value": MASK}),
    ],
)
def test_a_value_is_judged_with_the_names_around_it(value, masked):
    assert mask_value(value) == masked


def test_no_mix_of_pieces_lets_a_key_through():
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
        assert KEYS[5] not in mask(f"{text} {KEYS[5]} {text}"), text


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

    mask_value(text, text)
    assert time.process_time() - started < 3  # a quadratic rule takes far longer


def test_any_repeated_mix_of_pieces_takes_linear_time():
    pieces = ["password", "key", "token", "pin", "is", "for", "aB", "1", "-p", "-u", "://", "login", "密码"]
    pieces += list(" =:\"'(<>[/@,.*`\\\n")
    rng = random.Random(7)
    for _ in range(150):
        unit = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        started = time.process_time()
        mask(unit * (65_536 // len(unit)))
        assert time.process_time() - started < 3, unit
