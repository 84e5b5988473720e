from plant.support import RPM, take, write
from playwright.sync_api import expect
from report.browsing import HOSTILE, browser_page
from web.serving import served

expect.set_options(timeout=30_000)  # the first page may have to compile its kernels


def test_from_a_new_pattern_to_its_name_and_back(grown):
    with served(grown) as home, browser_page(home) as page:
        page.goto(home)
        page.get_by_role("link", name="P1").click()
        verdicts = page.locator(".recordings .badge")
        expect(verdicts).to_have_text(["◆P1"] * 12)
        expect(page.locator("figure", has_text="Spectrum").first.locator(".scatterlayer .trace")).to_have_count(2)
        expect(page.get_by_label("Name this pattern")).to_have_value("outer race")

        page.get_by_label("Name this pattern").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(f"P1 (12 recordings) is {HOSTILE}")
        expect(verdicts).to_contain_text([HOSTILE] * 12)
        assert grown.verdict("R17").condition == HOSTILE
        page.get_by_role("link", name="pump").click()
        expect(page.locator(".ytick").filter(has_text="<img src=x")).to_have_count(1)
        page.get_by_label("3-D").check()
        expect(page.locator(".gl-container canvas")).to_be_visible()

        page.go_back()
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Undo name").click()
        expect(page.get_by_role("status")).to_contain_text("Took back name")
        expect(verdicts).to_have_text(["◆P1"] * 12)
        assert grown.verdict("R17").pattern == "P1"


def test_the_other_decisions(grown):
    with served(grown) as home, browser_page(home) as page:

        def press(button, done):
            page.get_by_role("button", name=button).click()
            expect(page.get_by_role("status")).to_contain_text(done)

        page.goto(f"{home}/patterns/P1")
        press("Merge", "P2 into P1")
        page.get_by_label("More than one thing").select_option("2")
        press("Split", "P1 into P1, P3")
        press("Dismiss", "dismiss on pump: P1")
        page.goto(f"{home}/patterns/P3")
        page.get_by_label("A known condition").select_option("healthy")
        press("Add to it", "P3 (12 recordings) is healthy")
        page.locator(".recordings a").first.click()
        page.get_by_label("Its true condition").fill("rub")
        press("Correct", "is rub, not healthy")
        assert [own.verb for own in grown.log()[1:]] == ["merge", "split", "dismiss", "name", "correct"]


def test_a_zoom_shows_every_line_and_survives_a_switch(grown):
    with served(grown) as home, browser_page(home) as page:
        page.goto(f"{home}/patterns/P1")
        figure = page.locator("figure").first
        plot, area = figure.locator(".plot"), figure.locator(".nsewdrag").first
        box = area.bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 200, box["y"] + 50, steps=4)
        page.mouse.up()
        lines_shown = """(plot) => {
            const [low, high] = plot.layout.xaxis.range;
            return [high - low, plot.data[1].x.filter((hz) => low <= hz && hz <= high).length];
        }"""
        page.wait_for_function("() => document.querySelector('.plot').layout.xaxis.range[0] > 0")
        figure.get_by_label("Log scale").uncheck()
        width, count = plot.evaluate(lines_shown)
        assert width < 1000
        assert abs(count - width) <= 2  # a second's recording has a line each hertz
        assert plot.evaluate("(plot) => plot.layout.yaxis.type") == "linear"
        area.dblclick()
        page.wait_for_function("() => document.querySelector('.plot').layout.xaxis.range[1] === 4000")


def test_from_an_empty_store_to_a_diagnosis_on_a_tablet(fresh, tmp_path):
    healthy, faulty = write(tmp_path, take("healthy", 8)), write(tmp_path, take("outer", 1))
    with served(fresh) as home, browser_page(home, viewport={"width": 768, "height": 1024}) as page:
        page.goto(home)
        expect(page.get_by_text("rotorwise learn healthy/")).to_be_visible()
        page.get_by_role("link", name="add them here").click()
        page.get_by_label("Speed").fill(str(RPM))
        for files in (healthy, faulty):  # only the first are learned
            page.get_by_label("Drop files here").set_input_files(files)
            page.get_by_role("button", name="Send").click()
            expect(page.get_by_role("status")).to_have_text(f"Read {len(files)} of {len(files)}.")
        expect(page.locator("#results tbody tr").first).to_contain_text("outer-0.wavinconclusive")
        page.get_by_role("link", name="R9").click()
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 768
