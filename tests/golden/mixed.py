"""The decisions of a mixed frame, decoded as streak-mixed(5) says and under its names."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence

Contexts = Sequence[Sequence[int]]

NONE = 2**32 - 1
LOW_32, LOW_64 = 2**32 - 1, 2**64 - 1
G = 0x9E3779B97F4A7C15
# fmt: off
K = (32768, 24743, 17625, 11955, 7812, 4971, 3108, 1921, 1179, 720, 439, 267, 162, 98, 60, 36, 22, 13, 8, 5, 3, 2, 1, 1, 1)
NEIGHBOURS = (
    (0, -1, 0), (1, -1, 0), (-1, -1, 0), (-2, 0, 0), (2, -1, 0), (0, -2, 0), (-2, -1, 0), (1, -2, 0),
    (-1, -2, 0), (-3, 0, 0), (2, -2, 0), (3, -1, 0), (-2, -2, 0), (0, -3, 0), (-3, -1, 0), (-4, 0, 0),
    (1, -3, 0), (-1, -3, 0), (3, -2, 0), (4, -1, 0), (2, -3, 0), (-2, -3, 0), (-3, -2, 0), (0, -4, 0),
    (0, 0, 1), (1, 0, 1), (0, 1, 1), (-1, 0, 1), (0, -1, 1), (1, -1, 1), (-1, 1, 1), (1, 1, 1),
    (-1, -1, 1), (2, 0, 1), (0, 2, 1), (0, 0, 2), (-2, 0, 1), (1, 0, 2), (0, 1, 2), (0, -2, 1),
)
# fmt: on


class Refused(Exception):
    """The input is not a valid .strk file."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Refused(otherwise)


def bits(*truths: bool) -> int:
    return sum(truth << place for place, truth in enumerate(truths))


def scale(n: int) -> int:
    return n if n < 8 else 4 + n.bit_length()


def held(n: int, limit: int) -> int:
    return max(-limit, min(n, limit))


def squash(x: int) -> int:
    k, f = divmod(abs(x), 128)
    q = (K[k] * (128 - f) + K[k + 1] * f) // 128
    return q if x < 0 else 65536 - q


STRETCH = [bisect_left(range(-3071, 3072), p + 8, key=squash) - 3071 for p in range(0, 65536, 16)]


class Coder:
    def __init__(self, next_byte: Callable[[], int], size: int) -> None:
        self.next_byte = next_byte
        self.decisions_left = 2**20 + 4096 * size
        self.low, self.high = 0, LOW_32
        self.point = int.from_bytes([next_byte() for _ in range(4)], "big")

    def decode(self, p: int) -> bool:
        require(self.decisions_left, "too many decisions")
        self.decisions_left -= 1
        middle = self.low + ((self.high - self.low) * p >> 16)
        answer = self.point <= middle
        if answer:
            self.high = middle
        else:
            self.low = middle + 1
        while self.low >> 24 == self.high >> 24:
            self.low = self.low << 8 & LOW_32
            self.high = (self.high << 8 | 255) & LOW_32
            self.point = (self.point << 8 | self.next_byte()) & LOW_32
        return answer


