"""`check`, `keygen` and `run` with flags, as a user meets them."""

import json
import re
import resource
import subprocess
import time

import pytest

from harness import ROOT, free_address, host_port, route, sanitized

ROUTE = "routes:\n- {name: a, mode: encode, listen: ':1', upstream: '127.0.0.1:2', %s}\n"


@pytest.fixture
def check(cli, tmp_path):
    def run(text, **options):
        (tmp_path / "relay.yaml").write_text(text)
        return cli("check", "-c", "relay.yaml", cwd=tmp_path, **options)
    return run


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_the_examples_pass(cli, path):
    result = cli("check", "-c", path)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_examples_in_the_docs_pass(check):
    for page in "configuration.md", "impairment.md":
        blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
        assert blocks
        for block in blocks:
            if "routes:" not in block:
                keys = "name: a\nmode: forward\nlisten: :1\nupstream: 127.0.0.1:2\n" + block
                block = "routes:\n- " + keys.replace("\n", "\n  ")
            assert check(block).stderr == "", block


@pytest.mark.parametrize("page, text", [
    ("configuration.md", "zzzz: 1"), ("configuration.md", "log: {zzzz: 1}"),
    ("configuration.md", ROUTE % "zzzz: 1"), ("impairment.md", ROUTE % "impair: {zzzz: 1}")])
def test_the_docs_have_every_key(check, page, text):
    keys = re.split(", | or ", check(text).stderr.split("; expected ")[1].strip())
    documented = (ROOT / "docs" / page).read_text()
    assert [key for key in keys if not re.search(rf"[`.]{key}[`.]", documented)] == []


def test_an_error_is_one_line_that_starts_with_its_place(check):
    result = check(ROUTE % "\n   idle_timout: 5s")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == ('relay.yaml:3:4: unknown key "idle_timout" in routes[0]; '
                             'did you mean "idle_timeout"?\n')


@pytest.mark.parametrize("text", [
    "#" * 10**7, "[" * 500_000, "- " * 250_000, "? " * 250_000, "[" + "1," * 250_000,
    "a: &a [1]\n" + "".join(
        f"{new}: &{new} [{f'*{old},' * 99}]\n" for old, new in zip("abcdefgh", "bcdefghi")),
    ROUTE % "schema: /dev/zero", ROUTE % "profile: /dev/zero", ROUTE % "secret_key_file: /dev/zero",
], ids=["size", "brackets", "lists", "keys", "values", "aliases", "schema", "profile", "key"])
def test_a_file_past_a_limit_is_refused_within_a_second_and_256_mib(check, text):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    result = check(text, preexec_fn=None if sanitized() else confine)
    assert result.returncode == 1
    assert re.fullmatch(r"relay.yaml:\d+:\d+: .*limit.*\n", result.stderr)


def test_keygen_keeps_its_secret_and_never_overwrites_it(cli, check, tmp_path):
    path = tmp_path / "link.key"
    public = cli("keygen", path).stdout
    assert re.fullmatch(r"[0-9a-f]{64}\n", public)
    assert path.stat().st_mode & 0o777 == 0o600
    assert cli("keygen", path).returncode == 1
    assert cli("keygen", "--show", path).stdout == public
    assert cli("keygen", tmp_path / "other.key").stdout != public
    as_credential = check(ROUTE % "secret_key_credential: link.key",
                          env={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    assert "encrypted" in as_credential.stdout


def test_check_passes_a_port_in_use_and_run_names_it(cli, relay, tmp_path):
    running = relay(route("forward", free_address()))
    path = tmp_path / "second.yaml"
    path.write_text(json.dumps({"admin": "off", "routes": running.routes}))
    assert cli("check", "-c", path).returncode == 0
    result = cli("run", "-c", path)
    assert result.returncode == 1
    assert re.fullmatch(rf".*{host_port(running.address)}.*in use.*\n", result.stderr)


def test_a_misspelt_command_or_option_gets_the_nearest_one(cli):
    assert 'did you mean "check"' in cli("chekc").stderr
    result = cli("run", "--jiter", "5ms")
    assert result.returncode == 2
    assert 'did you mean "--jitter"' in result.stderr
    assert 'did you mean "--delay"' in cli("run", "--latency", "5ms").stderr
    assert "command comes before its options" in cli("-c", "relay.yaml", "run").stderr


def test_flags_alone_run_an_impaired_route(binary, echo, peer, cleanup):
    entry = free_address()
    process = cleanup.enter_context(subprocess.Popen(
        [binary, "run", "--listen", host_port(entry), "--upstream", host_port(echo().address),
         "--delay", "40ms", "--admin-socket", "off"], stderr=subprocess.PIPE, text=True))
    cleanup.callback(process.kill)
    client = peer()
    client.insist(b"hello", entry)
    client.drain(0.2)
    start = time.monotonic()
    client.send(b"again", entry)
    while client.receive()[0] != b"again":
        pass
    assert time.monotonic() - start >= 0.080
    process.terminate()
    assert "delay 40ms" in process.stderr.read()
    assert process.wait() == 0
