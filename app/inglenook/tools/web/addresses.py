"""Keeps the web tools from the user's own computer and network, whatever a page or a name says."""

from collections.abc import Collection, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_network
from urllib.parse import urlsplit

from inglenook.core.errors import UserError
from inglenook.core.network.hosts import ip_of, is_private
from inglenook.core.phrases import Phrase
from inglenook.tools.source import ToolError

_NAT64, _GLOBAL_IPV6 = ip_network("64:ff9b::/96"), ip_network("2000::/3")
# Proxies such as Clash answer every look-up from this range, and then connect by the name.
_FAKE_IPS = ip_network("198.18.0.0/15")


def host_and_port(address: str) -> str:
    """The form in which an allowed address is kept. Without a port, it has its scheme's."""
    try:
        parts = urlsplit(address.strip() if "://" in address else f"http://{address.strip()}")
        if parts.hostname:
            return _joined(parts.hostname, parts.port or (443 if parts.scheme == "https" else 80))
    except ValueError:
        pass
    phrase = Phrase("errors", "“{address}” is not an address. Write it like 192.168.1.5:8080.")
    raise UserError(phrase, address=address[:200])


def check_host(host: str, port: int, resolved: Sequence[str], allowed: Collection[str]) -> None:
    """`resolved` is what the name leads to, as far as that is known."""
    if _joined(host, port) in allowed:
        return
    own = ip_of(host)
    found = [own] if own else [ip for ip in map(ip_of, resolved) if ip and ip not in _FAKE_IPS]
    if is_private(host) or not all(
        _is_public(ip) or _joined(str(ip), port) in allowed for ip in found
    ):
        raise ToolError(
            f"{_joined(host, port)} is on the user's own computer or network, and the user hasn't "
            "allowed that address."
        )


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    inner = IPv4Address(int(address) % 2**32) if address in _NAT64 else address.sixtofour
    return _is_public(inner) if inner else address.is_global and address in _GLOBAL_IPV6


def _joined(host: str, port: int) -> str:
    return f"[{host.lower()}]:{port}" if ":" in host else f"{host.lower()}:{port}"
