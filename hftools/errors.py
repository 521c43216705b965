"""The one exception that users are meant to read, and how commands end on it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """Bad input. The message says what was expected, what was found and what to do."""


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End a command with one message, not a traceback, when the fault is not the program's."""
    try:
        yield
    except BrokenPipeError:
        sys.stdout = sys.stderr  # The reader has gone, so Python must not flush to it at exit.
        sys.exit(141)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
