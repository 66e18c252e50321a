"""Servers set up as a provider would: behind TLS and a pooler, with accounts that may do little."""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import psycopg

import cli.local
from cli.local.child import free_port
from cli.local.servers import Redis, Server

PASSWORD = secrets.token_hex(16)


class Authority:
    """A new CA, and its certificate for 127.0.0.1."""

    def __init__(self, folder):
        self.ca, self.certificate, self.key = folder / "ca.pem", folder / "server.pem", folder / "server.key"
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        for options in (
            "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
            "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
            " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ):
            subprocess.run(f"{new} {options}".split(), cwd=folder, check=True, capture_output=True)

    def database_url(self, port):
        query = f"sslmode=verify-full&sslrootcert={quote(str(self.ca))}"
        return f"postgresql://factbus:{PASSWORD}@127.0.0.1:{port}/factbus?{query}"

    def redis_url(self, port):
        return f"rediss://factbus:{PASSWORD}@127.0.0.1:{port}/0?ssl_ca_certs={quote(str(self.ca))}"


def require_tls(postgres, authority):
    """For every role but the administrator's."""
    data = postgres.folder / "data"
    with (data / "postgresql.conf").open("a") as settings:
        settings.write(
            f"ssl = on\nssl_cert_file = '{authority.certificate}'\nssl_key_file = '{authority.key}'\n"
        )
    rules = "host all postgres 127.0.0.1/32 scram-sha-256\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
    (data / "pg_hba.conf").write_text(rules)
    postgres.stop()
    postgres.start()


class TlsRedis(Redis):
    """`url` stays the administrator's, on the plain port."""

    def __init__(self, folder, program, authority):
        super().__init__(folder, program)
        self.tls_port = free_port()
        self._authority = authority

    def _prepare(self, lock):
        files = ["--tls-cert-file", self._authority.certificate, "--tls-key-file", self._authority.key]
        return [*super()._prepare(lock), "--tls-port", str(self.tls_port), "--tls-auth-clients", "no", *files]


class PgBouncer(Server):
    """Has fewer server connections than clients, and hands them out in turn, so that no session state lasts."""

    def __init__(self, folder, postgres, authority):
        super().__init__(folder)
        self.url = authority.database_url(self.port)
        self._settings = f"""
[databases]
factbus = host=127.0.0.1 port={postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {self.port}
unix_socket_dir =
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
auth_type = scram-sha-256
auth_file = users
client_tls_sslmode = require
client_tls_cert_file = {authority.certificate}
client_tls_key_file = {authority.key}
server_tls_sslmode = verify-ca
server_tls_ca_file = {authority.ca}
"""

    def _prepare(self, lock):
        (self.folder / "pgbouncer.ini").write_text(self._settings)
        (self.folder / "users").write_text(f'"factbus" "{PASSWORD}"\n')
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "install pgbouncer"
        as_nobody = [sys.executable, "-IS", Path(cli.local.__file__).with_name("as_nobody.py")]
        return [*(as_nobody if os.geteuid() == 0 else []), program, "pgbouncer.ini"]

    def _accepts(self):
        return psycopg.pq.PGconn.ping(self.url.encode()) == psycopg.pq.Ping.OK
