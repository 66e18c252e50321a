"""The jobs worker: its queue, and how it starts and stops."""

import json
import signal
import zlib

import pytest

from bus import keys
from cli.local.servers import Redis
from tests.stack import Stack, eventually, new_database
from workers.jobs.queue import enqueue, open_queue

PROMPT = 10  # seconds; what `factbus up` and most hosts allow before they kill


@pytest.fixture(scope="module")
def own_redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("servers") / "redis") as server:
        yield server


@pytest.fixture
def stack(postgres, own_redis, tmp_path):
    """An install with no process started, whose Redis a test may kill."""
    own_redis.start()
    with Stack(new_database(postgres.url), own_redis.url, tmp_path, FACTBUS_EMBEDDER="none") as stack:
        stack.redis.flushall()
        yield stack


def queue_trim(stack):
    """Leave a stale count, which only the `trim` job clears, and queue that job from this process."""
    stack.redis.set(keys.lock("trim"), "so that no worker queues it too")
    stack.redis.hset(keys.BACKLOG, "stale", 1)
    queue = open_queue(stack.redis_url)
    enqueue(queue, ["trim"])
    queue.connection.close()


def wait_for_trim(stack):
    eventually(lambda: not stack.redis.exists(keys.BACKLOG))


def wait_until_idle(stack):
    queue_trim(stack)
    wait_for_trim(stack)
    eventually(lambda: not stack.redis.zcard(keys.RUNNING_JOBS))


def assert_stops(process, how):
    process.send_signal(how)
    assert process.wait(PROMPT) == 0, process.log.read_text()
    assert "Traceback" not in process.log.read_text()


def test_a_job_waits_once_as_json_and_not_as_a_pickle(stack):
    queue_trim(stack)
    queue_trim(stack)
    [job_id] = stack.redis.lrange(keys.QUEUED_JOBS, 0, -1)
    data = stack.redis.hget(f"{keys.RQ}:job:{job_id.decode()}", "data")
    assert json.loads(zlib.decompress(data)) == ["workers.jobs.queue.run_job", None, ["trim"], {}]


def test_any_jobs_worker_takes_a_job_that_another_process_queued(stack):
    queue_trim(stack)
    [first] = stack.start("jobs")
    wait_for_trim(stack)
    stack.start("all")
    stack.stop(first, signal.SIGKILL)
    wait_until_idle(stack)
    assert "job_failed" not in stack.log_text()


def test_jobs_are_queued_and_taken_again_after_redis_restarts_or_is_flushed(stack, own_redis):
    [worker] = stack.start("jobs")
    wait_until_idle(stack)
    own_redis.kill()
    eventually(lambda: "event=waiting" in worker.log.read_text())
    own_redis.start()
    stack.redis.connection_pool.disconnect()
    wait_until_idle(stack)

    # With its lock gone, the worker queues `trim` itself.
    stack.redis.pipeline().flushall().hset(keys.BACKLOG, "stale", 1).execute()
    wait_for_trim(stack)
    assert_stops(worker, signal.SIGTERM)


@pytest.mark.parametrize(("name", "how"), [("jobs", signal.SIGINT), ("all", signal.SIGTERM)])
def test_an_idle_worker_stops_cleanly(stack, name, how):
    [worker] = stack.start(name)
    wait_until_idle(stack)
    assert_stops(worker, how)
    assert "event=stopped" in worker.log.read_text()


@pytest.mark.parametrize(("name", "how"), [("jobs", signal.SIGTERM), ("all", signal.SIGINT)])
def test_a_worker_stops_cleanly_while_redis_is_down(stack, own_redis, name, how):
    [before] = stack.start(name)
    wait_until_idle(stack)
    own_redis.kill()
    for worker in (before, *stack.start(name)):
        eventually(lambda worker=worker: "event=waiting" in worker.log.read_text())
        assert_stops(worker, how)


@pytest.mark.parametrize(("name", "how"), [("jobs", signal.SIGTERM), ("all", signal.SIGINT)])
def test_a_worker_stops_cleanly_the_moment_it_has_started(stack, name, how):
    worker = stack.spawn(name)
    eventually(worker.log.read_text)
    assert_stops(worker, how)


@pytest.mark.parametrize(("name", "how"), [("jobs", signal.SIGTERM), ("all", signal.SIGINT)])
def test_a_worker_stops_cleanly_while_it_waits_for_postgres_to_start(stack, tmp_path, name, how):
    worker = stack.spawn(name, DATABASE_URL=f"host={tmp_path}")  # a folder with no socket in it
    eventually(lambda: "event=waiting" in worker.log.read_text())
    assert_stops(worker, how)


def test_a_bad_redis_url_ends_the_worker_with_one_line_that_names_it(stack):
    worker = stack.spawn("jobs", REDIS_URL="nonsense")
    assert worker.wait(60) == 1
    [line] = worker.log.read_text().splitlines()
    assert line.startswith("factbus: REDIS_URL must")


def test_options_in_the_redis_url_do_not_change_what_rq_reads(stack):
    stack.env["REDIS_URL"] += "?decode_responses=true&protocol=3"
    stack.start("jobs")
    wait_until_idle(stack)
