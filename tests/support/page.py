"""Drives the page without a browser."""

import os
import re

from streamlit import config
from streamlit.testing.v1 import AppTest

from forecast.core.config import APP_DIRECTORY


class Page:
    def __init__(self, **query_parameters):
        # Only Streamlit's command line reads this variable.
        config.set_option("secrets.files", [os.environ["STREAMLIT_SECRETS_FILES"]])
        self.app, self.tab = AppTest.from_file(str(APP_DIRECTORY / "app.py"), default_timeout=120), "Forecast"
        self.open_keys = []
        self.app.query_params.update(query_parameters)
        self.run_script()

    def run_script(self):
        self.app.session_state["tab"] = self.tab
        for key in self.open_keys:
            self.app.session_state[key] = True
        assert not self.app.run().exception
        return self

    def open_tab(self, tab):
        self.tab = tab
        return self.run_script()

    def open_containers(self, *keys):
        """Open the expanders or popovers with `keys`, whose contents are rendered only then."""
        self.open_keys += keys
        return self.run_script()

    def upload_file(self, data, name="sales.csv"):
        return self.upload_files({name: data})

    def upload_files(self, contents):
        """`contents` has each file's bytes by its name."""
        uploader = next(uploader for uploader in self.app.file_uploader if uploader.key.startswith("upload "))
        uploader.set_value([(name, data, "text/csv") for name, data in contents.items()])
        return self.run_script()

    def set_widget(self, key, value):
        self.app.get_by_key(key).set_value(value)
        return self.run_script()

    def click_button(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run_script()

    @property
    def session(self):
        return self.app.session_state["session"]

    @property
    def analysis(self):
        """What the open tab shows."""
        return self.session.workspace.get_analysis(self.session.sections)

    @property
    def text(self):
        groups = (self.app.markdown, self.app.caption, self.app.info, self.app.warning, self.app.error)
        return re.sub(r"\\(.)", r"\1", " ".join(element.value for group in groups for element in group))
