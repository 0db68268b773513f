"""A tab's socket with no browser behind it, and so nothing to hold it to the page's buttons."""

import json
import socket
import uuid

from websockets.sync.client import connect

LOAD = "reflex___state____state.hydrate_and_load"
WORKSPACE = "reflex___state____state.slopweb___ui___state___workspace____workspace_state"
ACTIONS = f"{WORKSPACE}.slopweb___ui___state___actions____actions"


def open_socket(server, root="", token="t", **headers):
    url = f"ws://slopweb.localhost:{server.port}{root}/_event/?EIO=4&transport=websocket"
    connection = socket.create_connection(("127.0.0.1", server.port))
    return connect(f"{url}&token={token}", sock=connection, additional_headers=headers, legacy=True)


class Tab:
    """`root` is a guest's link. `heard` is all that the server has sent."""

    def __init__(self, server, path, root="", token=None, **headers):
        self.path = path
        self.heard = ""
        token = token or uuid.uuid4()
        self.socket = open_socket(server, root, token, origin=server.origin, **headers)
        self.socket.recv(30)
        self.socket.send(f"40/_event,{json.dumps({'event': self._event(LOAD)})}")

    def call(self, name, **payload):
        self.socket.send(f"42/_event,{json.dumps(['event', self._event(name, payload)])}")

    def hear(self, *texts):
        """Until any of them has come."""
        while not any(text in self.heard for text in texts):
            self.heard += self.socket.recv(60)
        return self.heard

    def _event(self, name, payload=None):
        where = {"pathname": self.path, "asPath": self.path}
        return {"name": name, "payload": payload or {}, "router_data": where}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
