"""Counting what an address does. Only a keyed hash of it is kept: in memory, and for as long as it counts."""

import ipaddress
import time

from django.core.cache import cache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac


def allows(request: HttpRequest, deed: str, most: int, seconds: int) -> bool:
    """Loopback is this host's own proxy or tunnel, which speaks for everybody."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return True
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback:
        return True
    # One IPv6 subscriber has a whole /64.
    key = salted_hmac(f"{deed}-{time.time() // seconds}", address.packed[:8], algorithm="sha256").hexdigest()
    cache.add(key, 0, seconds)
    return cache.incr(key) <= most
