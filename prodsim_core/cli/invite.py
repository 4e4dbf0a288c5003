from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, show_rows
from prodsim_core.runtime.errors import ProdsimError


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A name; with OIDC, the e-mail address.")
    ] = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    role: Annotated[str | None, typer.Option(help="viewer, labeler (the default) or lead.")] = None,
    renew: Annotated[bool, typer.Option("--renew", help="Replace a listed person's link.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Shut this person out.")] = False,
    url: Annotated[str, typer.Option(help="The app's address, for the link.")] = "http://localhost:8501",
    format: options.FormatOption = options.Format.table,
) -> None:
    """Let a person into a shared app, or list who may enter."""
    import pandas as pd

    from prodsim_core.access.roster import Roster, invite_link

    if not workspace.is_dir():
        raise ProdsimError(f"There is no workspace at {workspace}. Name yours with -w DIR.")
    roster = Roster(workspace)
    if name is None:
        members = [(member.name, member.role) for member in roster.members()]
        show_rows(pd.DataFrame(members, columns=["name", "role"]), format)
    elif revoke:
        roster.revoke(name)
        note(f"{name} can no longer enter. Their answers are kept.")
    elif renew:
        print(invite_link(url, roster.renew(name, role)))
        note(f"This link signs {name} in. Their earlier link no longer works.")
    elif role and roster.by_address(name):
        roster.change_role(name, role)
        note(f"{name} is now a {role}. Their link stays the same.")
    else:
        print(invite_link(url, roster.invite(name, role or "labeler")))
        note(f"This link signs {name} in as a {role or 'labeler'}.")
