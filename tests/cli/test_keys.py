import pytest


def test_a_key_is_printed_alone_listed_without_its_secret_and_revoked(cli):
    made = cli("keys", "create", "ann", "--role", "editor", "--tenant", "a")
    (secret,) = made.out.split()
    cli("keys", "create", "ann", "--tenant", "b")
    assert "already" in cli("keys", "create", "ann", "--tenant", "b").err
    assert "--tenant" in cli("keys", "revoke", "ann").err
    assert cli("keys", "revoke", "ann", "--tenant", "a").status == 0
    listed = cli("keys", "list", "--json")
    assert [(key["role"], key["tenant"], bool(key["revoked_at"])) for key in listed.json["keys"]] == [
        ("editor", "a", True),
        ("reader", "b", False),
    ]
    assert secret not in listed.out + cli("keys", "list").out + cli("audit").out
    assert "key_revoked" in cli("audit").out


@pytest.mark.parametrize(
    "words", [[""], ["a/b"], ["APP_API_KEY"], ["x" * 65], ["ann", "--tenant", "*"], ["ann", "--tenant", ""]]
)
def test_a_bad_name_makes_no_key(words, cli):
    assert (cli("keys", "create", *words).status, cli("keys", "list", "--json").json) == (1, {"keys": []})


def test_erasing_the_memory_keeps_the_keys(cli):
    cli("keys", "create", "ann")
    cli("memory", "reset", "--yes")
    assert "ann" in cli("keys", "list").out


def test_the_server_will_not_listen_beyond_loopback_without_a_key(cli):
    refused = cli("serve", "--host", "0.0.0.0")
    assert (refused.status, "recall keys create" in refused.err) == (1, True)


@pytest.mark.parametrize(
    "table", ['db = "x"', "[tenants.a]\nurl = 'x'", "[tenants.'*']\ndb = 'x'", "[tenants.a]\ndb = []"]
)
def test_a_bad_tenant_table_is_explained(table, cli, tmp_path):
    (tmp_path / "recall.toml").write_text(table if table.startswith("[") else f"[tenants]\n{table}")
    assert "The setting tenants" in cli("keys", "list").err
