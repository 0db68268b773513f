"""A DNS server on loopback, which knows only the TXT records that a test gives it."""

import socketserver
import threading
from contextlib import contextmanager

import dns.message
import dns.rcode
import dns.rrset


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        wire, socket = self.request
        reply = dns.message.make_response(dns.message.from_wire(wire))
        name = reply.question[0].name
        if values := self.server.records.get(name.to_text(omit_final_dot=True)):
            reply.answer.append(dns.rrset.from_text_list(name, 60, "IN", "TXT", values))
        else:
            reply.set_rcode(self.server.otherwise)
        socket.sendto(reply.to_wire(), self.client_address)


@contextmanager
def dns_server():
    with socketserver.UDPServer(("127.0.0.1", 0), _Handler) as server:
        server.records, server.otherwise = {}, dns.rcode.NXDOMAIN
        server.place = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
