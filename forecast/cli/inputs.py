"""The data and the settings that a command's flags name. Imports are lazy, so that `forecast --help` starts at once."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from forecast.cli import options

if TYPE_CHECKING:
    from forecast.core.dataset import Dataset
    from forecast.core.settings import Settings
    from forecast.workspace import LoadedWorkspace


def pop_source(flags: dict[str, Any]) -> Any:
    """Remove the files, their options and any workspace from `flags`, and return them as the API accepts them."""
    from forecast.cli.file_options import build_input_files

    if flags["workspace"] or flags["save_workspace"]:
        workspace = load_workspace(flags)[0]
        # The workspace now has the effect of every flag.
        flags.update(dict.fromkeys(flags), settings=None)
        return workspace
    del flags["workspace"], flags["save_workspace"]
    paths, assignments = flags.pop("files"), flags.pop("file_options")
    if not paths:
        raise click.UsageError("Pass one or more FILES, or --workspace FILE.")
    return build_input_files(paths, assignments) if assignments or len(paths) > 1 else paths[0]


def load_workspace(flags: dict[str, Any], default: "Settings | None" = None) -> tuple["LoadedWorkspace", "Dataset"]:
    """Return --workspace, or a new one, with the FILES and the other flags applied. Write any --save-workspace."""
    from forecast import api_inputs, workspace_api
    from forecast.cli.file_options import build_input_files
    from forecast.core.settings import Reading

    flags = dict(flags)
    input_path, output_path = flags.pop("workspace"), flags.pop("save_workspace")
    files = build_input_files(flags.pop("files"), flags.pop("file_options"))
    base_settings = options.load_settings(flags.pop("settings")) or default
    stored = workspace_api.read_workspace(input_path) if input_path else None
    fields = options.parse_flags(flags, base_settings or (stored.settings if stored else None))
    reading_fields = {name: fields.pop(name) for name in fields.keys() & vars(Reading()).keys()}
    workspace = workspace_api.update_workspace(stored, files, settings=base_settings, **reading_fields)
    dataset, settings = api_inputs.load_inputs(workspace, None, fields)
    workspace = workspace.with_settings(replace(settings, recorded=workspace.settings.recorded))
    if output_path:
        # Settings that give no forecast are refused before they are saved.
        workspace.get_analysis(())
        workspace_api.save_workspace(workspace, output_path)
    return workspace, dataset


def load_inputs(flags: dict[str, Any], default: "Settings | None" = None) -> tuple["Dataset", "Settings"]:
    """Read the files named in `flags`, and write any --save-settings. `default` applies without --settings."""
    from forecast import api_inputs
    from forecast.analysis.analyze import analyze
    from forecast.cli import terminal
    from forecast.export import files
    from forecast.models.registry import report_progress

    click.get_current_context().with_resource(report_progress(terminal.print_progress))
    if output_path := flags.pop("save_settings", None):
        api_inputs.validate_output([*flags["files"], flags["workspace"], flags["budget"]], output_path)
    if flags["workspace"] or flags["save_workspace"]:
        workspace, dataset = load_workspace(flags, default)
        settings = workspace.compared_settings
    else:
        source, base_settings = pop_source(flags), options.load_settings(flags.pop("settings")) or default
        dataset, settings = api_inputs.load_inputs(source, base_settings, options.parse_flags(flags, base_settings))
    if output_path:
        files.write_atomically(output_path, analyze(dataset, settings, sections=()).settings_file().encode())
    return dataset, settings
