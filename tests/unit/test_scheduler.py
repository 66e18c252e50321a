from bus.entries import Entry
from bus.scheduler import SUSPECT, Held, Scheduler


def add(scheduler, names, space="s", lane="", crashes=0):
    for name in names:
        scheduler.add(lane, Held(Entry(name, space, "", "", b""), name, crashes))


def names(batch):
    return "".join(held.event for held in batch.items)


def drain(scheduler, most):
    taken = []
    while batch := scheduler.take(most):
        taken.append(names(batch))
        scheduler.done(batch)
    return taken


def test_spaces_take_turns_however_much_one_has_waiting():
    scheduler = Scheduler()
    add(scheduler, "abcdefg", space="flood")
    add(scheduler, "xyz", space="quiet")
    assert drain(scheduler, 2) == ["ab", "xy", "cd", "z", "ef", "g"]


def test_many_lanes_win_a_space_no_more_turns_and_take_turns_themselves():
    scheduler = Scheduler()
    for lane in ("ab", "cd", "ef"):
        add(scheduler, lane, space="flood", lane=lane)
    add(scheduler, "xy", space="quiet")
    assert drain(scheduler, 1) == list("axcyebdf")


def test_a_lane_runs_one_batch_at_a_time_beside_other_lanes():
    scheduler = Scheduler()
    add(scheduler, "a")
    running = scheduler.take(10)
    add(scheduler, "bc")
    add(scheduler, "x", lane="other")
    assert drain(scheduler, 10) == ["x"]
    scheduler.done(running)
    assert drain(scheduler, 10) == ["bc"]


def test_a_suspect_runs_alone_and_keeps_its_place():
    scheduler = Scheduler()
    add(scheduler, "ab", crashes=SUSPECT - 1)
    add(scheduler, "cd", crashes=SUSPECT)
    add(scheduler, "ef")
    assert drain(scheduler, 10) == ["ab", "c", "d", "ef"]


def test_only_waiting_entries_are_dropped_and_an_emptied_lane_works_again():
    scheduler = Scheduler()
    add(scheduler, "ab")
    add(scheduler, "m", space="emptied")
    add(scheduler, "xy", space="other")
    running = scheduler.take(1)
    assert sorted(held.event for held in scheduler.drop({"a", "b", "m", "x"})) == ["b", "m", "x"]
    scheduler.done(running)
    assert drain(scheduler, 10) == ["y"]
    add(scheduler, "c")
    add(scheduler, "n", space="emptied")
    assert drain(scheduler, 10) == ["c", "n"]
