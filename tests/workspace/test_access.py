from types import SimpleNamespace

import pytest

from prodsim_core import ProdsimError
from prodsim_core.access.roster import Roster
from prodsim_core.ui import sign_in


def test_renewing_replaces_an_invite_and_revoking_ends_it(tmp_path):
    roster = Roster(tmp_path)
    old, new = roster.invite("Labeler-1", "viewer"), roster.renew("labeler-1", "labeler")
    assert (roster.by_invite(old), roster.by_invite(""), roster.by_invite(new).role) == (
        None,
        None,
        "labeler",
    )
    assert roster.invite_first_lead() and not roster.invite_first_lead()
    roster.revoke("LABELER-1")
    assert roster.by_invite(new) is None
    with pytest.raises(ProdsimError, match="Choose from: viewer, labeler, lead"):
        roster.invite("labeler-2", "owner")


@pytest.mark.parametrize(
    ("address", "host", "required"),
    [
        ("127.0.0.1", "localhost:8501", False),
        ("::1", "[::1]:8501", False),
        ("0.0.0.0", "localhost:8501", True),
        ("", "localhost:8501", True),
        (None, "localhost:8501", True),
        ("127.0.0.1", "prodsim.example", True),
        ("127.0.0.1", "[::1", True),
    ],
)
def test_sign_in_is_required_off_loopback(monkeypatch, address, host, required):
    monkeypatch.setattr(sign_in, "st", SimpleNamespace(get_option=lambda name: address))
    assert sign_in.required({"host": host}) is required


@pytest.mark.parametrize(
    ("claims", "trusting", "role"),
    [
        ({"email": "Lead@example.com", "email_verified": True}, "", "lead"),
        ({"email_verified": False}, "", None),
        ({"email_verified": False}, "1", None),
        ({}, "", None),
        ({}, "1", "lead"),
        ({"email": "other@example.com", "email_verified": True}, "", None),
        ({"is_logged_in": False, "email_verified": True}, "", None),
    ],
)
def test_oidc_lets_in_only_verified_addresses_on_the_list(monkeypatch, tmp_path, claims, trusting, role):
    Roster(tmp_path).invite("lead@example.com", "lead")
    monkeypatch.setenv("PRODSIM_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("PRODSIM_TRUST_ADDRESSES", trusting)
    monkeypatch.setattr(sign_in, "uses_oidc", lambda: True)
    user = {"is_logged_in": True, "email": "lead@example.com"} | claims
    context = SimpleNamespace(cookies={"_streamlit_user": "signed"})
    monkeypatch.setattr(sign_in, "st", SimpleNamespace(user=user, context=context))
    assert getattr(sign_in.signed_in_member(), "role", None) == role


def test_no_invite_replaces_a_person(tmp_path):
    roster = Roster(tmp_path)
    token = roster.invite("Lead", "viewer")
    with pytest.raises(ProdsimError, match=r"on the list already, as a viewer.*--renew"):
        roster.invite(" lead ", "labeler")
    assert roster.by_invite(roster.invite_first_lead()).name == "lead-2"
    assert roster.by_invite(token).role == "viewer"
    assert roster.by_invite(roster.renew("lead")).role == "viewer"


def test_the_command_changes_a_role_and_keeps_the_link(prodsim, tmp_path):
    token = Roster(tmp_path).invite("labeler-1", "labeler")
    assert "now a viewer" in prodsim("invite", "labeler-1", "--role", "viewer", "-w", tmp_path).err
    assert Roster(tmp_path).by_invite(token).role == "viewer"
