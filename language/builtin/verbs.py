"""The verbs that the rules know, each with the other ways to say it."""

from language.builtin.vocabulary import WORDS

_WORDINGS = {
    "be": "be, be set to, be set for, be scheduled for, be scheduled, be booked for, be planned for,"
    " be confirmed for, be happening",
    # These tell when something is, and nothing else that "is" can tell.
    "happen": "will be, be going to be, be gonna be, will take place, will start, start, begin,"
    " take place, leave, depart, kick off",
    "was": "was, were, used to be, was supposed to be, was scheduled for, was going to be",
    "change": "changed, be changed, was changed, got changed, switched, updated, be updated, was updated,"
    " went up, gone up, went down, gone down, increased, decreased, rose, was cut, was raised, was reduced,"
    " raised, lowered",
    "move": "moved, relocated, shifted, slipped, pushed, bumped, rescheduled, postponed, delayed, extended,"
    " brought forward, pulled, put off, had to move, had to push, had to reschedule, had to postpone,"
    " emigrated, made the move, ended up moving",
    "moving": "be moving, be pushing, be rescheduling, be postponing",
    "cancel": "cancelled, canceled, called off, scrapped, had to cancel",
    "due": "be due",
    "meet": "be meeting, be meeting with",
    "fly": "fly to, be flying to",
    "have": "have, have got, got, booked, scheduled, adopted",
    "live in": "live in, live at, reside in, be living in, be based in, be based out of, be settled in,"
    " settled in, living in, based in",
    "come from": "be from, come from, hail from",
    "grew up in": "grew up in, was raised in",
    "born": "was born",
    "called": "be called, be named",
    "turn": "turned",
    "work": "work, be working, be employed, working, started working, started a new job, started a job,"
    " got a job, got a new job, have a job, have a new job, took a job, accepted a job,"
    " landed a job, got hired, was hired, retrained, took a role, took a position, accepted a role,"
    " accepted a position, started a new role, started a new position, started my new job",
    "join": "joined, started at",
    "promoted": "got promoted to, was promoted to, be promoted to",
    "quit": "quit, left, resigned from, stopped, gave up, given up, cut out, got fired from, was fired from,"
    " got laid off from, was laid off from, retired from, moved out of, moved away from",
    "become": "became, become, went, gone",
    "allergic to": "be allergic to, allergic to",
    "speak": "speak, be fluent in",
    "like": "like, love, enjoy, adore, be into, be fond of, be a fan of, be a big fan of, be a huge fan of,"
    " be keen on, care for",
    "dislike": "dislike, hate, detest, loathe, despise, cannot stand, cannot bear, be sick of",
    "prefer": "prefer",
    "eat": "eat",
    "drink": "drink",
    "smoke": "smoke",
    "play": "play",
    "use": "use",
    "drive": "drive",
    "reach": "can be reached at, can be reached on, be reachable at, be reachable on",
    "lead": "lead, head, head up, be leading, be in charge of, took over, taken over",
    "run": "run",
    "own": "own",
    "manage": "manage, be managing, supervise",
    "led by": "be led by, be headed by, be run by",
    "owned by": "be owned by, belong to",
    "managed by": "be managed by, report to, be reporting to",
    "depend on": "depend on, rely on",
    "located": "be located, be hosted, be stored, be kept, be parked, run on, be running on",
    "married to": "be married to",
}
_PASSIVE = ("be ", "was ", "got ", "be being ")

VERBS = {wording: verb for verb, wordings in _WORDINGS.items() for wording in wordings.split(", ")}
VERBS |= {
    helper + wording: verb
    for verb in ("move", "cancel")
    for wording in _WORDINGS[verb].split(", ")
    for helper in _PASSIVE
}

BEGINNINGS = {" ".join(wording.split()[:length]) for wording in VERBS for length in range(1, 6)}

PRESENT = WORDS["present"]
THIRD_PERSON = {f"{verb}s": verb for verb in PRESENT} | {"goes": "go", "flies": "fly", "relies": "rely"}
FORMS = THIRD_PERSON | {"am": "be", "is": "be", "are": "be", "been": "be", "has": "have", "does": "do"}

# Adverbs that leave a statement as true as it was.
ADVERBS = WORDS["adverbs"]
