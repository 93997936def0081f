"""What replicas share that need not last: rate limits, and the query behind each result id.

It is in Redis where there is one. While that is away, each replica carries on by itself.
"""

import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import MovingWindowRateLimiter
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from recall.core.errors import RecallError

T = TypeVar("T")
KEPT_SECONDS = 3600
_TIMEOUT_SECONDS, _PAUSE_SECONDS = 0.5, 3


class ReplicaState:
    def __init__(self, url: str | None) -> None:
        self._own_limiter = MovingWindowRateLimiter(MemoryStorage())
        self._paused_until = 0.0
        self._redis = _client(url) if url else None
        if self._redis:
            storage = RedisStorage("redis://", connection_pool=self._redis.connection_pool, key_prefix="recall:rate")
            self._shared_limiter = MovingWindowRateLimiter(storage)

    def seconds_to_wait(self, who: str, per_minute: int) -> int:
        """Counts a request. 0 if it is within the limit."""

        def count(limiter: MovingWindowRateLimiter) -> int:
            if limiter.hit(limit := RateLimitItemPerMinute(per_minute), who):
                return 0
            return max(1, math.ceil(limiter.get_window_stats(limit, who).reset_time - time.time()))

        shared = self._with_redis(lambda _: count(self._shared_limiter))
        return count(self._own_limiter) if shared is None else shared

    def keep(self, name: str, text: str) -> None:
        self._with_redis(lambda redis: redis.set(f"recall:kept:{name}", text, ex=KEPT_SECONDS))

    def kept(self, name: str) -> str | None:
        found = self._with_redis(lambda redis: redis.get(f"recall:kept:{name}"))
        return found.decode() if isinstance(found, bytes) else None

    def is_shared(self) -> bool:
        return bool(self._with_redis(lambda redis: redis.ping()))

    def close(self) -> None:
        if self._redis:
            self._redis.close()

    def _with_redis(self, call: Callable[[Redis], T]) -> T | None:
        if self._redis is None or time.monotonic() < self._paused_until:
            return None
        try:
            return call(self._redis)
        except RedisError as error:
            # Or every request would wait for the timeout.
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            logging.getLogger("recall").warning(
                "Redis failed (%s), so this replica counts alone.", type(error).__name__
            )
            return None


def _client(url: str) -> Redis:
    try:
        return Redis.from_url(
            url, socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 1)
        )
    except ValueError:
        hint = "Write it as redis://:password@host:6379/0, or rediss:// for TLS."
        raise RecallError("bad_settings", "The Redis URL could not be read.", hint) from None
