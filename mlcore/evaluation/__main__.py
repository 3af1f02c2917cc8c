"""Scores a model on a folder of reference data: `python -m mlcore.evaluation FOLDER`."""

from pathlib import Path

import click

from mlcore.estimator import estimate
from mlcore.evaluation import scores
from mlcore.evaluation.reference import Walk, protocol_walks, real_runs


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--split", type=click.Choice(["train", "test"]), default="test", show_default=True)
def main(folder: Path, model: Path | None, split: str) -> None:
    def scored(walks: list[Walk]) -> scores.Scored:
        return [(walk, estimate(walk.t_s, walk.xy_m, model=model)) for walk in walks]

    moving, still = scored(real_runs(folder, "moving")), scored(real_runs(folder, "still"))
    protocol = scored(protocol_walks(folder, split))
    by_segment, by_fix = scores.status_f1(protocol)
    click.echo(f"Model {moving[0][1].model}")
    click.echo(f"Real moving runs ({len(moving)}): mean error {scores.mean_error(moving):.2%}")
    for group in dict.fromkeys(walk.group for walk, _ in moving):
        runs = [pair for pair in moving if pair[0].group == group]
        each = " ".join(f"{found.distance_m / walk.true_m - 1:+.1%}" for walk, found in runs)
        click.echo(f"  {group}: {scores.mean_error(runs):.2%} ({each})")
    click.echo(f"  truth within the error range: {scores.share_in_range(moving):.0%}")
    worst = max(scores.metres_an_hour([pair]) for pair in still)
    click.echo(f"Real still tags ({len(still)}): {scores.metres_an_hour(still):.1f} m an hour, worst {worst:.1f}")
    click.echo(
        f"Simulated protocol walks, {split} split ({len(protocol)}): mean error {scores.mean_error(protocol):.2%}"
    )
    click.echo(f"  status F1: {by_segment:.3f} by bout, {by_fix:.3f} by fix")
    click.echo(f"  truth within the error range: {scores.share_in_range(protocol):.0%}")


if __name__ == "__main__":
    main()
