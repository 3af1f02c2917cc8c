"""What can be said of a load without telling about any one person, also by taking one figure from another."""

import polars as pl

from analytics.load.weeks import WeeklyLoad
from analytics.reporting.load import Load

MAX_TEAMS = 10
MAX_SHARE_OF_ONE = 0.5
NO_TEAM = 0


class AnonymousLoad:
    """`walked` has the weeks that averages rest on, and `weighed` those of them that have weights.

    A week with too few people is left out of both, and so of every total.
    """

    def __init__(self, load: WeeklyLoad) -> None:
        self.load, self.site, self._fewest = load, load.site, load.site.min_team_size
        is_in_full_week = pl.col("worker").n_unique().over("week") >= self._fewest
        self.walked = load.only(pl.col("is_whole")).only(is_in_full_week)
        self.weighed = self.walked.only(pl.col("weighed_lines") > 0).only(is_in_full_week)

    def headcount(self, count: int) -> str:
        """The subject of a sentence. An exact number needs enough people both within it and outside it."""
        everyone = self.load.total().workers
        if not count:
            return "Nobody"
        if self._fewest <= count <= everyone - self._fewest:
            return f"{count:,} of {everyone:,} people"
        if everyone < 2 * self._fewest:
            return "One or more people"
        return f"Fewer than {self._fewest} people" if count < self._fewest else "Most people"

    def teams(self) -> list[tuple[str, Load, Load | None]]:
        """Each team's name, walking and weights. Nothing, if no team can be told from the rest.

        Small teams are joined. So is the next smallest while they are still too few, since the site less the
        other teams would tell about them. For the same reason, either all rows have weights or none has.
        """
        sizes = self.walked.weeks.explode("teams").group_by(pl.col("teams").fill_null(NO_TEAM)).len()
        names = dict(self.site.teams.values_list("pk", "name"))
        ids = sorted(dict(sizes.iter_rows()).items(), key=lambda each: (-each[1], names.get(each[0], "")))
        apart = [pk for pk, _ in ids if pk != NO_TEAM and self._hides_each(self.walked.only(_in([pk])), "mm")]
        del apart[MAX_TEAMS:]
        rest = [pk for pk, _ in ids if pk not in apart]
        while apart and rest and not self._hides_each(self.walked.only(~_in(apart)), "mm"):
            rest.append(apart.pop())
        if not apart or len(apart) + len(rest) == 1:
            return []
        groups = {names[pk]: _in([pk]) for pk in sorted(apart, key=names.__getitem__)}
        rows = [*groups.items(), *([("All others together", ~_in(apart))] if rest else [])]
        weighed = [self.weighed.only(condition) for _, condition in rows]
        has_weights = all(each.weeks.is_empty() or self._hides_each(each, "weight_g") for each in weighed)
        return [
            (name, self.walked.only(condition).total(), own.total() if has_weights else None)
            for (name, condition), own in zip(rows, weighed, strict=True)
        ]

    def _hides_each(self, group: WeeklyLoad, amount: str) -> bool:
        """Whether the group has enough people, and nobody has most of its amount."""
        sums = group.weeks.group_by("worker").agg(pl.col(amount).sum())[amount].to_list()
        return len(sums) >= self._fewest and max(sums) <= MAX_SHARE_OF_ONE * sum(sums)


def _in(team_ids: list[int]) -> pl.Expr:
    """Holds for the weeks that were worked in one of these teams."""
    return pl.col("teams").list.eval(pl.element().is_in(team_ids)).list.any()
