"""Starts Streamlit on the dashboard, from any directory."""

from streamlit.web import cli

from forecast.core.config import APP_DIRECTORY, load_config, override_config


def run_server(host: str | None, port: int | None) -> None:
    """Serve until interrupted. Raises ForecastError if the configuration does not load."""
    load_config()
    override_config(is_disk_persistent=True)
    flags = [f"--server.{name}={value}" for name, value in (("address", host), ("port", port)) if value]
    if host and host not in ("0.0.0.0", "::"):
        flags.append(f"--browser.serverAddress={host}")
    cli.main(["run", str(APP_DIRECTORY / "app.py"), *flags], prog_name="forecast")
