"""Run in a new user and network namespace. Prints readings taken while a flood fills a set of attempts."""

import socket
import time
from contextlib import suppress
from threading import Thread

from bundwall.launcher.wall import build_wall
from bundwall_services.sovereignty.readings import Gauge


def flood():
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for port in range(1000, 2000):
            with suppress(PermissionError):
                sender.sendto(b"", ("192.0.2.50", port))
            time.sleep(0.0005)


if __name__ == "__main__":
    plan = build_wall()
    gauge = Gauge(plan.rulesets[0], plan)
    flooding = Thread(target=flood)
    flooding.start()
    while flooding.is_alive():
        print(gauge.read().to_json())
    print(gauge.read().to_json())
