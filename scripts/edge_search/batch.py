"""Hashing, sampling and products for many seeds at once. The first axis of every array is the seed."""

import ctypes
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vexsaber.build.compiler import Sources
from vexsaber.build.native import build_native
from vexsaber.extensions import NO_EXTENSIONS
from vexsaber.reference.ring import N, Poly, centred

Array = NDArray[Any]
# For each edge, how far each seed goes on it. Of an edge that starts with "the fewest", less is further.
Extents = dict[str, Array]
Measure = Callable[[Array], Extents]  # of seeds, whose number is a multiple of 8


class Sponge(NamedTuple):
    rate: int
    suffix: int

    def __call__(self, size: int, *parts: Array | bytes) -> Array:
        """Hashes the parts, joined along their last axis. The other axes are broadcast."""
        arrays = [np.frombuffer(part, np.uint8) if isinstance(part, bytes) else part for part in parts]
        shape = np.broadcast_shapes(*(part.shape[:-1] for part in arrays))
        length = sum(part.shape[-1] for part in arrays)
        padded, start = np.zeros((*shape, (length // self.rate + 1) * self.rate), np.uint8), 0
        for part in arrays:
            padded[..., start : start + part.shape[-1]] = part
            start += part.shape[-1]
        padded[..., length] = self.suffix
        padded[..., -1] |= 0x80
        out, rows = np.empty((*shape, size), np.uint8), int(np.prod(shape))
        assert size % 8 == rows % 8 == 0
        _call("sponge", out, size // 8, padded, padded.shape[-1] // 8, self.rate // 8, rows)
        return out


SHAKE128, SHAKE256, SHA3_256, SHA3_512 = Sponge(168, 0x1F), Sponge(136, 0x1F), Sponge(136, 6), Sponge(72, 6)


def counters(values: Iterable[int], size: int) -> Array:
    """A row of `size` bytes for each."""
    return np.frombuffer(b"".join(n.to_bytes(size, "little") for n in values), np.uint8).reshape(-1, size)


def entry_indices(rows: int, columns: int) -> Array:
    """What follows rho for each entry of a matrix, row by row."""
    return counters((row << 8 | column for row in range(rows) for column in range(columns)), 2)


def unpack(data: Array, bits: int) -> Array:
    out = np.empty((*data.shape[:-1], 8 * data.shape[-1] // bits), np.int32)
    _call("unpack", out, np.append(data, np.zeros(3, np.uint8)), bits, out.size)
    return out


def pack(values: Array, bits: int) -> Array:
    """Each seed's values, of 4 or 6 bits. Four of them fill whole bytes."""
    groups = values.reshape(len(values), -1, 4)
    words = groups[..., 0] | groups[..., 1] << bits | groups[..., 2] << 2 * bits | groups[..., 3] << 3 * bits
    return np.asarray(words[..., None].view(np.uint8)[..., : bits // 2].reshape(len(values), -1))


def binomial(data: Array, eta: int) -> Array:
    table = [(n % 2**eta).bit_count() - (n >> eta).bit_count() for n in range(4**eta)]
    return np.array(table, np.int32).take(unpack(data, 2 * eta))


def count(condition: Array) -> Array:
    """For each seed, how often it holds."""
    return np.asarray(condition.reshape(len(condition), -1).sum(axis=1, dtype=np.int32))


def anywhere(condition: Array) -> Array:
    return np.asarray(condition.reshape(len(condition), -1).any(axis=1))


class Sampled:
    """Polynomials by rejection, from candidates with the axes seed, polynomial and candidate."""

    def __init__(self, candidates: Array, bound: int) -> None:
        *shape, size = candidates.shape
        self.candidates, self.kept = candidates, np.empty((*shape, N), np.int32)
        self.taken, self.longest_runs = np.empty(shape, np.int32), np.empty(shape, np.int32)
        _call("reject", self.kept, self.taken, self.longest_runs, candidates, size, bound, self.taken.size)
        assert self.taken.max() < size, "a sampler ran out of candidates"

    @property
    def last_but_one(self) -> Array:
        return np.take_along_axis(self.candidates, self.taken[..., None] - 2, axis=-1)

    def count_taken(self, value: int) -> Array:
        """For each seed, how many of the candidates that its samplers looked at have that value."""
        polynomials, places = np.divmod(np.flatnonzero(self.candidates == value), self.candidates.shape[-1])
        seeds = polynomials[places < self.taken.flat[polynomials]] // self.taken.shape[1]
        return np.bincount(seeds, minlength=len(self.taken))


def sample_in_ball(challenges: Array, tau: int) -> tuple[Array, Array]:
    """The polynomials, and how many bytes each took."""
    streams, rows = SHAKE256(SHAKE256.rate, challenges), len(challenges)
    out, taken = np.zeros((rows, N), np.int32), np.empty(rows, np.int32)
    _call("sample_in_ball", out, taken, streams, SHAKE256.rate, tau, rows)
    assert taken.max() < SHAKE256.rate, "a sampler ran out of candidates"
    return out, taken


class Transform:
    """An NTT or its inverse, as a matrix of floats. It is exact while every sum fits their mantissa."""

    def __init__(self, transform: Callable[[Poly], Poly], q: int, dtype: DTypeLike) -> None:
        images = np.array([*map(transform, np.eye(N, dtype=int).tolist())])
        self._matrix = centred(images, q).astype(dtype)

    def __call__(self, polynomials: Array) -> Array:
        """The results are not reduced."""
        rows = polynomials.reshape(-1, N).astype(self._matrix.dtype) @ self._matrix
        return np.asarray(rows.astype(f"i{rows.itemsize}").reshape(polynomials.shape))


class Product:
    """With a fixed matrix of polynomials, modulo X^256 + 1, by a complex FFT with X^128 = i.

    Its rounding errors stay far below 1/2 for sums of up to 2^47.
    """

    _TWIST = np.exp(1j * np.pi * np.arange(N // 2) / N)

    def __init__(self, matrix: Iterable[Iterable[Poly]], q: int, dtype: DTypeLike = np.int32) -> None:
        entries = centred(np.array([[*row] for row in matrix]), q)
        self._matrix, self._dtype = self._spectra(entries).T.copy(), dtype

    def __call__(self, vectors: Array) -> Array:
        """The results are not reduced."""
        spectra = self._spectra(vectors.reshape(len(vectors), -1, N)).transpose(2, 0, 1).copy()
        folded = np.fft.ifft((spectra @ self._matrix).transpose(1, 2, 0).copy())
        folded *= self._TWIST.conj()
        parts = np.rint(folded.view(float)).astype(self._dtype)
        return np.concatenate([parts[..., ::2], parts[..., 1::2]], axis=-1)

    def _spectra(self, polynomials: Array) -> Array:
        folded = np.empty((*polynomials.shape[:-1], N // 2), complex)
        folded.real, folded.imag = np.split(polynomials, 2, axis=-1)
        return np.fft.fft(folded * self._TWIST)


def modulo(values: Array, q: int) -> Array:
    """numpy's division by a constant is several times faster than its remainder."""
    return np.asarray(values - values // q * q)


@cache
def _library() -> ctypes.CDLL:
    sources = Sources(files=[Path(__file__).with_name("batch.c")])
    return ctypes.CDLL(str(build_native(sources, NO_EXTENSIONS, ["-shared", "-O3", "-march=native"])))


def _call(function: str, *arguments: Array | int) -> None:
    assert all(isinstance(each, int) or each.flags.c_contiguous for each in arguments)
    words = (ctypes.c_size_t(each if isinstance(each, int) else each.ctypes.data) for each in arguments)
    getattr(_library(), function)(*words)
