from prodsim_core.cli.output import note
from prodsim_core.runtime.progress import silent


def command() -> None:
    """Compile the comparison now, which its first use after installing would otherwise wait for."""
    from prodsim_core.workspace.demo import warm_up

    note("Compiling the comparison. This happens once...")
    warm_up(silent)
