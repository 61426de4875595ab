//! Each report shows a finding, and keeps the text of a case as text.

use crate::support::{CLEAN, FAULTY, Folder, Run};

const HOSTILE: &str = "<img src=x onerror=alert(1)>&]]>`*";

/// A sweep, in `run`, with a new finding in a function of that name and a known one beside it.
fn swept() -> Folder {
    let hostile = FAULTY.replace("@answer", &format!("@\"{HOSTILE}\""));
    let known = r#"
        [[finding]]
        signature = "preserved/unsound/gone/x86"
        link = "javascript:alert(1)"
        case = "clean.ll"
    "#;
    let folder = Folder::with(&[
        ("cases/a.ll", &hostile),
        ("cases/clean.ll", CLEAN),
        ("known.toml", known),
    ]);
    folder
        .run("sweep cases --check preserved --baseline known.toml --out run")
        .exits(1);
    folder
}

#[test]
fn junit_has_a_test_per_case_and_check() {
    let folder = swept();
    folder.run("report run --junit out/junit.xml").exits(1);
    let xml = folder.read("out/junit.xml");
    assert!(
        xml.contains(r#"tests="2""#) && xml.contains(r#"failures="1""#),
        "{xml}"
    );
    assert!(
        xml.contains("&lt;img src=x") && !xml.contains("<img"),
        "{xml}"
    );
}

#[test]
fn markdown_has_the_grid_and_the_new_finding() {
    swept()
        .run("report run --format markdown")
        .exits(1)
        .says("# regdiff: 1 new, 1 fixed and 0 known findings")
        .says("| fixed | preserved/unsound/gone/x86 | clean |")
        .says(r"in \<img src=x onerror=alert(1)\>\&\]\]\>\`\*:")
        .says("```sh\n");
}

#[test]
fn the_page_stands_alone_and_marks_the_register() {
    let folder = swept();
    folder.run("report run --html page").exits(1);
    let page = folder.read("page/index.html");
    assert!(page.contains("<mark>$rax</mark>"), "{page}");
    for foreign in ["<img", "<link", "src=\"", "href=\"javascript"] {
        assert!(!page.contains(foreign), "{foreign}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_page_filters_and_opens_findings_in_a_browser() {
    let folder = swept();
    folder.run("report run --html page");
    let mut chromium = folder.program("chromium");
    chromium
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--dump-dom",
        ])
        .args(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        )
        .arg(format!(
            "--user-data-dir={}",
            folder.path("profile").display()
        ))
        .arg(format!(
            "file://{}?filter=onerror#finding-2",
            folder.path("page/index.html").display()
        ));
    let dom = Run::of(&mut chromium)
        .exits(0)
        .says(">1 of 2</output>")
        .says(r#"data-standing="fixed" hidden"#)
        .says(r#"aria-expanded="false">preserved/unsound/result-overwritten"#)
        .says(r#"aria-expanded="true">preserved/unsound/gone"#)
        .says("&lt;img src=x");
    assert!(!dom.stdout.contains("<img"));
}
