//! The pages, as a person uses them in a browser.

use donegate_sandbox::{Ran, Server, StoreKind};
use serde_json::json;

use crate::cli::browser::Browser;
use crate::support::project::{Project, gaps, reply};

/// A project's server, and a browser at one of its pages. None where there is no browser.
fn open(project: &Project, path: &str) -> Option<(Browser, Server)> {
    let browser = Browser::start(project)?;
    let server = project.serve(&[]);
    browser.visit(&server, path);
    Some((browser, server))
}

/// Starts a task and has the advisor hold it.
fn hold(project: &Project, title: &str) -> String {
    let id = project.start(title);
    project.advise(reply("STOP"));
    project.write("work.txt", title);
    project.donegate(&["review", "--task", &id]).exits(4);
    id
}

#[test]
fn a_new_verdict_leaves_sections_scroll_and_focus_as_they_were() {
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    let work = |first: &str| format!("{first}\n{}", "a line\n".repeat(100));
    project.advise(gaps(&[("work.txt", 1, "refunds count twice")]));
    project.review(&work("first"), 1);
    let Some((browser, _server)) = open(&project, &format!("/tasks/{id}")) else { return };
    browser.click("#check-tests summary");
    browser.click("#words summary");
    browser.value("document.querySelector('#words').scrollIntoView()");
    let top = "Math.round(document.querySelector('#words').getBoundingClientRect().top)";
    let before = browser.value(top).as_i64().unwrap();

    project.advise(gaps(&[("work.txt", 2, "tax is left out"), ("work.txt", 3, "cents are lost")]));
    project.review(&work("second"), 1);
    browser.wait_for("#round", "Round 2 of 2");
    assert!(browser.value(top).as_i64().unwrap().abs_diff(before) <= 1);
    assert_eq!(browser.value("document.activeElement.parentElement.id"), "words");
    assert_eq!(browser.texts("#check-tests[open] b, #words[open] b").len(), 2);
    let fresh = "await fetch(location.href).then(answer => answer.text())";
    let main =
        format!("new DOMParser().parseFromString({fresh}, 'text/html').querySelector('main')");
    let is_same = format!("{main}.textContent == document.querySelector('main').textContent");
    assert_eq!(browser.value(&format!("(async () => {is_same})()")), true);
}

#[test]
fn a_focused_copy_button_keeps_its_own_command() {
    let project = Project::scripted();
    let mut held = Vec::new();
    for title in ["First", "Second", "Third"] {
        held.push(hold(&project, title));
        project.git(&["checkout", "work.txt"]);
    }
    let Some((browser, _server)) = open(&project, "/") else { return };
    assert_eq!(browser.texts("#needs-person h2"), ["First", "Second", "Third"]);
    browser.value("document.querySelectorAll('.copy')[1].focus()");
    let focused = "document.activeElement.previousElementSibling?.textContent";
    let command = browser.value(focused);
    assert!(command.as_str().unwrap().contains(&held[1][..12]));

    project.donegate(&["resolve", &held[0], "--reason", "Go on"]).exits(0);
    browser.wait_for("h1", "2 tasks need");
    assert_eq!(browser.value(focused), command);
    project.donegate(&["resolve", &held[1], "--reason", "Go on"]).exits(0);
    browser.wait_for("h1", "1 task needs");
    assert_eq!(browser.value("document.activeElement.matches('.copy')"), false);
}

#[test]
fn a_round_shows_what_changed_and_what_was_fixed_since_the_one_before() {
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    project.review("broken", 1);
    project.write("tax.txt", "rates\n");
    project.advise(gaps(&[("work.txt", 1, "refunds count twice"), ("tax.txt", 1, "no VAT")]));
    project.review("second", 1);
    project.advise(gaps(&[("tax.txt", 1, "no VAT")]));
    project.review("third", 1);
    project.review("broken again", 1);
    let Some((browser, server)) = open(&project, &format!("/tasks/{id}?round=3")) else { return };
    assert_eq!(browser.texts("#since h2"), ["What changed since round 2"]);
    assert_eq!(browser.texts("#since :is(.removed, .added) td:last-child"), ["second", "third"]);
    assert_eq!(browser.texts("#change .added td:last-child"), ["rates", "third"]);
    let earlier = "#earlier :is(.pill, p:first-child)";
    assert_eq!(browser.texts(earlier), ["fixed", "refunds count twice", "still open", "no VAT"]);

    // A red check kept the advisor from looking.
    browser.visit(&server, &format!("/tasks/{id}?round=4"));
    assert_eq!(browser.texts(earlier), ["not rechecked", "no VAT"]);
}

