"""Commands for sites, logins and tokens."""

import sys
from typing import TYPE_CHECKING

import click

from footwork.commands.terminal import database, print_table, say, site_named, time_zone

if TYPE_CHECKING:
    from warehouse.accounts.models import User
    from warehouse.sites.models import Site
    from warehouse.workforce.models import Team


@click.group()
def site() -> None:
    """Add and list sites."""


@site.command("add")
@click.argument("code")
@click.option("--timezone", required=True, metavar="ZONE", callback=time_zone, help="Such as Europe/Berlin.")
@click.option("--name", help="[default: the code]")
@click.option("--units", type=click.Choice(["metres", "miles"]), default="metres", show_default=True)
def add_site(code: str, timezone: str, name: str | None, units: str) -> None:
    """Add a site. CODE is short and permanent, and appears in addresses."""
    with database():
        from warehouse.sites.models import Site

        new = Site(code=code, name=name or code, timezone=timezone, units=units)
        new.full_clean()
        new.save()
    say(f"Added the site {code}. It keeps everything until you choose periods under Site, Privacy.")


@site.command("list")
def list_sites() -> None:
    """List the sites."""
    with database():
        from warehouse.sites.models import Site

        print_table(["Code", "Name", "Time zone"], Site.objects.values_list("code", "name", "timezone"), 3)


@click.group()
def user() -> None:
    """Add logins and reset their passwords."""


@user.command("add")
@click.argument("username")
@click.option("--site", "code", metavar="CODE", help="Make them a member of this site.")
@click.option(
    "--role",
    type=click.Choice(["manager", "admin", "observer", "worker", "kiosk"]),
    help="[default: manager, or worker with --worker]",
)
@click.option("--worker", metavar="ID", help="The worker whose own login it is.")
@click.option(
    "--team", "teams", multiple=True, help="Limit a manager or an observer to this team. It may be given again."
)
@click.option("--email", help="For alerts, reports and single sign-on.")
@click.option("--all-sites", is_flag=True, help="Make them admin of every site, and able to add sites.")
@click.option("--existing", is_flag=True, help="Confirm that the login of this name is the one that you mean.")
def add_user(
    username: str,
    code: str | None,
    role: str | None,
    worker: str | None,
    teams: tuple[str, ...],
    email: str | None,
    all_sites: bool,
    existing: bool,
) -> None:
    """Add a login, or give an existing one a role. Prints a new login's password."""
    if bool(code) == all_sites:
        raise click.UsageError("Give either --site or --all-sites.")
    with database():
        from django.db import transaction

        from warehouse.accounts.logins import login_named, set_email
        from warehouse.audit.recording import record_command
        from warehouse.members.roles import add_installation_admin, add_member
        from warehouse.sites.access import Viewer
        from warehouse.workforce.naming import worker_named

        role = role or ("worker" if worker else "manager")
        if login := login_named(username):
            if not existing:
                _confirm(login, username, email)
            username = login.username
        elif existing:
            raise click.ClickException(f"There is no login “{username}”. Leave out --existing to add it.")
        with transaction.atomic():
            if code:
                place = site_named(code)
                own = worker_named(Viewer(place), worker) if worker else None
                password = add_member(place, username, role, own, [_team_named(place, name) for name in teams])
                record_command(place, "changed", "role", f"of {username}", about=_user_named(username))
            else:
                password = add_installation_admin(username)
            if email:
                set_email(_user_named(username), email)
    say(f"{username} is now {f'{role} of {code}' if code else 'admin of every site'}.")
    if password:
        say("Their password:")
        click.echo(password)
    else:
        say("This login was there before, and keeps its password.")


def _confirm(login: "User", username: str, email: str | None) -> None:
    """Refuses what looks like another person under a username that is taken, and asks whoever is there to answer."""
    other_email = email and login.email and email.lower() != login.email.lower()
    if login.username != username or other_email:
        raise click.ClickException(
            f"The login “{login}” exists{', with another email address' if other_email else ''}. "
            "Choose another username, or add --existing if it is this person's."
        )
    if sys.stdin.isatty():
        click.confirm(f"The login “{login}” exists. Is it this person's?", abort=True, err=True)


def _team_named(place: "Site", name: str) -> "Team":
    from warehouse.spelling import spelled

    if team := spelled(place.teams.all(), "name", name).first():
        return team
    raise click.ClickException(f"There is no team named “{name}”.")


@user.command("password")
@click.argument("username")
def reset_password(username: str) -> None:
    """Give a login a new generated password, and print it."""
    with database():
        from axes.utils import reset

        login = _user_named(username)
        password = login.set_generated_password()
        login.save()
        reset(username=login.username)
    click.echo(password)


@click.group()
def token() -> None:
    """Create API tokens."""


@token.command("create")
@click.argument("username")
@click.option("--name", default="Command line", help="To recognise it by on the account page, where it is revoked.")
@click.option("--scope", type=click.Choice(["full", "read", "ingest"]), default="full", show_default=True)
@click.option("--site", "code", metavar="CODE", help="Let it reach this site only.")
def create_token(username: str, name: str, scope: str, code: str | None) -> None:
    """Print a new token with the rights of USERNAME."""
    with database():
        from warehouse.accounts.models import Token
        from warehouse.audit.recording import record_token

        secret = Token.issue(_user_named(username), name[:100], scope, code and site_named(code))
        record_token(Token.objects.get(digest=Token.digest_of(secret)), "new token", by=None)
    click.echo(secret)


def _user_named(username: str) -> "User":
    from warehouse.accounts.logins import login_named

    if (login := login_named(username)) and login.is_active:
        return login
    raise click.ClickException(f"There is no login “{username}”. Add it with `footwork user add`.")
