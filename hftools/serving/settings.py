"""The server's settings and limits."""

from dataclasses import dataclass, field
from ipaddress import ip_address

from hftools.errors import UserError

KEY_VARIABLE = "HFTOOLS_API_KEY"
MAX_BODY_BYTES = 1024 * 1024
MAX_POST_BYTES = 20 * 1024
MAX_POSTS = 256
BODY_SECONDS = 20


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