#[test]
fn every_finding_leads_to_its_own_line() {
    let project = Project::scripted();
    let lines =
        |name: &str| (1..=60).map(|number| format!("{name} {number}\n")).collect::<String>();
    project.write("cart.py", lines("cart"));
    project.write("lib/tax.py", lines("tax"));
    project.write(".env", "PASSWORD=a-long-and-private-one\nNOTE=private\n");
    project.commit("Add the shop");
    let id = project.start("Add up the prices");
    project.write("cart.py", lines("cart").replace("cart 2\n", "changed\n"));
    let findings = [
        ("cart.py", 40, "cart 40"),
        ("lib/tax.py", 30, "tax 30"),
        ("./cart.py", 2, "changed"),
        ("b/cart.py", 3, "cart 3"),
        (".env", 1, "a credential"),
    ];
    project.advise(gaps(&findings));
    project.donegate(&["review"]).exits(1);
    let Some((browser, server)) = open(&project, &format!("/tasks/{id}")) else { return };
    let row = "document.querySelector(':target').closest('tr').previousElementSibling";
    for (place, (_, line, text)) in findings[..4].iter().enumerate() {
        browser.click(&format!(".finding:nth-child({}) a", place + 1));
        let cells = browser.value(&format!("[1, 2].map(cell => {row}.cells[cell].textContent)"));
        assert_eq!(cells, json!([line.to_string(), text]));
    }
    let page = server.get(&format!("/tasks/{id}")).says("<td>tax 26</td>").says("<td>tax 34</td>");
    assert!(!page.body.contains("private"));
}

#[test]
fn every_store_shows_the_figures_of_the_report() {
    for kind in StoreKind::available() {
        let project = Project::scripted();
        project.use_new_store(&kind);
        super::report::work(&project);
        let Some((browser, _server)) = open(&project, "/") else { return };
        browser.click(".tabs a");
        browser.wait_for("#period", "The last 7 days");
        let report = project.json(&["report", "--since", "7d"], 0);
        assert_eq!(
            browser.texts("#period .note"),
            [format!("since {} (UTC)", report["since"].as_str().unwrap())]
        );
        let printed = project.donegate(&["report", "--since", "7d", "--format", "markdown"]).stdout;
        let figures = browser.texts(".figures :is(dt, dd)");
        assert_eq!(figures.len(), 18);
        for figure in figures.chunks(3) {
            let row = format!("| {} |", figure.join(" | "));
            assert!(printed.replace(['\\', '`'], "").contains(&row), "no {row} in {printed}");
        }
        assert_eq!(browser.texts("h1"), ["1 task needs a person"]);
        assert_eq!(browser.texts(".catch > div > a"), ["Second try"]);
        assert!(browser.texts("#excuses li")[0].contains("The site is down"));
        browser.click(".catch a");
        browser.wait_for("#earlier", "the empty case is missing");
    }
}

#[test]
fn any_of_306_tasks_is_reached_by_search_or_by_the_next_page() {
    let project = Project::scripted();
    let dropped = project.add("Coupons & gift cards", &[]);
    project.donegate(&["task", "drop", &dropped]).exits(0);
    project.write_plan("shop", 305);
    project.donegate(&["task", "import", "../plan.json"]).exits(0);
    let Some((browser, server)) = open(&project, "/") else { return };
    browser.click(".find");
    let mut titles = std::collections::BTreeSet::new();
    for page in 1..=4 {
        browser.wait_for("#pager", &format!("Page {page} of 4"));
        titles.extend(browser.texts("#tasks .name"));
        browser.value("document.querySelector('[rel=next]')?.click()");
    }
    assert_eq!(titles.len(), 306);

    for words in ["GIFT & coupons", &dropped[..6]] {
        browser.visit(&server, "/tasks");
        browser.value(&format!("document.querySelector('input').value = {}", json!(words)));
        browser.click("form button");
        browser.wait_until("location.search != '' && document.readyState == 'complete'");
        assert_eq!(browser.texts("#tasks :is(.name, .state)"), ["Coupons & gift cards", "dropped"]);
    }
    browser.visit(&server, "/gates/open?q=of+shop");
    browser.click("[rel=next]");
    browser.wait_for("#pager", "Page 2 of 4");
    assert_eq!(browser.texts("#tasks .count"), ["305"]);
}

#[test]
fn a_rejected_task_names_what_it_blocks_and_stays_rejected_after_an_edit() {
    const NEXT: &str =
        "Build the checkout page, with saved addresses and every way to pay that we offer";
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    let next = project.add(NEXT, &["--after", &id]);
    let last = project.add("Email the receipt", &["--after", &next]);
    project.review("broken", 1);
    project.write("work.txt", "being mended\n");
    let Some((browser, server)) = open(&project, "/") else { return };
    assert_eq!(browser.texts("#gate-failed .name"), ["Add up the prices"]);
    assert_eq!(browser.texts(".node .state"), ["GAPS", "blocked", "blocked"]);

    browser.click("#gate-failed a");
    browser.wait_for("#standing", "edited since");
    assert_eq!(browser.texts("#standing h2"), ["GAPS"]);
    assert_eq!(browser.texts("#blocks .name"), [NEXT, "Email the receipt"]);
    let is_whole =
        "(name => name.scrollWidth <= name.clientWidth)(document.querySelector('#blocks .name'))";
    assert_eq!(browser.value(is_whole), true);

    browser.visit(&server, &format!("/tasks/{last}"));
    assert_eq!(browser.texts("#standing h2, #blockers .name"), ["BLOCKED", "Add up the prices"]);
}

#[test]
fn a_suspended_server_is_offline_until_it_wakes() {
    let project = Project::scripted();
    let Some((browser, server)) = open(&project, "/") else { return };
    let signal = |name: &str| {
        let line = format!("kill -{name} {}", server.process.id());
        Ran::of(&mut project.command("sh", &["-c", &line])).exits(0);
    };
    signal("STOP");
    browser.wait_for("#live", "Offline");
    signal("CONT");
    browser.wait_for("#live", "Live");
}
