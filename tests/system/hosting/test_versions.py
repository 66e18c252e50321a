"""The servers that the rest of this run uses."""

import os
import re
import subprocess
from pathlib import Path

from cli.local.binaries import binaries


def version_of(program):
    return re.search(r"\d+\.[\d.]+", subprocess.check_output([program, "--version"], text=True))[0]


def test_the_suite_runs_on_the_chosen_programs(stack):
    postgres = Path(os.environ.get("TEST_POSTGRES_BIN", binaries())) / "postgres"
    redis = os.environ.get("TEST_REDIS_SERVER", binaries() / "redis-server")
    [(running,)] = stack.sql("SHOW server_version")
    info = stack.redis.info()
    assert running.split()[0] == version_of(postgres)
    assert info.get("valkey_version", info["redis_version"]) == version_of(redis)


def test_the_doctor_accepts_them(space):
    doctor = space.run("doctor")
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