class Mixer:
    def __init__(self, coder: Coder, runs: int) -> None:
        self.coder = coder
        self.b = min(max(runs.bit_length(), 12), 18)
        self.tables: list[dict[int, list[int]]] = [defaultdict(lambda: [32768, 0]) for _ in range(10)]
        self.weights: dict[tuple[int, int], list[int]] = defaultdict(lambda: [10000] * 40)

    def ask(self, question: int, variant: int, contexts: Contexts) -> bool:
        weights = self.weights[question, variant]
        inputs, total = [], 0
        for i, table in enumerate(self.tables):
            h = 0
            for n in contexts[i] if i < len(contexts) else ():
                h = h * G & LOW_64
                h = ((h << 32 | h >> 32) + n + 1) & LOW_64
            counter = one, seen = table[((8 * h + question) * G & LOW_64) >> (64 - self.b)]
            weight, stretched = 4 * i + (seen >= 3) + (seen >= 8) + (seen >= 31), STRETCH[one // 16]
            inputs.append((counter, weight, stretched))
            total += weights[weight] * stretched
        p = squash(held(total >> 16, 3071))
        answer = self.coder.decode(p)
        for counter, weight, stretched in inputs:
            weights[weight] = held(weights[weight] + ((65536 * answer - p) * stretched + 32768 >> 16), 2**20)
            one, seen = counter
            counter[:] = one + int((65535 * answer - one) * 2 / (2 * seen + 3)), min(seen + 1, 63)
        return answer


class Model:
    """Decodes one frame's runs into `labels` and `ends`."""

    def __init__(self, mixer: Mixer, size: int, stride: int, slice_size: int) -> None:
        self.ask, self.size, self.stride, self.slice = mixer.ask, size, stride, slice_size
        self.distances = [
            max(1, z * slice_size - y * stride - x) if slice_size or not z else size + 1 for x, y, z in NEIGHBOURS
        ]
        self.items: list[int] = []  # The label of each item so far: `at` is its length.
        self.labels: list[int] = []
        self.ends: list[int] = []  # Of finished runs only: `r` is its length.
        self.followers: dict[int, list[int]] = defaultdict(lambda: [NONE] * 4)
        self.in_use = 1
        self.e = self.w = self.d = 0

    def label(self, i: int) -> int:
        return self.labels[i] if 0 <= i < len(self.labels) else NONE

    def end(self, i: int) -> int:
        return self.ends[i] if i >= 0 else 0

    def reference(self, distance: int) -> tuple[int, int]:
        """The run, and its reach."""
        at = len(self.items)
        if distance == 0:
            return -1, self.size
        i = -1 if distance >= at else bisect_left(self.ends, at - distance)
        return i, self.size if i == len(self.ends) else self.end(i) + distance - at

    def neighbours(self) -> list[int]:
        at = len(self.items)
        return [self.items[-distance] if distance <= at else NONE for distance in self.distances]

    def contexts_about(self, label: int, around: list[int], rival: int, hint: int, detail: int) -> Contexts:
        same = sum(1 << i for i, other in enumerate(around) if other == label)

        def near(m: int, n: int) -> int:
            return same & ((1 << m) - 1 | (1 << n) - 1 << 24)

        wide = ((4, 8), (12, 2), (8, 12), (16, 16)) if self.slice else ((10, 0), (14, 0), (18, 0), (24, 0))
        return [
            [near(6, 1)],
            *([near(m, n)] for m, n in wide),
            [near(3, 3), near(24, 0).bit_count(), near(0, 16).bit_count()],
            [near(8, 1), label],
            [near(2, 1), label, rival],
            [near(5, 1), hint],
            [near(3, 1), hint, detail],
        ]

    def decode_run(self) -> None:
        require(len(self.items) < self.size, "the runs pass the frame's end")
        label = 0
        if self.labels:
            label, last = self.decode_label(), self.labels[-1]
            self.followers[last] = [label, *(other for other in self.followers[last] if other != label)][:4]
        self.labels.append(label)
        self.items.append(label)
        goes_on = True
        while goes_on and len(self.items) < self.size:
            gained, goes_on = self.step()
            self.items += [label] * gained
        self.ends.append(len(self.items))

    def step(self) -> tuple[int, bool]:
        """How many items the run gets, and whether it goes on."""
        label, at, r, last = self.label, len(self.items), len(self.ends), self.labels[-1]
        (a, reach_a), (b, reach_b) = self.reference(self.stride), self.reference(self.slice)
        length = scale(at - self.end(r - 1))
        q = min(reach_a - 2, reach_b - 3, self.size - at)
        if q < 2 or (a != -1 and label(a) != last):
            around = self.neighbours()
            variant = bits(around[0] == last, around[2] == last, around[24] == last, length == 1)
            rival = around[1] if around[0] == last else around[0]
            detail = 32 * scale(reach_b) + scale(reach_a)
            goes_on = self.ask(0, variant, self.contexts_about(last, around, rival, length, detail))
            return int(goes_on), goes_on
        state, span = bits(label(b) == last, a == r, a == -1), scale(q)
        contexts = [[state], [state, span], [span, last], [last, label(b)], [span, length]]
        contexts += [[span, scale(self.end(r - 1) - self.end(r - 2))], [state, span, self.e % 8]]
        contexts += [[last, label(r - 1)], [last, label(a + 1)], [self.e.bit_count(), span]]
        ends = self.ask(2, state, contexts)
        self.e = (self.e << 1 | ends) & LOW_32
        return (self.halve(q, state), False) if ends else (q, True)

    def halve(self, q: int, state: int) -> int:
        lo, hi = 0, q
        while hi - lo > 1:
            mid, sides, span = (lo + hi) // 2, bits(lo == 0, hi == q), scale(hi - lo)
            contexts = [[sides], [sides, span], [sides, span, state], [sides, span, self.labels[-1]]]
            contexts += [[sides, span, scale(q)], [lo, hi], [(len(self.items) + mid) % self.stride, hi - lo]]
            lo, hi = (mid, hi) if self.ask(3, sides, contexts) else (lo, mid)
        return lo

    def decode_label(self) -> int:
        label, r, last, around = self.label, len(self.ends), self.labels[-1], self.neighbours()
        (a, _), (b, _) = self.reference(self.stride), self.reference(self.slice)
        followers = self.followers[last]
        sources = [around[i] for i in (0, 1, 24, 2, 4, 25, 26)] + [label(i) for i in (r - 2, a + 1, b + 1, a + 2)]
        sources += [around[i] for i in (5, 30, 31, 34)] + [label(i) for i in (a - 1, b + 2, b - 1)] + followers
        asked = 0
        for source, candidate in enumerate(sources):
            if candidate in (NONE, last, *sources[:source]):
                continue
            rank = followers.index(candidate) if candidate in followers else 4
            detail = 16 * asked + 2 * rank + (candidate == label(r - 2))
            if self.ask(1, source, self.contexts_about(candidate, around, last, source, detail)):
                return candidate
            asked += 1
        is_new = self.ask(4, 0, [[asked], [last], [self.w % 16], [self.w % 256]])
        self.w = (self.w << 1 | is_new) & LOW_32
        if is_new:
            self.in_use += 1
            return self.in_use - 1
        self.d = self.spell_label(last, label(a + 1), label(b))
        return self.d

    def spell_label(self, last: int, after_a: int, at_b: int) -> int:
        lo = 0
        for j in reversed(range((self.in_use - 1).bit_length())):
            mid = lo + 2**j
            if mid >= self.in_use:
                continue
            vote_last, vote_d, vote_a = (min((x ^ lo) >> j, 2) for x in (last, self.d, after_a))
            contexts = [[mid], [mid, last], [mid, last // 8], [mid, self.d], [mid, after_a], [mid, at_b]]
            if self.ask(5, j, [*contexts, [j, vote_last], [j, vote_d], [j, vote_last, vote_a]]):
                lo = mid
        return lo
