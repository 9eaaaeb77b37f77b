"""The programs that a hosted site runs beside the dashboard, on loopback ports."""

import contextlib
import os
import shutil
import socket
import socketserver
import string
import struct
import tempfile
import threading
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import driver

NGINX_TEMPLATE = Path(__file__).parents[2] / "hosting/nginx.conf"
DNS_HEADER_SIZE = 12


def require_program(name):
    if not (executable := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        pytest.skip(f"{name} is not installed")
    return executable


def get_unprivileged_user():
    """PostgreSQL and PgBouncer refuse to run as root."""
    return "nobody" if os.geteuid() == 0 else None


def create_database(connection, port):
    name = f"test_{uuid.uuid4().hex}"
    connection.execute(f"CREATE DATABASE {name}")
    return f"postgresql://forecast@127.0.0.1:{port}/{name}"


@contextlib.contextmanager
def run_pgbouncer(database_url):
    """Yield the URL of `database_url` behind PgBouncer in transaction mode, with one server connection."""
    port, database = driver.find_free_port(), urlsplit(database_url)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        Path(directory, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={database.port} user={database.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        command = [require_program("pgbouncer"), "pgbouncer.ini"]
        with driver.run_process(command, port, directory, user=get_unprivileged_user()):
            yield database_url.replace(f":{database.port}/", f":{port}/")


@contextlib.contextmanager
def serve_in_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(driver.POLL_INTERVAL_SECONDS,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def run_dns_server(addresses):
    """Answer A queries from `addresses`, a dictionary by single-label name that may change. Yields the port."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            question = query[DNS_HEADER_SIZE:]
            address = addresses[question[1 : 1 + question[0]].decode()]
            # A response with one question and one answer: the question's name, type A, class IN, Docker's TTL.
            header = query[:2] + struct.pack(">5H", 0x8180, 1, 1, 0, 0)
            answer = struct.pack(">3HIH", 0xC000 + DNS_HEADER_SIZE, 1, 1, 600, 4) + socket.inet_aton(address)
            connection.sendto(header + question + answer, self.client_address)

    return serve_in_thread(socketserver.UDPServer(("127.0.0.1", 0), Handler))


@contextlib.contextmanager
def run_nginx(directory, replica_ports, addresses=None, **variables):
    """Run the shipped configuration. `addresses` resolves app1 and app2; `variables` override compose.yaml's."""
    executable, port = require_program("nginx"), driver.find_free_port()
    variables = {"FORECAST_LISTEN": "127.0.0.1:8080", "FORECAST_PROXY_ADDRESS": "255.255.255.255"} | variables
    with run_dns_server(addresses or {"app1": "127.0.0.1", "app2": "127.0.0.1"}) as dns_port:
        site = string.Template(NGINX_TEMPLATE.read_text()).safe_substitute(variables)
        replacements = {
            "app1:8501": f"app1:{replica_ports[0]}",
            "app2:8501": f"app2:{replica_ports[1]}",
            "listen 8080": f"listen 127.0.0.1:{port}",
            "resolver 127.0.0.11": f"resolver 127.0.0.1:{dns_port}",
            "/var/log/nginx": str(directory),
        }
        for old, new in replacements.items():
            assert old in site
            site = site.replace(old, new)
        paths = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        configuration = f"daemon off; master_process off; pid pid; events {{}} http {{ {paths}\n{site} }}"
        (directory / "nginx.conf").write_text(configuration)
        command = [executable, "-p", directory, "-e", "stderr", "-c", "nginx.conf"]
        with driver.run_process(command, port, directory) as process:
            yield process


def format_sign_in_secrets(port=8501, provider_port=9400):
    """Return a secrets.toml that admits example.com, through a provider on the loopback `provider_port`."""
    return f"""FORECAST_ALLOWED = "example.com"
[auth]
redirect_uri = "http://localhost:{port}/oauth2callback"
cookie_secret = "{"0123456789abcdef" * 4}"
client_id = "forecast"
client_secret = "hunter2"
server_metadata_url = "http://127.0.0.1:{provider_port}/.well-known/openid-configuration"
"""
