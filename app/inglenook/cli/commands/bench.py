import argparse
from dataclasses import asdict

from inglenook.chat.services import Services
from inglenook.cli.console import long_work, tell, write, write_json, write_table
from inglenook.cli.setting_flags import add_setting_flags, supported_settings
from inglenook.core.settings.model import MODEL_SETTINGS
from inglenook.engines.capabilities import check_supported
from inglenook.engines.hardware.tuning import Measurement
from inglenook.processes.child import drain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a path, or an id from `models`")
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    add_setting_flags(parser, MODEL_SETTINGS)


def run(services: Services, options: argparse.Namespace) -> None:
    model = services.library.find(options.model)
    check_supported(model.engine, ["tune"])
    spec = services.spec_for(model, supported_settings(options, model.engine))
    with long_work() as (status, cancel):
        result = drain(services.scheduler.bench(spec, cancel), status.show)
    if options.json:
        write_json(
            {
                "depth": result.depth,
                "prompt_tokens_per_s": result.reading,
                "tokens_per_s": result.writing,
                "settings": result.tuning.values,
                "trials": list(map(asdict, result.trials)),
                "remembered": not result.disturbed,
            }
        )
    else:
        _show(result)
    kept = "These choices are kept for loads with the same settings, while tuning is on."
    tell(str(result.disturbed or kept))


def _show(result: Measurement) -> None:
    rows = [("setting", "value", "reads/s", "writes/s", "")]
    for trial in result.trials:
        speeds = (f"{speed:.1f}" if speed else "" for speed in (trial.reading, trial.writing))
        chosen = "chosen" * (result.tuning.values[trial.setting] == trial.value)
        rows.append(
            (trial.setting.replace("_", "-"), str(trial.value), next(speeds), next(speeds), chosen)
        )
    if result.trials:
        write_table(rows)
    write(
        f"{result.depth:,} tokens into a chat, it reads {result.reading:.0f} tokens a second and "
        f"writes {result.writing:.1f}.\n"
    )
