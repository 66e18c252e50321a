from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def postgres_15():
    return _installed("/usr/lib/postgresql/15/bin", "postgresql-15")


@pytest.fixture(scope="session")
def redis_7():
    return _installed("/usr/bin/redis-server", "redis-server")


def _installed(path, package):
    assert Path(path).exists(), f"install Debian's {package}"
    return Path(path)
