"""The server's settings and limits."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address

from hftools.errors import UserError

KEY_VARIABLE = "HFTOOLS_API_KEY"
MAX_BODY_BYTES = 1024 * 1024
MAX_POST_BYTES = 20 * 1024
MAX_POSTS = 256
HEADER_SECONDS = 10
MAX_HEADER_BYTES = 2**18
BODY_SECONDS = 20
IDLE_SECONDS = 5
# As a browser sends it: in lower case, without a path, and without the scheme's usual port.
ORIGIN = re.compile(r"(?!http://.*:80$|https://.*:443$)[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]+)?")


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the address. Names are not looked up."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Settings:
    """The flags of `hftools serve`."""

    host: str = "127.0.0.1"
    port: int = 8000
    api_key: str | None = field(default=None, repr=False)
    allow_no_key: bool = False
    attributes: str | None = None
    categories: str | None = None
    allowed_origins: tuple[str, ...] = ()
    language: str = "en"
    queue_size: int = 512

    def __post_init__(self) -> None:
        if not (is_loopback(self.host) or self.api_key or self.allow_no_key):
            raise UserError(
                f"Other machines can reach the address {self.host!r}, so it needs an API key. "
                f"Set {KEY_VARIABLE}, or pass --allow_no_key to let anyone in."
            )
        if not 0 <= self.port <= 65535:
            raise UserError(f"--port must be between 0 and 65535, found {self.port}.")
        if self.queue_size < 1:
            raise UserError(f"--queue_size must be at least 1, found {self.queue_size}.")
        for origin in self.allowed_origins:
            if not ORIGIN.fullmatch(origin):
                raise UserError(
                    f"--allow_origin expects a site as browsers name it, such as https://forum.example, "
                    f"found {origin!r}. Use lower case, and no wildcard, path, final slash or default port."
                )
