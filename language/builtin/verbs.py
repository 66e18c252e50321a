"""The verbs that the rules know, each with the other ways to say it."""

from language.builtin.vocabulary import WORDS

_WORDINGS = {
    "be": "be, be set to, be scheduled for, be booked for",
    # These tell when something is, and nothing else that "is" can tell.
    "happen": "will be, will start, start, begin, take place, leave, depart",
    "was": "was, were, used to be",
    "change": "changed, be changed, was changed, got changed, updated, went up, went down",
    "move": "moved, relocated, shifted, slipped, pushed, bumped, rescheduled, postponed, delayed, brought forward",
    "cancel": "cancelled, canceled, called off",
    "due": "be due",
    "have": "have, have got, got, adopted",
    "live in": "live in, live at, be living in, be based in, living in, based in",
    "come from": "be from, come from",
    "born": "was born",
    "called": "be called, be named",
    "turn": "turned",
    "work": "work, be working, working, started working, started a new job, started a job, got a new job",
    "promoted": "got promoted to, was promoted to",
    "quit": "quit, left, resigned from, stopped, gave up, given up",
    "become": "became, become, went, gone",
    "allergic to": "be allergic to, allergic to",
    "speak": "speak, be fluent in",
    "like": "like, love, enjoy, adore",
    "dislike": "dislike, hate, detest, cannot stand",
    "reach": "can be reached at",
    "lead": "lead, head, be leading, be in charge of",
    "led by": "be led by",
    "owned by": "be owned by, belong to",
    "managed by": "be managed by, report to",
    "depend on": "depend on",
    "located": "be located, be hosted",
    "married to": "be married to",
    **{verb: verb for verb in ("prefer", "eat", "drink", "smoke", "use", "drive", "own", "manage")},
}

VERBS = {wording: verb for verb, wordings in _WORDINGS.items() for wording in wordings.split(", ")}
VERBS |= {
    f"{helper} {wording}": verb
    for verb in ("move", "cancel")
    for wording in _WORDINGS[verb].split(", ")
    for helper in ("be", "was", "got")
}
BEGINNINGS = {" ".join(wording.split()[:length]) for wording in VERBS for length in range(1, 6)}

PRESENT = WORDS["present"]
THIRD_PERSON = {f"{verb}s": verb for verb in PRESENT}
FORMS = THIRD_PERSON | {"am": "be", "is": "be", "are": "be", "been": "be", "has": "have", "does": "do"}
ADVERBS = WORDS["adverbs"]
