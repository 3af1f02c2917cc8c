"""The command that lists and decides a site's findings."""

import json
from typing import TYPE_CHECKING

import click

from footwork.commands.terminal import database, print_table, progress_bar, say, site_named, site_option

if TYPE_CHECKING:
    from warehouse.sites.models import Site

REASON = "From the command line"


@click.command()
@site_option
@click.option("--accept", is_flag=True, help="Apply the findings that are sure. This links tags to people.")
@click.option("--map-is-true", is_flag=True, help="The location map is in true units, so accept its scale too.")
@click.option("--undo", is_flag=True, help="Take back all that was accepted.")
@click.option("--finding", "pk", type=click.IntRange(1, 10**18), metavar="ID", help="Accept or undo only this one.")
@click.option("--json", "as_json", is_flag=True, help="Write the findings as JSON, with their evidence.")
def align(code: str, accept: bool, map_is_true: bool, undo: bool, pk: int | None, as_json: bool) -> None:
    """Work out the WMS's clock, who wore which tag, the bins and the aisles from traces and jobs."""
    if accept and undo:
        raise click.UsageError("Give either --accept or --undo.")
    if (map_is_true and not accept) or (pk and not (accept or undo)):
        raise click.UsageError("--map-is-true goes with --accept, and --finding with --accept or --undo.")
    with database():
        site = site_named(code)
        _bring_up_to_date(site)
        if accept or undo:
            _decide(site, pk, accept=accept, map_is_true=map_is_true)
            _bring_up_to_date(site)
            _analyse_if_waiting(site)
            _bring_up_to_date(site)  # the analysis may have made links
        _write(site, as_json)


def _bring_up_to_date(site: "Site") -> None:
    from analytics.alignment.upkeep import align_now

    with progress_bar("Traces and jobs") as watch:
        run = align_now(site, REASON, watch)
    if run and run.errors:
        raise click.ClickException(" ".join(run.errors))


def _analyse_if_waiting(site: "Site") -> None:
    """So that reports agree with the findings."""
    from warehouse.runs.execution import analyse_now
    from warehouse.runs.models import ACTIVE, Run

    if site.runs.filter(kind=Run.Kind.ANALYSIS, state__in=ACTIVE).exists():
        with progress_bar("Shifts") as watch:
            for error in analyse_now(site, REASON, watch).errors:
                say(f"Error: {error}")


def _decide(site: "Site", pk: int | None, *, accept: bool, map_is_true: bool) -> None:
    from analytics.alignment import decisions
    from warehouse.audit.recording import record_command
    from warehouse.workforce.consequences import counting

    with counting() as consequences:
        if pk is None:
            findings = (
                decisions.accept_sure(site, link_people=True, map_is_true=map_is_true)
                if accept
                else decisions.undo_all(site)
            )
        elif not (findings := list(site.findings.filter(pk=pk))):
            raise click.ClickException(f"The site {site.code} has no finding {pk}.")
        elif accept:
            decisions.accept(findings[0], map_is_true=map_is_true)
        else:
            decisions.decline(findings[0])
    done = f"{'Accepted' if accept else 'Undone'}: {decisions.in_words(findings)}"
    if findings:
        record_command(site, "changed", "findings", done)
    say(" ".join([f"{done}.", *consequences.in_words(done=True)]))
    if accept and decisions.sure_findings(site).filter(kind="scale").exists():
        say(f"{decisions.NEEDS_TRUE_MAP} If it is, add --map-is-true.")


def _write(site: "Site", as_json: bool) -> None:
    from django.utils import timezone

    from analytics.alignment.api import FindingSerializer
    from analytics.alignment.models import BY_KIND, SiteAlignment
    from warehouse.audit.recording import record_command

    findings = list(site.findings.select_related("floor", "tag").order_by(BY_KIND, "start", "id"))
    record_command(site, "viewed", "findings")
    if as_json:
        with timezone.override(site.zone):
            click.echo(json.dumps(FindingSerializer(findings, many=True).data, indent=2))
    elif findings:
        rows = (
            (each.pk, each.state, "yes" if each.sure else "no", f"{each.summary} {each.conflict}") for each in findings
        )
        print_table(["id", "state", "sure", "finding"], rows, text_columns=4)
    alignment = SiteAlignment.of(site)
    if not alignment.reason:
        say(f"Confirmations explained: {alignment.explained:,} of {alignment.lines:,}.")
    else:
        say(f"Nothing {'new ' if findings else ''}was found. {alignment.reason}")
