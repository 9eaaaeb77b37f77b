"""The shipped nginx configuration, in front of stub replicas on loopback addresses."""

import http.client
import http.server
from urllib.parse import urlsplit

import pytest

from tests.support import driver, services


class EchoHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Replica", self.server.server_address[0])
        self.send_header("Visitor", self.headers["X-Forwarded-For"])
        self.end_headers()


def run_replica(address="127.0.0.1", port=0):
    return services.serve_in_thread(http.server.HTTPServer((address, port), EchoHandler))


def request_headers(proxy, peer="127.0.0.1", forwarded_for=(), cookie=""):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(proxy.url).port, source_address=(peer, 0))
    connection.putrequest("GET", "/")
    connection.putheader("Cookie", cookie)
    for value in forwarded_for:
        connection.putheader("X-Forwarded-For", value)
    connection.endheaders()
    with connection.getresponse() as response:
        return response.headers


@pytest.mark.parametrize(
    ("listen", "peer", "forwarded_for", "expected"),
    [
        ("127.0.0.1:8080", "127.0.0.2", [], "127.0.0.2"),
        ("127.0.0.1:8080", "127.0.0.2", ["192.0.2.1"], "192.0.2.1"),
        ("127.0.0.1:8080", "127.0.0.2", ["198.51.100.9, 2001:db8::1"], "2001:db8::1"),
        ("127.0.0.1:8080", "127.0.0.2", ["198.51.100.9", "192.0.2.1"], "192.0.2.1"),
        ("127.0.0.1:8080", "127.0.0.2", ["unknown"], "127.0.0.2"),
        ("0.0.0.0:8080", "127.0.0.2", ["198.51.100.9"], "127.0.0.2"),
        ("8080", "127.0.0.2", ["198.51.100.9"], "127.0.0.2"),
        ("0.0.0.0:8080", "127.0.0.3", ["198.51.100.9, 192.0.2.1"], "192.0.2.1"),
    ],
)
def test_only_a_trusted_proxy_sets_the_visitor_address(tmp_path, listen, peer, forwarded_for, expected):
    variables = {"FORECAST_LISTEN": listen, "FORECAST_PROXY_ADDRESS": "127.0.0.3"}
    with run_replica() as port, services.run_nginx(tmp_path, [port, port], **variables) as proxy:
        assert request_headers(proxy, peer, forwarded_for)["Visitor"] == expected


def test_browser_moves_to_the_other_replica_when_its_own_is_down(tmp_path):
    closed_port = driver.find_free_port()
    with run_replica() as port, services.run_nginx(tmp_path, [closed_port, port]) as proxy:
        for route in (f"app1:{closed_port}", f"app2:{port}", "unknown", ""):
            headers = request_headers(proxy, cookie=f"forecast_route={route}")
            assert headers["Set-Cookie"].startswith(f"forecast_route=app2:{port};")


def test_rebuilt_replicas_are_found_at_their_new_address(tmp_path):
    port, addresses = driver.find_free_port(), {"app1": "127.0.0.2", "app2": "127.0.0.2"}
    with services.run_nginx(tmp_path, [port, port], addresses) as proxy:
        with run_replica("127.0.0.2", port):
            assert request_headers(proxy)["Replica"] == "127.0.0.2"
        addresses.update(app1="127.0.0.3", app2="127.0.0.3")
        with run_replica("127.0.0.3", port):
            assert driver.wait_until(lambda: request_headers(proxy)["Replica"]) == "127.0.0.3"
