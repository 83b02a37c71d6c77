from tests.r_bridge.live import real_r  # noqa: F401
