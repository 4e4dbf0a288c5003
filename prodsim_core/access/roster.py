"""The people allowed in: each has a role, and either a personal invite or an address for OIDC sign-in."""

import hashlib
import ipaddress
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args
from urllib.parse import urlsplit

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.files import write_text

Role = Literal["viewer", "labeler", "lead"]
ROLES: tuple[Role, ...] = get_args(Role)
LONGEST_NAME = 100
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Member(BaseModel):
    name: str
    """With OIDC, the e-mail address."""
    role: Role
    invite_hash: str
    """Only a hash is stored, so that a copy of the workspace lets nobody in."""


class _Stored(BaseModel):
    format: Literal[1] = 1
    members: list[Member] = []


class Roster:
    def __init__(self, workspace_folder: Path) -> None:
        self.path = workspace_folder / "access.json"

    def members(self) -> list[Member]:
        try:
            return _Stored.model_validate_json(self.path.read_bytes()).members
        except FileNotFoundError:
            return []
        except ValidationError as error:
            raise ProdsimError(
                "The workspace's access.json is damaged or from a newer prodsim. "
                "Upgrade, or delete it and invite everyone again."
            ) from error

    def invite(self, name: str, role: str) -> str:
        """Add a person. Returns the invite, which cannot be shown again."""
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise ProdsimError(f"Give a name or an e-mail address of at most {LONGEST_NAME} characters.")
        with self._changing() as members:
            if present := members.get(_key(name)):
                raise ProdsimError(
                    f"{present.name} is on the list already, as a {present.role}. Give another person another name. "
                    "To give this one a new link, use New link on the Team page, or `prodsim invite NAME --renew`."
                )
            return _admit(members, name, role)

    def renew(self, name: str, role: str | None = None) -> str:
        """Give a listed person a new invite, which ends their old one, and perhaps another role."""
        with self._changing() as members:
            member = _listed(members, name)
            return _admit(members, member.name, role or member.role)

    def change_role(self, name: str, role: str) -> None:
        """Their link stays as it is."""
        with self._changing() as members:
            _listed(members, name).role = _known_role(role)

    def revoke(self, name: str) -> None:
        with self._changing() as members:
            del members[_key(_listed(members, name).name)]

    def invite_first_lead(self) -> str | None:
        """An invite if there is no lead yet."""
        members = self.members()
        if any(member.role == "lead" for member in members):
            return None
        names = ("lead", *(f"lead-{number}" for number in range(2, len(members) + 2)))
        return self.invite(next(name for name in names if self.by_address(name) is None), "lead")

    def by_invite(self, token: str) -> Member | None:
        presented = _hash(token)
        return next(
            (one for one in self.members() if secrets.compare_digest(one.invite_hash, presented)), None
        )

    def by_address(self, address: str) -> Member | None:
        return next((one for one in self.members() if one.name.lower() == address.lower()), None)

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Member]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            members = {_key(member.name): member for member in self.members()}
            yield members
            write_text(self.path, _Stored(members=list(members.values())).model_dump_json(indent=1))


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def comes_from_afar(headers: Mapping[str, str]) -> bool:
    """Whether a request names another host than this machine, or came through a proxy."""
    try:
        host = urlsplit(f"//{headers.get('host', 'localhost')}").hostname
    except ValueError:
        return True
    return not is_loopback(host) or any(name in headers for name in _PROXY_HEADERS)


def invite_link(base_url: str, token: str) -> str:
    return f"{base_url.rstrip('/')}/?invite={token}"


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _listed(members: dict[str, Member], name: str) -> Member:
    if _key(name) not in members:
        raise unknown_choice("person", name, [member.name for member in members.values()])
    return members[_key(name)]


def _known_role(role: str) -> Role:
    if role not in ROLES:
        raise unknown_choice("role", role, ROLES)
    return role


def _admit(members: dict[str, Member], name: str, role: str) -> str:
    token = secrets.token_urlsafe(24)
    members[_key(name)] = Member(name=name, role=_known_role(role), invite_hash=_hash(token))
    return token


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
