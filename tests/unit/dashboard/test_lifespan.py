from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from forecast.dashboard.lifespan import defer_download_cleanup


def test_download_outlasts_other_visitors_runs_and_one_cleanup():
    manager = MediaFileManager(MemoryMediaFileStorage("/media"))
    delete_downloads = defer_download_cleanup(manager)
    file_name = manager.execute_deferred(manager.add_deferred(lambda: b"report", None, "0")).rpartition("/")[2]
    for _ in range(5):
        manager.remove_orphaned_files()
    delete_downloads()
    assert manager.read_file(file_name).content == b"report"
    delete_downloads()
    assert manager.read_file(file_name) is None
