"""Downloads behind a proxy or a mirror. Both are servers on the loopback interface."""

import base64
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vexsaber.build import scala
from vexsaber.support.cache import write_checksums
from vexsaber.support.errors import InputError
from vexsaber.tools import conda, maven, toolchain

USER, PASSWORD, PASSWORD_IN_URL = "ada", "p<&@ss", "p%3C%26%40ss"


class Server(BaseHTTPRequestHandler):
    """As a mirror it has only `server.files`. As a proxy it asks who is there, and then refuses."""

    def do_GET(self):
        self.server.paths.append(self.path)
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content or b"")

    do_HEAD = do_GET

    def do_CONNECT(self):
        _, _, login = self.headers.get("Proxy-Authorization", "").partition(" ")
        self.server.tunnels.add((self.path, base64.b64decode(login).decode()))
        self.send_response(403 if login else 407)
        self.send_header("Proxy-Authenticate", 'Basic realm="site"')
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as running:
        running.files, running.paths, running.tunnels = {}, [], set()
        running.address = f"127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with the tools installed, nothing else downloaded, and no settings."""
    prefix = toolchain.tools_prefix()
    (folder := tmp_path / "my home").mkdir()
    (folder / "tools").symlink_to(prefix.parent)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("MAVEN_", "CONDA", "MAMBA", "PIXI", "XDG_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "VEXSABER_CACHE"):
        monkeypatch.setenv(name, str(folder))
    return folder


def maven_failure(home, mirror, more_settings=""):
    (home / ".m2").mkdir()
    (home / ".m2" / "settings.xml").write_text(
        '<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">'
        f"<mirrors><mirror><id>site</id><mirrorOf>*</mirrorOf><url>{mirror}</url></mirror></mirrors>"
        f"{more_settings}</settings>"
    )
    with pytest.raises(InputError) as failure:
        scala.classpath()
    return str(failure.value)


@pytest.mark.parametrize("is_listed", [True, False], ids=["later", "by a killed run"])
def test_maven_asks_the_mirror_even_for_a_damaged_download(home, server, is_listed):
    pom = "org/apache/maven/plugins/maven-dependency-plugin/3.8.1/maven-dependency-plugin-3.8.1.pom"
    (download := maven.repository() / pom).parent.mkdir(parents=True)
    (sound := download.with_name("other.jar")).touch()
    if is_listed:
        download.write_text("<project/>")
    write_checksums(maven.repository())
    download.write_text("<project?>")
    message = maven_failure(home, f"http://{server.address}/central")
    assert f"/central/{pom}" in server.paths
    assert sound.exists()
    assert "https_proxy" in message
    assert "~/.m2/settings.xml" in message


def test_maven_follows_https_proxy_and_logs_no_password(home, server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{USER}:{PASSWORD_IN_URL}@{server.address}/")
    switched_off = "<proxies><proxy><active>false</active><host>127.0.0.1</host></proxy></proxies>"
    message = maven_failure(home, f"https://{server.address}/central", switched_off)
    assert (server.address, f"{USER}:{PASSWORD}") in server.tunnels
    (log,) = (home / "logs").iterdir()
    assert not any(secret in message + log.read_text() for secret in (PASSWORD, PASSWORD_IN_URL))


@pytest.mark.slow
def test_maven_follows_no_proxy(home, server, monkeypatch):
    monkeypatch.setenv("https_proxy", server.address)
    monkeypatch.setenv("no_proxy", ".example.invalid, 127.0.0.1")
    assert "SSL" in maven_failure(home, f"https://{server.address}/central")  # which the mirror lacks
    assert not server.tunnels


@pytest.mark.slow
def test_mavens_own_proxy_setting_comes_first(home, server, monkeypatch):
    monkeypatch.setenv("https_proxy", f"other:other@{server.address}")
    proxy = f"<host>127.0.0.1</host><port>{server.server_port}</port>"
    maven_failure(home, f"https://{server.address}/central", f"<proxies><proxy>{proxy}</proxy></proxies>")
    assert server.tunnels == {(server.address, "")}


def channel_of_one_tool(path):
    """The files of a conda channel at `path`, whose only package installs bin/tool."""
    record = {"name": "tool", "version": "1.0", "build": "0", "build_number": 0, "noarch": "generic"}
    record |= {"subdir": "noarch", "depends": []}
    program = b"#!/bin/sh\n"
    listed = {"_path": "bin/tool", "path_type": "hardlink", "size_in_bytes": len(program)}
    members = {
        "bin/tool": program,
        "info/index.json": json.dumps(record).encode(),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": [listed]}).encode(),
    }
    with tarfile.open(fileobj=(package := io.BytesIO()), mode="w:bz2") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    index = json.dumps({"info": {"subdir": "noarch"}, "packages": {"tool-1.0-0.tar.bz2": record}}).encode()
    return {f"{path}/noarch/repodata.json": index, f"{path}/noarch/tool-1.0-0.tar.bz2": package.getvalue()}


@pytest.mark.parametrize(
    "condarc",
    [
        "channel_alias: MIRROR/\nchannels:\n  - conda-forge\nproxy_servers:\n",
        "\ufeffcustom_channels:\r\n  conda-forge: MIRROR\r\n",
        "custom_channels: {conda-forge: 'MIRROR/conda-forge'}",
        "channels: [defaults, 'MIRROR/conda-forge/']",
        "custom_multichannels: {conda-forge: ['MIRROR/conda-forge']}",
        "mirrored_channels: {conda-forge: ['MIRROR/conda-forge']}",
    ],
)
def test_the_ways_that_a_condarc_names_a_mirror(home, condarc):
    (home / ".condarc").write_text(condarc.replace("MIRROR", "http://127.0.0.1/site"))
    assert conda.read_condarc().channel.rstrip("/") == "http://127.0.0.1/site/conda-forge"


@pytest.mark.parametrize(
    ("variable", "value"),
    [("MAMBA_CHANNEL_ALIAS", "MIRROR"), ("CONDA_CHANNELS", "defaults, MIRROR/conda-forge")],
)
def test_a_variable_overrides_the_files(home, monkeypatch, variable, value):
    (folder := home / ".conda" / "condarc.d").mkdir(parents=True)
    (folder / "site.yaml").write_text("channel_alias: http://127.0.0.1/file")
    assert conda.read_condarc().channel == "http://127.0.0.1/file/conda-forge"
    monkeypatch.setenv(variable, value.replace("MIRROR", "http://127.0.0.1/variable"))
    assert conda.read_condarc().channel == "http://127.0.0.1/variable/conda-forge"


def test_each_file_overrides_those_before_it_in_condas_order(home, monkeypatch):
    places = {
        "CONDA_EXE": "root/bin/conda",
        "XDG_CONFIG_HOME": "xdg",
        "CONDA_PREFIX": "env",
        "CONDARC": "a.yml",
    }
    for variable, place in places.items():
        monkeypatch.setenv(variable, str(home / place))
    folders = "root/.condarc", "xdg/conda/condarc", ".config/conda/.condarc", ".conda/condarc.d/site.yaml"
    for number, name in enumerate((*folders, ".condarc", "env/.condarc", "a.yml")):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        proxy = "{http: other}" if number else "{https: first}"
        (home / name).write_text(f"channel_alias: http://127.0.0.1/{number}\nproxy_servers: {proxy}")
        assert conda.read_condarc().channel == f"http://127.0.0.1/{number}/conda-forge"
    assert conda.read_condarc().proxy_servers == {"https": "first", "http": "other"}


@pytest.mark.parametrize(("condarc", "complaint"), [("a: [", "not YAML"), ("channels: 3", "channels: ")])
def test_a_faulty_condarc_is_named(home, condarc, complaint):
    (home / ".condarc").write_text(condarc)
    with pytest.raises(InputError, match=rf"\.condarc.*{complaint}"):
        conda.read_condarc()


def test_tools_come_from_the_mirror_and_again_when_damaged(home, server, monkeypatch):
    server.files = channel_of_one_tool("/site/conda-forge")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"http://{server.address}/site")
    monkeypatch.setenv("VEXSABER_CACHE", str(home / "my cache"))
    monkeypatch.setattr(toolchain, "PINNED", {"tool": "1"})
    for damage in (lambda file: file.write_text(""), lambda file: file.unlink()):
        damage(toolchain.tool("tool"))
        assert not toolchain.tools_installed()
        toolchain._installed.cache_clear()  # as in the next process
        assert toolchain.tool("tool").read_text() == "#!/bin/sh\n"
    (toolchain.tools_prefix() / ".checksums.json").unlink()
    assert toolchain.tools_installed()
    assert sorted(path.name for path in home.iterdir()) == ["my cache", "tools"]


@pytest.mark.parametrize("setting", ["variable", "condarc"])
def test_conda_follows_the_proxy_and_names_the_settings(home, server, monkeypatch, setting):
    proxy = f"http://{USER}:{PASSWORD_IN_URL}@{server.address}"
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"https://{USER}:{PASSWORD_IN_URL}@{server.address}")
    if setting == "variable":
        monkeypatch.setenv("https_proxy", proxy)
    else:
        (home / ".condarc").write_text(f"proxy_servers:\n  https: {proxy}\n")
    with pytest.raises(InputError, match=r"https_proxy.*CONDA_CHANNEL_ALIAS.*~/\.condarc") as failure:
        conda.install(["tool"], home / "prefix")
    assert server.tunnels == {(server.address, f"{USER}:{PASSWORD}")}
    assert PASSWORD_IN_URL not in str(failure.value)
