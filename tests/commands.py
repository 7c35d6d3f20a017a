"""Runs the command line in this process."""

from click.testing import CliRunner

from gpu_topics.cli import main


def run(command, status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
