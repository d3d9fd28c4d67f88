"""Counting what an address does. Only a keyed hash of it is kept: in memory, and for as long as it counts."""

import ipaddress
import time

from django.core.cache import cache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac


def allows(request: HttpRequest, action: str, most: int, seconds: int) -> bool:
    """Count this action, and say whether the address has done it at most `most` times in the current period.

    A loopback address is never limited: it is this host's own proxy or tunnel, which forwards everybody's requests.
    """
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return True
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if address.is_loopback:
        return True
    # One IPv6 subscriber has a whole /64, which is the first eight bytes.
    subscriber = address.packed[:8]
    period = time.time() // seconds
    key = salted_hmac(f"{action}-{period}", subscriber, algorithm="sha256").hexdigest()
    cache.add(key, 0, seconds)
    return cache.incr(key) <= most
