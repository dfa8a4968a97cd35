"""The schemes. A family is one module here that ends in `SCHEMES`, and one folder in sw/."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping

from vexsaber.paths import SW
from vexsaber.schemes.base import Scheme


@functools.cache
def catalogue() -> Mapping[str, Scheme]:
    families = [
        module.name for module in pkgutil.iter_modules(__path__) if (SW / module.name / "api.h").exists()
    ]
    families.reverse()  # Saber, ML-KEM, ML-DSA
    modules = [importlib.import_module(f"{__name__}.{family}") for family in families]
    return {scheme.name: scheme for module in modules for scheme in module.SCHEMES}
