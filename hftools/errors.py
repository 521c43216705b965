"""The one exception that users are meant to read, and how commands end on it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class UserError(ValueError):
    """Bad input. The message says what was expected, what was found and what to do."""


def require_at_least(flags: object, **lowest: float) -> None:
    for name, least in lowest.items():
        if not getattr(flags, name) >= least:
            raise UserError(f"--{name} must be at least {least}, but is {getattr(flags, name)}.")


class Terminated(KeyboardInterrupt):
    """A signal asked the process to end. Its argument is the signal's number."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Treat `kill` and a closed terminal as Ctrl-C. By default they skip the clean-up of partial files."""

    def terminate(number: int, _: object) -> NoReturn:
        raise Terminated(number)

    numbers = [signal.SIGTERM, signal.SIGHUP] if threading.current_thread() is threading.main_thread() else []
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End a command with one message, not a traceback, when the fault is not the program's."""
    try:
        with unwinding_on_signals():
            yield
    except BrokenPipeError:
        sys.stdout = sys.stderr  # The reader has gone, so Python must not flush to it at exit.
        sys.exit(141)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}. This needs the full install: run `pip install .` in the hftools checkout.")
    except KeyboardInterrupt as stop:
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + (stop.args[0] if isinstance(stop, Terminated) else signal.SIGINT))
