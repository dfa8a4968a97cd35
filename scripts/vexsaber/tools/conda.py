"""Install packages from conda-forge, through the proxy or mirror that conda, mamba or pixi would use."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import BaseModel, ValidationError

from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

if TYPE_CHECKING:
    import rattler

CHANNEL = "conda-forge"
_ADVICE = (
    "Behind a proxy, set https_proxy, or proxy_servers in ~/.condarc. For a mirror, set CONDA_CHANNEL_ALIAS, "
    "or channel_alias or custom_channels in ~/.condarc. SSL_CERT_FILE names a site's certificates."
)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]+@")
# Conda's own SEARCH_PATH, the weakest first, with mamba's additions. Rattler reads none of these.
_SEARCH_PATH = (
    *("/etc/conda/", "/var/lib/conda/", "$CONDA_ROOT/", "$MAMBA_ROOT_PREFIX/"),
    *("$XDG_CONFIG_HOME/conda/", "~/.config/conda/", "~/.conda/", "~/.condarc", "~/.mambarc"),
    *("$CONDA_PREFIX/", "$CONDARC", "$MAMBARC"),
)


class Condarc(BaseModel):
    """The keys of a .condarc that say how conda-forge is reached."""

    channel_alias: str | None = None
    channels: list[str] = []
    custom_channels: dict[str, str] = {}
    custom_multichannels: dict[str, list[str]] = {}
    mirrored_channels: dict[str, list[str]] = {}  # mamba's
    proxy_servers: dict[str, str | None] = {}
    ssl_verify: bool | str = True

    @property
    def channel(self) -> str:
        """A mirror's address for conda-forge, or else the bare name."""
        listed = [url for url in self.channels if "://" in url and CHANNEL in url]
        renamed = [url for url in self.custom_multichannels.get(CHANNEL, []) if "://" in url]
        if whole_addresses := [*self.mirrored_channels.get(CHANNEL, []), *listed, *renamed]:
            return whole_addresses[0]
        if server := self.custom_channels.get(CHANNEL) or self.channel_alias:
            return f"{server.rstrip('/').removesuffix(f'/{CHANNEL}')}/{CHANNEL}"
        return CHANNEL


def read_condarc() -> Condarc:
    """The user's settings. A later file overrides an earlier one, and the environment overrides all."""
    merged: dict[str, Any] = {}
    for file in filter(Path.is_file, _condarc_files()):
        try:
            content = yaml.safe_load(os.path.expandvars(read_text(file))) or {}
            given = {key: value for key, value in dict(content).items() if value is not None}
            for key, value in Condarc.model_validate(given).model_dump(exclude_unset=True).items():
                merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
        except ValidationError as error:
            raise InputError(f"{file}: {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
        except (yaml.YAMLError, TypeError, ValueError):  # whose texts may quote a password
            raise InputError(f"{file} is not YAML of the form `key: value`") from None
    return Condarc.model_validate(merged | _settings_in_environment())


def _settings_in_environment() -> dict[str, object]:
    settings: dict[str, object] = {}
    for tool in ("MAMBA", "CONDA"):
        for key in ("channel_alias", "ssl_verify"):
            if value := os.environ.get(f"{tool}_{key.upper()}"):
                settings[key] = value
        if channels := os.environ.get(f"{tool}_CHANNELS"):
            settings["channels"] = [channel.strip() for channel in channels.split(",")]
    return settings


def _condarc_files() -> Iterator[Path]:
    variables = {name: value for name, value in os.environ.items() if value}
    if conda := variables.get("CONDA_EXE"):  # a shell knows conda's root only by ROOT/bin/conda
        variables.setdefault("CONDA_ROOT", str(Path(conda).parent.parent))
    for place in _SEARCH_PATH:
        with suppress(KeyError):  # its variable is not set
            path = Path(Template(place).substitute(variables)).expanduser()
            if place.endswith("/"):
                yield from (path / ".condarc", path / "condarc", *sorted(path.glob("condarc.d/*.y*ml")))
            else:
                yield path


def install(specs: Sequence[str], prefix: Path) -> None:
    """Fill `prefix`, which must be empty. An attempt that fails leaves its downloads to the next."""
    condarc = read_condarc()
    # Installed files are hard links to these. Kept for longer, they would share any damage.
    downloads = prefix.with_name(f"{prefix.name}.downloads")
    try:
        asyncio.run(_install(specs, prefix, downloads, condarc))
    except Exception as error:  # rattler's exceptions share no base class
        failure = _LOGIN_IN_URL.sub("", f"cannot install the tools from {condarc.channel}: {error}")
        raise InputError(f"{failure.strip()}\n{_ADVICE}") from None
    shutil.rmtree(downloads)


async def _install(specs: Sequence[str], prefix: Path, downloads: Path, condarc: Condarc) -> None:
    import rattler  # slow to import, and needed once

    client = rattler.Client.from_config(_network_config(condarc))
    packages = await rattler.solve(
        [condarc.channel],
        specs,
        gateway=rattler.Gateway(downloads / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, downloads / "packages", client=client, show_progress=False)


def _network_config(condarc: Condarc) -> "rattler.Config":
    """Rattler reads the proxy variables and pixi's settings by itself, but no .condarc."""
    import rattler

    config = rattler.Config.load_from_default_locations("pixi")
    for scheme in ("http", "https"):
        if proxy := condarc.proxy_servers.get(scheme):
            config.set(f"proxy-config.{scheme}", proxy)
    if str(condarc.ssl_verify).lower() in ("false", "no", "off", "0"):
        config.set("tls-no-verify", "true")
    elif isinstance(condarc.ssl_verify, str) and Path(condarc.ssl_verify).expanduser().is_file():
        os.environ["SSL_CERT_FILE"] = str(Path(condarc.ssl_verify).expanduser())
    return config
