"""The console in headless Chromium: `make test-console`. CHROMIUM names a browser that is not on PATH."""

import os
import re
import shutil
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright

from factbus import Place
from tests.integration.test_console import write_all

WHATSAPP, GROUP = Place("whatsapp", "1555"), Place("slack", "U7", "C1")
PANELS = ["Pipeline", "Facts", "Graph", "Conflicts", "Failed messages", "Try it"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "<img src=x onerror=alert(1)><u>"

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on any console error, and on any request to a second origin.

    Chromium logs each failed request as an error; a test that causes some names them in `page.expected`.
    """
    with browser.new_context(locale="en-US") as context:
        page, errors = context.new_page(), []
        page.expected, page.requested = (), []
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: errors.append(f"a script ran: {dialog.message}"))
        page.on("request", lambda request: page.requested.append(request.url))
        yield page
        origin = re.match(r"http://[^/]+/", page.url)[0]
        assert [url for url in page.requested if not url.startswith(origin)] == []
        assert [error for error in errors if not any(part in error for part in page.expected)] == []


def enter(page, space, panel=None):
    page.goto(f"{space.stack.url}/#token={space.admin_token}")
    expect(page.locator("#connection")).to_have_text("Live")
    if panel:
        go(page, panel)


def go(page, panel):
    page.get_by_role("navigation").get_by_role("link", name=panel).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(panel)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def fail(space, model, text, place, **fields):
    model.mode = "rubbish"
    assert space.say(text, place, **fields).status == "failed"
    model.mode = "ok"


def test_only_an_admin_token_signs_in_and_signing_out_leaves_nothing(page, space):
    page.expected = ("401", "403")
    page.goto(space.stack.url)
    for token, refusal in [
        ("wrong", "unknown or revoked"),
        (space.token("bot"), "role admin"),
        ("é x", "no spaces"),
    ]:
        page.get_by_label("Admin token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    page.get_by_label("Admin token").fill(f" {space.admin_token} ")
    page.keyboard.press("Enter")
    expect(page.locator("#identity")).to_have_text(f"root in {space.name}")
    press(page, "Sign out")
    expect(page.get_by_label("Admin token")).to_be_visible()
    assert space.name not in page.content()
    assert page.evaluate("() => sessionStorage.length") == 0


def test_a_token_in_the_address_is_removed_and_kept_only_in_the_tab(page, space):
    enter(page, space)
    assert page.url == f"{space.stack.url}/"
    assert not any(space.admin_token in url for url in page.requested)
    assert (page.evaluate("() => localStorage.length"), page.context.cookies()) == (0, [])
    page.reload()
    expect(page.locator("#connection")).to_have_text("Live")


def test_an_empty_space_says_so_on_every_panel(page, space):
    enter(page, space)
    said = ["Nothing yet", "No facts yet", "No edges yet", "No conflicts", "No failed messages"]
    for panel, words in zip(PANELS, said, strict=False):
        go(page, panel)
        expect(page.locator(".empty strong", has_text=words)).to_be_visible()


def test_the_pipeline_shows_lag_and_changes_and_outlives_the_gateway(page, new_stack):
    stack = new_stack()
    gateway, *_ = stack.start("serve", "filter", "resolve")
    space = stack.space()
    enter(page, space)
    extract, changes = (
        page.get_by_role("listitem", name="extract"),
        page.get_by_role("region", name="Latest changes"),
    )
    space.client.publish({"channel": "whatsapp", "sender": "1555", "text": "Favorite color is blue"})
    expect(extract).to_contain_text(re.compile("No worker.*1 waiting"))
    stack.start("extract")
    expect(extract).to_contain_text(re.compile("1 worker.*0 waiting"))
    expect(changes).to_contain_text("blue")
    space.http.post("/v1/erase", json={"handle": WHATSAPP.handle}).raise_for_status()
    expect(changes).not_to_contain_text("blue")

    page.expected = ("net::ERR_",)
    stack.stop(gateway)
    expect(page.get_by_text("The gateway does not answer.")).to_be_visible()
    expect(page.locator("#connection")).to_have_text("Reconnecting…")
    stack.start("serve")
    space.client.remember("door", "colour", "red")
    expect(changes).to_contain_text("door colour: red")
    expect(page.get_by_text("The gateway does not answer.")).to_be_hidden()


def test_a_hidden_tab_asks_for_nothing_and_catches_up_when_shown(page, space):
    hide = """hidden => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.clock.install()
    enter(page, space)
    expect(page.get_by_role("listitem", name="filter")).to_be_visible()
    expect(page.get_by_text("Nothing yet")).to_be_visible()
    page.evaluate(hide, True)
    expect(page.locator("#connection")).not_to_have_text("Live")
    page.requested.clear()
    space.client.remember("door", "colour", "red")
    page.clock.run_for(60_000)
    page.evaluate("() => fetch('healthz')")
    assert [url for url in page.requested if "/v1/" in url] == []
    page.evaluate(hide, False)
    expect(page.get_by_role("region", name="Latest changes")).to_contain_text("door colour: red")


def test_facts_are_paged_searched_filtered_and_kept_current(page, space):
    space.client.remember("user", "city", "Oslo", place=GROUP, tier="cold")
    write_all(space, "remember", [{"category": "shelf", "key": f"k{n}", "value": n} for n in range(55)])
    enter(page, space, "Facts")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(50)
    press(page, "Show more")
    expect(rows).to_have_count(56)
    page.get_by_label("Tier").select_option("cold")
    expect(rows).to_have_text([re.compile("Oslo.*group.*slack:C1.*cold")])
    page.get_by_label("Search").fill("shelf k54")
    expect(page.get_by_text("No fact matches")).to_be_visible()
    page.get_by_label("Tier").select_option("any")
    expect(rows).to_have_text([re.compile("k54: 54")])
    space.client.remember("shelf", "k54", "full")
    expect(rows).to_have_text([re.compile("k54: full")])
    space.client.remember("shelf", "k540", "new")
    press(page, "Show new changes")
    expect(rows).to_have_count(2)


@pytest.mark.parametrize("place", [WHATSAPP, GROUP])
def test_a_fact_shows_its_messages_and_is_corrected_and_forgotten_by_keyboard(page, space, place):
    def key(name):
        page.get_by_role("button", name=name).press("Enter")

    space.say("My favorite color is blue", place)
    space.say("My favorite color is green", place)
    enter(page, space, "Facts")
    key("green")
    drawer = page.get_by_role("dialog")
    expect(drawer.locator("blockquote")).to_have_text(
        ["My favorite color is green", "My favorite color is blue"]
    )
    key("Correct")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("teal")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(drawer.locator(".current")).to_contain_text(re.compile("Version 3.*teal.*root, by a tool call"))
    assert [fact.value for fact in space.client.facts(place).facts] == ["teal"]
    key("Forget")
    key("Forget for good")
    expect(drawer).to_be_hidden()
    expect(page.locator("tbody tr")).to_have_count(0)
    assert space.client.facts(place).facts == []


def test_a_json_value_is_corrected_as_json_with_every_digit(page, space):
    space.client.remember("order", "last", {"id": 2**62 + 1, "paid": False})
    enter(page, space, "Facts")
    page.get_by_role("button", name="order last").click()
    press(page, "Correct")
    value = page.get_by_label("New value, as JSON")
    shown = value.input_value()
    value.fill("paid")
    press(page, "Save")
    expect(page.get_by_text("This is not JSON")).to_be_visible()
    value.fill(shown.replace("false", "true"))
    press(page, "Save")
    expect(page.locator(".current")).to_contain_text("Version 2")
    assert space.client.recall("order", "last").value == {"id": 2**62 + 1, "paid": True}


def test_a_conflict_names_both_values_and_both_agents(page, space):
    space.agent("planner").remember("launch", "date", "May")
    space.agent("sales").remember("launch", "date", "June")
    enter(page, space, "Conflicts")
    expect(page.locator("tbody tr")).to_have_text([re.compile("launch · date.*May.*planner.*June.*sales")])


def test_a_large_graph_is_legible_says_that_it_is_cut_and_can_be_explored(page, space):
    staff = [
        {"subject": f"Person {n}", "predicate": "works at", "object": f"Firm {n % 12}"} for n in range(310)
    ]
    write_all(space, "know", staff)
    enter(page, space, "Graph")
    expect(page.get_by_text("The picture is cut at 300 edges")).to_be_visible()
    expect(page.locator("path.edge")).to_have_count(300)
    expect(page.locator("text.node", has_text="Firm")).to_have_count(12)
    boxes = page.locator(".picture text").evaluate_all(
        "all => all.map(text => text.getBoundingClientRect().toJSON())"
    )
    assert not any(
        max(a["left"], b["left"]) < min(a["right"], b["right"]) and abs(a["y"] - b["y"]) < 12
        for a, b in combinations(boxes, 2)
    )
    page.locator('text[data-name="Firm 3"]').click()
    expect(page.get_by_role("region", name="Edges").get_by_role("heading")).to_have_text("Firm 3")
    press(page, "Centre on it")
    expect(page.locator("path.edge")).to_have_count(26)
    expect(page.get_by_text("The picture is cut")).to_be_hidden()
    page.get_by_role("button", name="works at").first.click()
    press(page, "Forget")
    press(page, "Forget for good")
    expect(page.locator("path.edge")).to_have_count(25)


def test_failed_messages_are_replayed_one_or_all(page, model_stack, model):
    space = model_stack.space()
    fail(space, model, "Favorite color is blue", WHATSAPP)
    fail(space, model, "I live in Oslo", WHATSAPP)
    enter(page, space, "Failed messages")
    rows = page.locator("tbody tr")
    press(rows.filter(has_text="blue"), "Replay")
    expect(rows).to_have_text([re.compile("I live in Oslo")])
    press(page, "Replay all")
    expect(page.get_by_text("No failed messages")).to_be_visible()
    assert "blue" in space.texts(WHATSAPP) and "Oslo" in space.texts(WHATSAPP)


def test_what_is_said_at_one_place_is_seen_at_another_only_while_they_are_linked(page, space):
    enter(page, space, "Try it")
    say, ask = page.get_by_role("form", name="Say"), page.get_by_role("form", name="Ask")
    press(say, "Say it")
    expect(say).to_contain_text("Stored")
    expect(ask).to_contain_text("No context")
    press(page, "Link them")
    expect(ask.locator("pre")).to_contain_text("Thursday")
    press(page, "Unlink the asker")
    expect(ask).to_contain_text("No context")
    say.get_by_label("Message").fill("ok thanks")
    press(say, "Say it")
    expect(say).to_contain_text("Dropped as noise")


def test_an_assistants_reply_is_a_turn_in_the_context(page, space):
    enter(page, space, "Try it")
    say, ask = page.get_by_role("form", name="Say"), page.get_by_role("form", name="Ask")
    ask.get_by_label("Channel").fill("whatsapp")
    ask.get_by_label("Question").fill("Which tiles did you recommend?")
    say.get_by_label("Message").fill("I recommend slate tiles.")
    say.get_by_label("Said by").select_option("the assistant")
    press(say, "Say it")
    expect(ask).to_contain_text("0 facts and 1 turn")
    expect(ask.locator("pre")).to_contain_text('(assistant): "I recommend slate tiles."')


def test_a_fact_shows_its_days_as_its_speaker_meant_them_and_can_be_made_standing(page, space):
    space.say("the roofer comes on Friday", WHATSAPP, at="2026-03-04T12:00:00+13:00")
    enter(page, space, "Facts")
    row, drawer = page.locator("tbody tr"), page.get_by_role("dialog")
    expect(row).to_contain_text("about Mar 6, 2026")
    expect(row).not_to_contain_text("standing")
    page.get_by_role("button", name="roofer").click()
    expect(drawer).to_contain_text(re.compile("StandingNo.*WhenMar 6, 2026"))
    press(drawer, "Make standing")
    expect(drawer).to_contain_text(re.compile("StandingYes.*WhenMar 6, 2026"))
    expect(row).to_contain_text("standing")
    assert "roofer" in space.client.context(None, WHATSAPP, include=["standing"]).text


def test_a_backfill_is_shown_until_it_is_done(page, new_stack):
    stack = new_stack()
    stack.start("serve")
    space = stack.space()
    stack.sql("INSERT INTO factbus.backfills VALUES (%s, 'dates', '', 500, 1200)", space.name)
    enter(page, space)
    progress = page.get_by_text("Reading the dates in old facts: 500 of 1,200")
    expect(progress).to_be_visible()
    stack.start("jobs")
    expect(progress).to_be_hidden()


def test_markup_in_any_field_stays_text(page, model_stack, model):
    def shows_text(scope, times):
        expect(scope).to_contain_text(re.compile(f"(?:{re.escape(MARKUP)}.*?){{{times}}}", re.DOTALL))
        assert page.locator("u, img[src=x]").count() == 0

    space, place = model_stack.space(), Place(MARKUP, MARKUP, MARKUP)
    agent = space.agent(MARKUP, "admin", display_name=MARKUP)
    space.client.remember(MARKUP, MARKUP, f"old {MARKUP}")
    agent.remember(MARKUP, MARKUP, MARKUP)
    agent.know(f"a {MARKUP}", MARKUP, f"b {MARKUP}", place=place)
    fail(space, model, f"I work at {MARKUP}", place, sender_name=MARKUP)
    assert space.say(f"My favorite color is blue. {MARKUP}", place, sender_name=MARKUP, id=MARKUP).facts
    space.admin_token = space.token(MARKUP, "admin")
    enter(page, space)
    shows_text(page.locator("#identity"), 1)
    for panel, times in [
        ("Pipeline", 10),
        ("Conflicts", 5),
        ("Failed messages", 4),
        ("Graph", 5),
        ("Facts", 15),
    ]:
        go(page, panel)
        shows_text(page.locator("#panel"), times)
    page.get_by_role("button", name="blue").first.click()
    shows_text(page.get_by_role("region", name="History"), 5)
    page.keyboard.press("Escape")
    go(page, "Try it")
    for label in ["Channel", "Sender", "Group", "Question"]:
        page.get_by_role("form", name="Ask").get_by_label(label).fill(MARKUP)
    page.get_by_label("Question").fill("favorite color")
    press(page, "Get context")
    expect(page.locator("pre")).to_contain_text("onerror=alert(1)")
    shows_text(page.get_by_role("form", name="Same person?"), 2)


def test_every_panel_fits_a_narrow_window_and_labels_its_controls(page, space):
    long = "w" * 250
    space.client.know(long, long, long, place=Place("slack", long))
    space.agent("sales").remember(long, long, long * 20)
    space.client.remember(long, long, long * 21)
    page.set_viewport_size({"width": 360, "height": 700})
    enter(page, space)
    for panel in PANELS:
        go(page, panel)
        expect(page.locator("#panel")).to_contain_text(
            "No failed" if "Failed" in panel else re.compile("www|Say it")
        )
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360, panel
        assert page.locator("input, select, textarea").evaluate_all(
            "all => all.every(one => one.labels.length)"
        )


def test_colours_follow_the_systems_scheme(page, space):
    enter(page, space)
    for scheme, colour in [("dark", "rgb(17, 19, 21)"), ("light", "rgb(247, 247, 245)")]:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_css("background-color", colour)
