"""Hosts on one machine: network namespaces on a switch of their own, with no way out to any other network."""

import os
import subprocess
from contextlib import ExitStack, contextmanager


def ip(*words):
    subprocess.run(["ip", *words], check=True)


class Network:
    def __init__(self, hosts, prefix=None):
        """Another process can use the same hosts, given their `prefix`."""
        self.prefix = prefix or f"chowline-{os.getpid()}"
        self.address = {host: f"10.77.0.{number}" for number, host in enumerate(hosts, 1)}

    @contextmanager
    def built(self):
        with ExitStack() as made:
            for host in ("switch", *self.address):
                ip("netns", "add", self._namespace(host))
                made.callback(ip, "netns", "delete", self._namespace(host))
            self._ip("switch", "link add switch up type bridge")
            for host, address in self.address.items():
                self._ip(host, f"link add eth0 type veth peer name {host} netns {self._namespace('switch')}")
                self._ip("switch", f"link set {host} master switch up")
                for command in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
                    self._ip(host, command)
            yield self

    def on(self, host, command):
        return ["ip", "netns", "exec", self._namespace(host), *command]

    @contextmanager
    def cut(self, host, others):
        """The others' packets to `host` vanish, so that it gets silence rather than an error."""
        with ExitStack() as cuts:
            for other in others:
                self._ip(other, f"route add blackhole {self.address[host]}")
                cuts.callback(self._ip, other, f"route delete blackhole {self.address[host]}")
            yield

    def _ip(self, host, command):
        ip("-netns", self._namespace(host), *command.split())

    def _namespace(self, host):
        return f"{self.prefix}-{host}"
