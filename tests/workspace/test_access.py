from types import SimpleNamespace

import pytest

from prodsim_core import ProdsimError
from prodsim_core.access.roster import Roster
from prodsim_core.ui import sign_in


def test_a_new_invite_replaces_the_old_and_revoking_ends_it(tmp_path):
    roster = Roster(tmp_path)
    old, new = roster.invite("Labeler-1", "viewer"), roster.invite("labeler-1", "labeler")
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
    ],
)
def test_sign_in_is_required_off_loopback(monkeypatch, address, host, required):
    streamlit = SimpleNamespace(
        context=SimpleNamespace(headers={"host": host}), get_option=lambda name: address
    )
    monkeypatch.setattr(sign_in, "st", streamlit)
    assert sign_in.required() is required


@pytest.mark.parametrize(
    ("user", "role"),
    [
        ({"is_logged_in": True, "email": "Lead@example.com", "email_verified": True}, "lead"),
        ({"is_logged_in": True, "email": "lead@example.com", "email_verified": False}, None),
        ({"is_logged_in": True, "email": "other@example.com"}, None),
        ({"is_logged_in": False, "email": "lead@example.com"}, None),
    ],
)
def test_oidc_lets_in_only_verified_addresses_on_the_list(monkeypatch, tmp_path, user, role):
    Roster(tmp_path).invite("lead@example.com", "lead")
    monkeypatch.setattr(sign_in, "uses_oidc", lambda: True)
    monkeypatch.setattr(sign_in, "st", SimpleNamespace(user=user))
    assert getattr(sign_in.signed_in_member(tmp_path), "role", None) == role
