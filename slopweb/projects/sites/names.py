"""Checks the names and domains that owners choose, and asks DNS whose a domain is."""

import hashlib
import re
from dataclasses import dataclass

import dns.asyncresolver
import dns.exception
import dns.name
import dns.resolver

from slopweb.addresses import Address, Host
from slopweb.errors import SlopwebError
from slopweb.settings import Settings

_NAME = re.compile(r"[a-z0-9][a-z0-9-]{1,61}[a-z0-9]")
_KEPT = re.compile(r"[0-9a-f]{32}(-.*)?|..--.*|www")
"""Previews' names, those that a browser would show in another alphabet, and the domain's own."""
_DOMAIN = re.compile(r"([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]*[a-z0-9]")
_LONGEST_DOMAIN = 240
"""DNS allows 253 characters, and the record's name is longer than the domain."""
_DNS_SECONDS = 5


def read_name(typed: str, address: Address) -> str:
    name = typed.strip().lower()
    if not _NAME.fullmatch(name):
        raise SlopwebError(
            "A name has 3 to 63 letters from a to z, digits and hyphens, and no hyphen at its ends."
        )
    if _KEPT.fullmatch(name) or f"{name}.{address.apps.name}" == address.ui.name:
        raise SlopwebError(f"The name “{name}” is kept for the server. Choose another.")
    return name


def read_domain(typed: str, settings: Settings) -> str:
    """Returns a domain as browsers send it. It can be typed in any alphabet, or as a URL."""
    address = Address.public(settings)
    if address is None:
        raise SlopwebError("A domain needs a server on a network. Set SLOPWEB_PUBLIC_URL first.")
    bare = re.sub(r"^https?://|/$", "", typed.strip().lower())
    try:
        name = dns.name.from_text(bare, idna_codec=dns.name.IDNA_2008_Practical)
        domain = name.to_text(omit_final_dot=True)
    except (dns.exception.DNSException, UnicodeError):
        domain = ""
    if len(domain) > _LONGEST_DOMAIN or not _DOMAIN.fullmatch(domain):
        raise SlopwebError("A domain is like www.example.com, with no port and no path.")
    if domain == address.ui.name or f".{domain}".endswith((f".{address.apps.name}", ".localhost")):
        raise SlopwebError(f"{domain} is one of this server's own names. Use another domain.")
    return domain


@dataclass(frozen=True)
class Proof:
    """The TXT record by which a domain's owner gives it to one project."""

    name: str
    value: str

    @classmethod
    def of(cls, project_id: str, domain: str) -> "Proof":
        digest = hashlib.sha256(f"{project_id} {domain}".encode()).hexdigest()
        return cls(f"_slopweb.{domain}", f"slopweb-site={digest[:32]}")

    async def require(self, dns_server: str | None) -> None:
        """Raises unless DNS has the record."""
        try:
            answer = await _resolver(dns_server).resolve(
                f"{self.name}.", "TXT", lifetime=_DNS_SECONDS
            )
        except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
            raise SlopwebError(
                f"{self.name} has no TXT record yet. A new one can take an hour to show."
            ) from None
        except dns.exception.DNSException:
            raise SlopwebError(f"DNS gave no answer for {self.name}. Try again later.") from None
        if self.value.encode() not in (b"".join(record.strings) for record in answer):
            raise SlopwebError(f"The TXT record of {self.name} has another value. Correct it.")


def _resolver(dns_server: str | None) -> dns.asyncresolver.Resolver:
    resolver = dns.asyncresolver.Resolver(configure=dns_server is None)
    if dns_server:
        place = Host.parse(dns_server)
        resolver.port = int(place.port.removeprefix(":") or 53)
        resolver.nameservers = [place.name.strip("[]")]
    return resolver
