import os
import threading

from t2t_keras.base.progress import without_native_notices


def test_a_thread_never_hides_the_log_of_the_process(capfd):
    def write(text):
        with without_native_notices():
            os.write(2, text)

    write(b"hidden")
    thread = threading.Thread(target=write, args=[b"shown"])
    thread.start()
    thread.join()
    assert capfd.readouterr().err == "shown"
