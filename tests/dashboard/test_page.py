"""The real server, and the real page in Chromium. The tests share one of each."""

import http.client
import json
import os
import re
import time
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest
from dashboard_browser import LAPTOP, Tab, find_chromium, serving
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import ecosim
from ecosim.engine import Simulation

pytestmark = pytest.mark.xdist_group("dashboard")
expect.set_options(timeout=30_000)

DESCRIPTION = "<img src=x onerror=alert(1)> {{ 1 + 1 }} $x^2$"
# The command line, except that any attempt to reach out, or to load pyplot, is written down.
WATCHED = """
import sys
def note(event, details):
    reaches = event == "socket.connect" or event == "socket.getaddrinfo"
    if reaches or (event == "import" and details[0] == "matplotlib.pyplot"):
        print(event, details[:2], file=sys.stderr, flush=True)
sys.addaudithook(note)
from ecosim.cli import main
main()
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("dashboard")


@pytest.fixture(scope="module")
def server(home):
    options = ("--seed", "1", "--set", f"description={DESCRIPTION}")
    conda = {"HOST": "x86_64-conda-linux-gnu"}
    with (home / "stderr").open("w") as log:
        with serving(
            *options, cwd=home, environment=conda, python=("-c", WATCHED), stderr=log
        ) as s:
            yield s
        assert s.process.returncode == 130
    assert [x for x in (home / "stderr").read_text().splitlines() if "Compiling" not in x] == [
        "Interrupted."
    ]


@pytest.fixture(scope="module")
def context():
    with sync_playwright() as playwright:
        if (chromium := find_chromium(playwright)) is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("no Chromium: install it, or run `playwright install chromium`")
        with playwright.chromium.launch(executable_path=chromium) as browser:
            yield browser.new_context(viewport=LAPTOP)


@pytest.fixture
def tab(context, server):
    tab = Tab(context, server.address)
    yield tab
    tab.page.close()
    assert tab.faults == []


def headless(steps):
    sim = Simulation(ecosim.Scenario.load("meadow"), 1)
    sim.run(steps)
    return sim


def point_of(tab, x, y, width=60, height=40):
    """Where the middle of a cell is on the screen."""
    box = tab.page.locator(".eco-map canvas").bounding_box()
    cell = min(box["width"] // width, box["height"] // height)
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    return middle[0] + (x + 0.5 - width / 2) * cell, middle[1] - (y + 0.5 - height / 2) * cell


def drawn(tab, index=0):
    return tab.page.locator(".eco-map canvas").nth(index).evaluate("c => c.toDataURL()")


def test_it_loads_fits_a_laptop_and_plays_on_one_lasting_canvas(tab):
    page = tab.page
    expect(page.locator(".eco-world header p")).to_have_text(DESCRIPTION)
    for chart in page.locator(".eco-chart").all():
        expect(chart).to_be_in_viewport(ratio=1)
    canvas, first = page.locator(".eco-map canvas").element_handle(), drawn(tab)
    tab.press("Play")
    tab.wait_for_step(15)
    page.keyboard.press("Space")
    expect(tab.button("Play")).to_be_visible()
    paused = tab.step
    tab.press("Step")
    expect(page.get_by_test_id("step")).to_have_text(f"{paused + 1:,}")
    count = headless(paused + 1).population
    expect(page.locator(".eco-key li").first).to_have_text(f"grazer {count}")
    assert canvas.evaluate("c => c.isConnected")
    assert drawn(tab) != first

    pictures = {drawn(tab)}
    for colouring in ("energy", "founder line", "food seeking"):
        frames = tab.frames
        page.get_by_label("Colour by").select_option(label=colouring)
        expect(page.locator(".eco")).not_to_have_attribute("data-frames", str(frames))
        pictures.add(drawn(tab))
    tab.press("Zoom in")
    assert len(pictures | {drawn(tab)}) == 5

    page.get_by_label("Steps to skip").fill("1,000,000,000")
    tab.press("Skip ahead")
    expect(page.get_by_label("Skipping ahead")).to_be_visible()
    tab.press("Cancel")
    expect(tab.button("Play")).to_be_visible()


def test_clicking_an_animal_opens_its_mind_until_it_dies(tab):
    tab.skip(500)
    census = headless(500).census()
    tab.page.mouse.click(*point_of(tab, census["x"][3], census["y"][3]))
    panel = tab.page.get_by_role("complementary")
    expect(panel.locator("h3")).to_have_text(f"grazer {census['id'][3]}")
    expect(panel.locator(".eco-values tbody tr")).to_have_count(4)
    expect(panel.locator(".eco-update")).to_contain_text(re.compile(r"\+ 0\.1 × \(.* \+ 0\.5 ×"))
    expect(panel.locator(".eco-probes").first.locator("svg")).to_have_count(12)
    tab.skip(20_000)
    expect(panel).to_contain_text("This animal is dead")
    expect(tab.page.get_by_test_id("capacity")).to_contain_text("Mean in this run, steps")
    panel.locator(".eco-callout button").click()
    expect(panel).to_contain_text("Energy")


def test_settings_say_when_they_act_explain_errors_and_survive_a_reset(tab):
    tab.skip(100)
    tab.press("Settings")
    rate = tab.type_setting("food.grass.rate", "-2")
    expect(rate.get_by_role("alert")).to_contain_text("-2")
    expect(tab.type_setting("food.grass.rate", "9").get_by_role("alert")).to_have_count(0)
    expect(rate).to_contain_text("acts now")
    expect(tab.page.locator(".eco-key").first).to_contain_text("energy ceiling 90")
    expect(tab.type_setting("species.grazer.founders", "77")).to_contain_text("at reset")
    tab.press("Reset now")
    expect(tab.page.locator(".eco-key li").first).to_have_text("grazer 77")
    assert tab.step == 0
    expect(tab.page.get_by_label("Seed")).to_have_value("1")
    expect(tab.setting("food.grass.rate").get_by_role("textbox")).to_have_value("9")
    tab.load("predator-prey")
    expect(tab.page.get_by_label("Legend")).to_contain_text("fox")


def test_a_fork_can_go_extinct_while_the_other_world_goes_on(tab):
    page = tab.page
    tab.skip(200)
    tab.press("Fork")
    expect(page.locator(".eco-map")).to_have_count(2)
    page.get_by_label("Share to cull").fill("1")
    tab.press("Cull 100%")
    expect(page.locator("[data-world=B]")).to_contain_text("Extinct at step 200")
    tab.skip(300)
    expect(page.locator(".eco-key li").first).to_have_text(f"grazer {headless(500).population} | 0")
    tab.press("Keep only B")
    expect(tab.button("Play")).to_be_disabled()
    tab.press("Introduce")
    expect(tab.button("Play")).to_be_enabled()


def test_what_is_painted_is_downloaded_saved_and_opened_again(tab, home):
    page = tab.page
    tab.skip(100)
    tab.press("Intervene", "wall")
    page.get_by_label("Brush size").fill("1")
    page.mouse.move(*point_of(tab, 10, 5))
    page.mouse.down()
    page.mouse.move(*point_of(tab, 14, 5))
    page.mouse.up()
    expect(page.locator(".eco-log")).to_contain_text("paint wall")
    tab.skip(100)
    tab.press("Files")
    for name in ("Scenario", "Data"):
        with page.expect_download() as download:
            page.locator(".eco-choice", has=page.get_by_text(name, exact=True)).click()
        download.value.save_as(home / download.value.suggested_filename)
    scenario = ecosim.Scenario.load(home / "meadow-step-200.toml")
    assert scenario.events[0].cells == tuple((x, 5) for x in range(10, 15))
    again = Simulation(scenario, 1)
    again.run(scenario.steps)
    pd.testing.assert_frame_equal(pd.read_csv(home / "meadow-step-200.csv"), again.timeseries())

    tab.press("Save this run", "Reset", "Open meadow-001")
    expect(page.get_by_test_id("step")).to_have_text("200")
    assert ecosim.load(home / "runs" / "meadow-001").step == 200


def test_two_tabs_are_independent_and_a_closed_one_stops(tab, context, server):
    other = Tab(context, server.address)
    other.page.get_by_label("Steps to skip").fill("1000000000000")
    other.press("Skip ahead")
    other.wait_for_step(1)
    tab.page.bring_to_front()
    tab.press("Step")
    expect(tab.page.get_by_test_id("step")).to_have_text("1")
    other.page.close()
    process, deadline = psutil.Process(server.process.pid), time.monotonic() + 30
    while process.cpu_percent(0.5) > 2:
        assert time.monotonic() < deadline, "the closed tab's world is still running"
    assert other.faults == []


def fetch(server, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(server.address).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def kernel_socket(server, **options):
    address = f"ws://{urlsplit(server.address).netloc}/jupyter/api/kernels/k/channels?session_id=p"
    return connect(address, proxy=None, **options)


def test_it_listens_on_loopback_and_answers_only_its_own_page(server):
    listening = [x for x in psutil.Process(server.process.pid).net_connections() if not x.raddr]
    assert {x.laddr.ip for x in listening} == {"127.0.0.1"}
    assert fetch(server, "/") == fetch(server, "/", Host="localhost:9000") == 200
    assert fetch(server, "/", Host="rebound.example") == 403
    assert fetch(server, "/", Origin="http://other.example") == 403
    with pytest.raises(InvalidStatus):
        kernel_socket(server, origin="http://other.example").close()
    for path in ("/_solara/cdn/katex@0.16.9/dist/katex.js", "/resourcez", "/static/public/x"):
        assert fetch(server, path) == 404


def test_a_message_cannot_make_the_server_call_python(server, home):
    def message(kind, **content):
        header = {"msg_type": kind, "msg_id": kind, "session": "p"}
        return json.dumps({"header": header, "channel": "shell", "content": content})

    cookie = {"Cookie": "solara-session-id=test"}
    with kernel_socket(server, additional_headers=cookie, max_size=None) as kernel:
        kernel.send(message("comm_open", comm_id="c", target_name="solara.control", data={}))
        run = {"method": "run", "args": {"path": "/", "themes": {}, "dark": False}}
        kernel.send(message("comm_msg", comm_id="c", data=run))
        widgets = []
        while (reply := json.loads(kernel.recv(30))["content"]).get("comm_id") != "c":
            widgets += [reply["comm_id"]] if "target_name" in reply else []
        assert widgets
        call = {"create_widget": ["logging", "FileHandler"], "id": "x", "props": {"filename": "x"}}
        for widget in widgets:
            data = {"method": "custom", "content": call}
            kernel.send(message("comm_msg", comm_id=widget, data=data))
        kernel.send(message("kernel_info_request"))
        handled = []
        while (reply := json.loads(kernel.recv(30)))["msg_type"] != "kernel_info_reply":
            handled += [reply] if reply["content"].get("execution_state") == "busy" else []
    assert [reply["parent_header"]["msg_type"] for reply in handled] == ["kernel_info_request"]
