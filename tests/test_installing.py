import sys

import pytest

import recpilot as rp


def test_postgresql_without_its_client_library_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)  # its import fails so without libpq
    with pytest.raises(rp.InputError, match="Install libpq"):
        rp.read_ratings("postgresql:///study")
