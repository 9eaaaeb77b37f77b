"""A visitor who speaks Streamlit's own protocol, because twenty browsers would take the cores from the server."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import AsyncIterator

import httpx
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class Visitor:
    def __init__(self, socket: websockets.ClientConnection, allow_errors: bool = False) -> None:
        self.allow_errors, self.errors = allow_errors, []
        self.download_ids: dict[str, str] = {}
        self.tab_fragment_id = ""
        self.socket, self.message, self.ids, self.text, self.session = socket, BackMsg(), {}, "", ""

    async def receive_until(self, field: str) -> ForwardMsg:
        while True:
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 180))
            self.session = reply.new_session.initialize.session_id or self.session
            element = reply.delta.new_element
            if element.alert.format == element.alert.ERROR:
                self.errors.append(element.alert.body)
            assert not element.HasField("exception") and (self.allow_errors or not self.errors), element
            if button_id := element.download_button.deferred_file_id:
                self.download_ids[element.download_button.label] = button_id
            if element.slider.id:
                self.tab_fragment_id = reply.delta.fragment_id
            self.text += element.markdown.body
            element_ids = {
                "upload": element.file_uploader.id,
                "horizon": element.slider.id,
                "tab": reply.delta.add_block.id,
                "download menu": reply.delta.add_block.popover.id or reply.delta.add_block.id,
            }
            for name, element_id in element_ids.items():
                if f"-{name}" in element_id:
                    self.ids[name] = element_id
            if reply.HasField(field):
                return reply

    def get_widget_state(self, name: str):
        states = self.message.rerun_script.widget_states.widgets
        return next((state for state in states if state.id == self.ids[name]), None) or states.add(id=self.ids[name])

    async def run_script(self, fragment_id: str = "") -> float:
        start, self.text = time.perf_counter(), ""
        self.message.rerun_script.SetInParent()
        self.message.rerun_script.fragment_id = fragment_id
        await self.socket.send(self.message.SerializeToString())
        while (await self.receive_until("script_finished")).script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass
        return time.perf_counter() - start

    async def set_horizon(self, horizon: int) -> float:
        self.get_widget_state("horizon").double_array_value.data[:] = [horizon]
        return await self.run_script(self.tab_fragment_id)

    async def open_download_menu(self) -> float:
        """Open the menu until the next run."""
        self.get_widget_state("download menu").bool_value = True
        seconds = await self.run_script()
        self.get_widget_state("download menu").bool_value = False
        return seconds

    async def download_file(self, client: httpx.AsyncClient, label: str) -> float:
        """Return the seconds that the file behind the button `label` takes to be built and fetched."""
        start, message = time.perf_counter(), BackMsg()
        request = message.backend_operation_request
        request.request_id, request.session_id = uuid.uuid4().hex, self.session
        request.deferred_file.file_id = self.download_ids[label]
        await self.socket.send(message.SerializeToString())
        response = (await self.receive_until("backend_operation_response")).backend_operation_response
        assert not response.error_msg, response.error_msg
        assert (await client.get(response.deferred_file.url)).raise_for_status().content
        return time.perf_counter() - start

    async def upload_file(self, client: httpx.AsyncClient, content: bytes, name: str = "sales.csv") -> float:
        start, request = time.perf_counter(), BackMsg()
        request.file_urls_request.request_id, request.file_urls_request.session_id = uuid.uuid4().hex, self.session
        request.file_urls_request.file_names.append(name)
        await self.socket.send(request.SerializeToString())
        urls = (await self.receive_until("file_urls_response")).file_urls_response.file_urls[0]
        (await client.put(urls.upload_url, files={"file": (name, content)})).raise_for_status()
        uploaded = self.get_widget_state("upload").file_uploader_state_value.uploaded_file_info
        uploaded.add(name=name, size=len(content), file_id=urls.file_id, file_urls=urls)
        await self.run_script()
        return time.perf_counter() - start


@contextlib.asynccontextmanager
async def open_visitor(client: httpx.AsyncClient, secret: str, allow_errors: bool = False) -> AsyncIterator[Visitor]:
    """Connect as the browser that has `secret` in its cookie. With an empty one nothing is saved."""
    address, headers = f"ws://{client.base_url.netloc.decode()}/_stcore/stream", {"Cookie": f"forecast_owner={secret}"}
    options = {"subprotocols": ["streamlit"], "additional_headers": headers, "max_size": None, "proxy": None}
    async with websockets.connect(address, **options) as socket:
        yield Visitor(socket, allow_errors)


@contextlib.asynccontextmanager
async def open_client(url: str) -> AsyncIterator[httpx.AsyncClient]:
    """Yield an HTTP client that may upload to the server at `url`."""
    async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=300) as client:
        client.headers["X-Xsrftoken"] = (await client.get("/_stcore/health")).cookies["_streamlit_xsrf"]
        yield client
