"""The command line. Each command imports its work late, so that ``--help`` is instant.

``cluster``, ``follow``, ``validate`` and ``predict`` hold the commands. They share ``options``,
``output`` and ``checking`` (in R). ``designs`` reads the text of validation's flags, and ``advice``
puts the library's messages in the command's terms.
"""

import atexit
import gc
import sys
import warnings
from io import TextIOWrapper
from typing import Any

import click

from pyrheum.cli.advice import with_flags
from pyrheum.cli.cluster import cluster, demo
from pyrheum.cli.follow import trajectories
from pyrheum.cli.predict import predict
from pyrheum.cli.validate import validate
from pyrheum.core.errors import PyrheumError


class _Commands(click.Group):
    """Shows warnings and errors as plain messages."""

    def invoke(self, ctx: click.Context) -> Any:
        def advised(message: object) -> str:
            return with_flags(str(message), self.commands[str(ctx.invoked_subcommand)])

        if isinstance(sys.stdout, TextIOWrapper):  # Redirected, it may be in a legacy code page.
            sys.stdout.reconfigure(errors="backslashreplace")
        usual = warnings.showwarning
        warnings.showwarning = lambda text, *_: click.echo(f"Warning: {advised(text)}", err=True)
        try:
            return super().invoke(ctx)
        except PyrheumError as error:
            raise click.ClickException(advised(error)) from error
        except MemoryError as error:
            raise click.ClickException("There is not enough memory for this job.") from error
        finally:
            warnings.showwarning = usual


@click.group(
    cls=_Commands,
    commands=[cluster, demo, predict, trajectories, validate],
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pyrheum")
def main() -> None:
    """Rheumatology statistics with R's answers: patient subgroups and treatment response."""
    # Python would search every library for garbage as it ends, for a sixth of a short run.
    atexit.register(gc.freeze)
