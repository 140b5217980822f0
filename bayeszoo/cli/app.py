"""The commands, their help and their exit statuses. Each imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.cli.options import Columns, FileName, Flag, Known, Reading, Several
from bayeszoo.cli.terminal import note

BAD_INPUT = 2

app = App(
    name="bayeszoo",
    help="""Bayesian models in closed form, each checked against PyMC.

```
bayeszoo list
bayeszoo explain beta-bernoulli
bayeszoo update beta-bernoulli visits.csv --column converted --by variant
bayeszoo fit gaussian-mixture geyser.csv --components 2
bayeszoo check normal-gamma
```

Exit status: 0 done or pass, 1 fail, 2 bad input, 3 inconclusive.
""",
    help_format="markdown",
)


@app.command(name="list", sort_key=0)
def list_models(*, json: Flag = False) -> None:
    """List the models, with their priors and data.

    Parameters
    ----------
    json
        Print JSON.
    """
    from bayeszoo.cli import describe

    describe.list_models(as_json=json)


@app.command(sort_key=1)
def explain(
    model: str,
    file: FileName | None = None,
    /,
    *,
    prior: Several = (),
    json: Flag = False,
    columns: Columns | None = None,
    known: Known | None = None,
    reading: Reading | None = None,
) -> None:
    """Show a model's update rule, and the same rule with numbers put in.

    ```
    bayeszoo explain normal-gamma
    bayeszoo explain beta-bernoulli visits.csv --column converted --prior a=2 b=8
    ```

    Parameters
    ----------
    model
        A name from `bayeszoo list`.
    file
        Your data, or - for standard input. By default, a built-in example.
    prior
        Hyperparameters and constants as name=value, where a value is JSON.
    json
        Print JSON.
    """
    from bayeszoo.cli import describe, problem

    asked = problem.Request(model, file, prior, columns or Columns(), known or Known(), reading or Reading())
    describe.explain(asked, as_json=json)


@app.command(sort_key=2)
def update(
    model: str,
    file: FileName,
    /,
    *,
    prior: Several = (),
    start: Annotated[Path | None, Parameter(name="--from")] = None,
    by: Several = (),
    best: Literal["highest", "lowest"] = "highest",
    control: str | None = None,
    prob: float = 0.95,
    hdi: Flag = False,
    save: Path | None = None,
    plot: Path | None = None,
    json: Flag = False,
    columns: Columns | None = None,
    known: Known | None = None,
    reading: Reading | None = None,
) -> None:
    """Compute the exact posterior from a file of any length.

    ```
    bayeszoo update normal-gamma wings.csv
    bayeszoo update beta-bernoulli visits.csv --column converted --by variant --plot ab.png
    bayeszoo update gamma-poisson faults.xlsx --column faults --exposure hours --prior shape=2 rate=1
    bayeszoo update linear-regression houses.csv --target price --column area age
    bayeszoo update normal-gamma monday.csv --save post.json
    bayeszoo update normal-gamma tuesday.csv --from post.json --save post.json
    ```

    Parameters
    ----------
    model
        A name from `bayeszoo list`.
    file
        CSV, TSV, Excel or Parquet, or - for standard input.
    prior
        Hyperparameters and constants as name=value, where a value is JSON; or the word flat.
        By default, the reference prior.
    start
        Continue from a posterior that --save wrote, in place of --prior.
    by
        Columns of group labels. Each group gets a posterior, and its probability of being best.
    best
        Which group is best: that with the highest value, or the lowest.
    control
        The group that the others are compared with. By default, the first.
    prob
        The probability that each interval holds.
    hdi
        Give the shortest intervals, in place of equal-tailed ones.
    save
        Write the posterior to this JSON file.
    plot
        Draw the posterior in this PNG, SVG or PDF file.
    json
        Print JSON.
    """
    from bayeszoo.cli import posterior, problem, update as command

    asked = problem.Request(model, file, prior, columns or Columns(), known or Known(), reading or Reading())
    view = posterior.View(prob, "hdi" if hdi else "equal-tailed", best, control)
    command.run(asked, view, start=start, by=by, save=save, plot=plot, as_json=json)


@app.command(sort_key=3)
def fit(
    method: str,
    file: FileName,
    /,
    *,
    components: int | None = None,
    covariance: Literal["full", "tied", "diag", "spherical"] | None = None,
    prior: Literal["auto"] | None = None,
    seed: int = 0,
    assignments: Path | None = None,
    plot: Path | None = None,
    json: Flag = False,
    columns: Columns | None = None,
    reading: Reading | None = None,
) -> int:
    """Fit a mixture by EM, clusters by K-means, or a regression by its evidence.

    ```
    bayeszoo fit gaussian-mixture geyser.csv --components 2 --plot geyser.png
    bayeszoo fit bernoulli-mixture answers.csv --components 3 --assignments classes.csv
    bayeszoo fit k-means flowers.csv --components 3 --column length width
    bayeszoo fit evidence-regression houses.csv --target price
    ```

    Parameters
    ----------
    method
        gaussian-mixture, bernoulli-mixture, k-means or evidence-regression.
    file
        CSV, TSV, Excel or Parquet, or - for standard input.
    components
        The number of components or clusters.
    covariance
        The form of a Gaussian mixture's covariances. By default, full.
    prior
        Fit a Gaussian mixture under a weak prior, so that no component can collapse.
    seed
        The seed of the random starts.
    assignments
        Write each row's component to this CSV file.
    plot
        Draw the fit in this PNG, SVG or PDF file.
    json
        Print JSON.
    """
    from bayeszoo.cli import fit as command

    name, estimator = command.estimator(
        method, seed, components=components, covariance=covariance, prior=prior
    )
    return command.run(
        name,
        estimator,
        file,
        columns or Columns(),
        reading or Reading(),
        assignments=assignments,
        plot=plot,
        as_json=json,
    )


@app.command(sort_key=4)
def check(
    model: str | None = None,
    file: FileName | None = None,
    /,
    *,
    prior: Several = (),
    mcmc: bool = True,
    samples: int | None = None,
    seed: int = 0,
    save: Path | None = None,
    report: Path | None = None,
    json: Flag = False,
    columns: Columns | None = None,
    known: Known | None = None,
    reading: Reading | None = None,
) -> int:
    """Hold closed forms against their PyMC twins, by density and by MCMC.

    ```
    bayeszoo check
    bayeszoo check gaussian-mixture --report check.html
    bayeszoo check normal-gamma wings.csv --prior loc=1.9 kappa=1 shape=0.5 rate=0.005
    bayeszoo check normal-wishart geyser.csv --prior loc=[3,70] kappa=1 df=4 scale=[[1,0],[0,0.01]]
    ```

    Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive.

    Parameters
    ----------
    model
        A name from `bayeszoo list`. By default, the whole zoo.
    file
        Your data, or - for standard input. By default, a built-in example.
    prior
        Hyperparameters and constants as name=value, where a value is JSON.
    mcmc
        Run the MCMC test after the density test.
    samples
        The number of draws in each chain. By default, as many as `bz.check` takes.
    seed
        The seed of the sampler.
    save
        Write the draws to this netCDF file, for ArviZ.
    report
        Write the report and its plots to this HTML page.
    json
        Print JSON.
    """
    from bayeszoo.cli import check as command, problem

    asked = problem.Request(
        model or "", file, prior, columns or Columns(), known or Known(), reading or Reading()
    )
    draws = {} if samples is None else {"samples": samples}
    return command.run(asked, save=save, page=report, as_json=json, mcmc=mcmc, seed=seed, **draws)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default the one that the program was started with, and return its exit status."""
    if arguments is None:
        # Imports and large results make many objects and no garbage, so collecting them is time lost.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label or a Greek letter that the terminal lacks must not cost the whole result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message), "warning")
            status = app(arguments, result_action="return_value", exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except MissingArgumentError as error:
        note(f"{error} Names of models and files go before the options; see --help.", "error")
        return BAD_INPUT
    except (InputError, CycloptsError) as error:
        note(" ".join(str(error).split("\n")), "error")
        return BAD_INPUT
    except OSError as error:
        note(f"{error.filename}: {error.strerror}" if error.filename else str(error), "error")
        return BAD_INPUT
    return int(status or 0)
