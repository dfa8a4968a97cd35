"""Run the pinned Maven, through the user's proxy or mirror if there is one."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies
from xml.etree import ElementTree

from vexsaber.support.cache import checked_files, has_checksums, locked, write_checksums
from vexsaber.support.errors import InputError
from vexsaber.support.paths import cache_dir
from vexsaber.support.steps import StepError, run_step
from vexsaber.tools import toolchain

QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

# The pinned JDK knows only public authorities; the system's store also has a site's own.
_TRUST_STORES = (Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts"))
_DOWNLOAD_FAILED = re.compile(r"Could not (transfer|find) artifact|could not be resolved")
_DOWNLOAD_ADVICE = (
    "Maven could not download a library. Behind a proxy, set https_proxy (and no_proxy), or add a <proxy> "
    "to ~/.m2/settings.xml. For a mirror of Maven Central, add a <mirror> to that file."
)


def repository() -> Path:
    """Where Maven keeps its downloads."""
    return cache_dir() / "maven" / "repository"


def run(title: str, pom: Path, *arguments: str) -> None:
    env = toolchain.environment()
    trust = [f"-Djavax.net.ssl.trustStore={store}" for store in _TRUST_STORES if store.exists()][:1]
    env["MAVEN_OPTS"] = " ".join([*QUICK_JVM, *trust, env.get("MAVEN_OPTS", "")])
    options = [
        *("--batch-mode", "--quiet", "--file", str(pom), f"-Dmaven.repo.local={repository()}"),
        "--update-snapshots",  # or Maven would remember a failed download for a day
    ]
    with _settings() as settings, _intact_downloads():
        try:
            run_step(title, [toolchain.tool("mvn"), *options, *settings, *arguments], env=env)
        except StepError as error:
            if _DOWNLOAD_FAILED.search(error.output):
                raise StepError(f"{error}\n{_DOWNLOAD_ADVICE}", error.output) from error
            raise


@contextmanager
def _intact_downloads() -> Iterator[None]:
    """Maven checks a file as it arrives, and never again. It fetches a missing one anew."""
    folder = repository()
    with locked(folder):
        if not has_checksums(folder):
            folder.mkdir(exist_ok=True)
            write_checksums(folder)
        is_sound = checked_files(folder) or {}  # what a killed run left is not listed, and goes too
        for file in [*folder.rglob("*.jar"), *folder.rglob("*.pom")]:
            if not is_sound.get(file.relative_to(folder).as_posix()):
                file.unlink()
        try:
            yield
        finally:
            write_checksums(folder)


@contextmanager
def _settings() -> Iterator[list[str]]:
    """Maven's options for the user's settings. It ignores https_proxy, so we write that down for it."""
    own = Path.home() / ".m2" / "settings.xml"
    options = ["--settings", str(own)] if own.is_file() else []
    variables = getproxies()
    if "https" not in variables or (own.is_file() and _has_active_proxy(own)):
        yield options
        return
    # A private file, since a password on the command line would show in `ps` and in the log.
    with tempfile.NamedTemporaryFile(suffix=".xml") as file:
        file.write(_proxy_settings(variables["https"], variables.get("no", "")))
        file.flush()
        yield [*options, "--global-settings", file.name]


def _has_active_proxy(settings: Path) -> bool:
    try:
        proxies = ElementTree.parse(settings).findall("{*}proxies/{*}proxy")
    except ElementTree.ParseError as error:
        raise InputError(f"{settings} is not XML: {error}") from error
    return any(proxy.findtext("{*}active", "true").strip().lower() != "false" for proxy in proxies)


def _proxy_settings(https_proxy: str, no_proxy: str) -> bytes:
    try:
        url = urlsplit(https_proxy if "://" in https_proxy else f"http://{https_proxy}")
        port = url.port or 80
    except ValueError:
        raise InputError("https_proxy is not of the form http://[USER:PASSWORD@]HOST:PORT") from None
    domains = [name.lstrip("*.") or "*" for name in no_proxy.replace(",", " ").split()]
    fields = {
        "id": "https_proxy",
        "protocol": "https",  # of the downloads that it serves
        "host": url.hostname,
        "port": str(port),
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "nonProxyHosts": "|".join(f"{domain}|*.{domain}" for domain in domains),
    }
    settings = ElementTree.Element("settings")
    proxy = ElementTree.SubElement(ElementTree.SubElement(settings, "proxies"), "proxy")
    for name, value in fields.items():
        if value:
            ElementTree.SubElement(proxy, name).text = value
    return bytes(ElementTree.tostring(settings))
