"""Which browser is signed in as whom. A browser is known by its credential, the cookie of one sign-in."""

import secrets

from prodsim_core.access.roster import Member, Roster


def credential_for(invite: str) -> str:
    """The random ending lets one browser sign out while the person's other browsers stay in."""
    return f"{invite}.{secrets.token_urlsafe(12)}"


class SignIns:
    """The roster is read on every question, so that revoking holds at once.

    The rest need only last as long as the server: a browser that signed out has lost its cookie by then.
    """

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self._addresses: dict[str, str] = {}
        self._ended: set[str] = set()

    def by_invite(self, credential: str) -> Member | None:
        return None if self.has_ended(credential) else self.roster.by_invite(credential.partition(".")[0])

    def by_provider(self, credential: str) -> Member | None:
        address = self._addresses.get(credential)
        return self.roster.by_address(address) if address and not self.has_ended(credential) else None

    def vouch(self, credential: str, address: str) -> None:
        """An OIDC provider has proved that this browser's user owns the address."""
        if credential:
            self._addresses[credential] = address

    def end(self, credential: str) -> None:
        if credential:
            self._ended.add(credential)

    def has_ended(self, credential: str) -> bool:
        return credential in self._ended
