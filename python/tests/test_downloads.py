import functools
import hashlib
import http.server
import os
import ssl
import subprocess
import tarfile
import threading

import pytest

import irgym

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
CERTIFICATES = [
    f"req -x509 {NEW_KEY} -keyout ca.key -out ca.pem -subj /CN=own-ca",
    f"req -x509 {NEW_KEY} -keyout key.pem -out cert.pem -subj /CN=mirror -CA ca.pem -CAkey ca.key"
    " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false",
]


def test_https_trusts_the_authorities_that_the_machine_does_and_no_others(tmp_path, source, monkeypatch):
    for words in CERTIFICATES:
        subprocess.run(["openssl", *words.split()], cwd=tmp_path, check=True, capture_output=True)
    with tarfile.open(tmp_path / "own.tar", "w") as archive:
        archive.add(source, "sum.c")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)

    with http.server.HTTPServer(("127.0.0.1", 0), files) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/own.tar"
        sha256 = hashlib.sha256((tmp_path / "own.tar").read_bytes()).hexdigest()
        entry = f"name = 'own-v0'\nextension = 'c'\nurl = '{url}'\nsha256 = '{sha256}'"
        (tmp_path / "datasets.toml").write_text(f"version = 1\n[[dataset]]\n{entry}")
        for name in [name for name in os.environ if name.lower().endswith(("_proxy", "_mirror"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("IRGYM_HOME", str(tmp_path))
        with pytest.raises(irgym.Error, match="certificate"):
            irgym.datasets["own-v0"].install()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert irgym.datasets["own-v0"].size == 1
        server.shutdown()
