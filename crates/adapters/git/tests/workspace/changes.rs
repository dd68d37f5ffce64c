use donegate_ports::Trees;

use crate::repo::Repo;

#[tokio::test]
async fn no_setting_hides_a_line() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    repo.sh(r#"printf '*.txt -diff\n*.py diff=quiet\n' > .git/info/attributes
        git config diff.quiet.textconv true; git config diff.external true; git config diff.noprefix true
        git config color.ui always; git config diff.suppressBlankEmpty true; git config diff.renames false
        echo hidden >> a.txt; echo converted > c.py; printf '// \000\nconst afterNul = 1;\n' > d.js
        printf '\377\376w\000i\000d\000e\000\n\000' > e.ps1"#);
    let patch = repo.patch_since(&before).await;
    for line in [
        "--- a/a.txt\n+++ b/a.txt\n@@ -18,3 +18,4 @@\n",
        "+hidden\n",
        "+converted\n",
        "+const afterNul = 1;\n",
        "+wide\n",
    ] {
        assert!(patch.contains(line), "{line} in {patch}");
    }
}

#[tokio::test]
async fn source_code_is_never_passed_off_as_binary() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    repo.sh(r#"pad() { printf '%s' "$1"; head -c $2 /dev/zero; printf '\n%s\n' "$3"; }
        pad // 20 'small()' > a.js; pad // 300000 'large()' > b.MJS; pad '#!/bin/sh
#' 99 script > run"#);
    let patch = repo.patch_since(&before).await;
    for line in ["+small()\n", "+large()\n", "+script\n"] {
        assert!(patch.contains(line), "{line}");
    }
}

#[tokio::test]
async fn each_file_gets_its_own_patch() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    repo.sh(r#"mv a.txt z.txt; rm src/b.txt; ln -s nowhere src/b.txt; head -c 99 /dev/zero > image
        echo 'diff --git a/x b/x' > "$(printf 'caf\351')"; touch empty"#);
    let (workspace, after) = (repo.open(), repo.snapshot().await);
    let patches = workspace.patches(&before, &after).await.unwrap();
    let expected = [
        ("caf\u{FFFD}E9", "+diff --git a/x b/x", false),
        ("empty", "new file mode", false),
        ("image", "Binary files", true),
        ("src/b.txt", "+nowhere", false),
        ("z.txt", "rename from a.txt", false),
    ];
    assert_eq!(patches.len(), expected.len());
    for (file, (path, line, binary)) in patches.iter().zip(expected) {
        assert_eq!((file.path.as_str(), file.binary), (path, binary));
        assert!(file.patch.contains(line), "{}", file.patch);
    }
    let changes = workspace.changes(&before, &after).await.unwrap();
    assert_eq!(changes[4].old_path.as_deref(), Some("a.txt"));
    assert_eq!(repo.read(&after, &changes[0].path).await.unwrap(), "diff --git a/x b/x\n");
}

#[tokio::test]
async fn text_too_large_to_show_is_not_passed_off_as_binary() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    repo.sh("head -c 17000000 /dev/zero > large");
    assert!(repo.patch_since(&before).await.contains("Binary files"));
    repo.sh("yes text | head -c 17000000 > large");
    let error = repo.open().patches(&before, &repo.snapshot().await).await.unwrap_err();
    assert!(error.cause.starts_with("large is more than 16 MB"), "{error}");
}

#[tokio::test]
async fn reads_lists_and_searches_a_tree() {
    let repo = Repo::new();
    repo.sh("echo needle > src/c.rs; echo needle > '*'; echo '*.rs -diff' > .gitattributes");
    let (workspace, tree) = (repo.open(), repo.snapshot().await);
    let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>();
    let paths = texts(&["src/b.txt", "a.txt", "src", "../x", "none", "", "*", "src/b.txt"]);
    let sizes = workspace
        .read(&tree, &paths, 10)
        .await
        .unwrap()
        .into_iter()
        .map(|file| file.map(|bytes| bytes.len()));
    assert_eq!(
        sizes.collect::<Vec<_>>(),
        [Some(2), None, None, None, None, None, Some(7), Some(2)]
    );
    assert_eq!(workspace.list(&tree, "src").await.unwrap(), ["src/b.txt", "src/c.rs"]);
    assert_eq!(workspace.list(&tree, "").await.unwrap().len(), 5);
    let words = texts(&["needle", "-x", ""]);
    assert_eq!(workspace.grep(&tree, &words, &[]).await.unwrap(), ["*", "src/c.rs"]);
    assert_eq!(workspace.grep(&tree, &words, &texts(&["**/*.rs"])).await.unwrap(), ["src/c.rs"]);
}

#[tokio::test]
async fn taking_files_from_another_tree_gives_the_tree_that_git_would() {
    let repo = Repo::new();
    repo.sh("mkdir -p gone/deep turned; echo 1 > gone/deep/c; echo 2 > turned/d; echo 3 > plain; echo 4 > src.x");
    let before = repo.snapshot().await;
    repo.sh("rm -r gone turned plain; mkdir plain; echo 5 > plain/e; echo 6 > turned; chmod +x src/b.txt");
    let after = repo.snapshot().await;
    assert_eq!(after, repo.tree_by_git());
    let paths =
        ["gone/deep/c", "turned/d", "turned", "plain", "plain/e", "src/b.txt", "a.txt/none", "src"];
    let paths = paths.map(String::from);
    let workspace = repo.open();
    assert_eq!(workspace.with_files_of(&before, &after, &paths).await.unwrap(), after);
    assert_eq!(workspace.with_files_of(&after, &before, &paths).await.unwrap(), before);
}

#[tokio::test]
async fn a_search_is_narrowed_to_the_files_that_may_hold_a_word() {
    use donegate_ports::Worktree;
    let repo = Repo::new();
    repo.sh(r#"for n in $(seq 250); do echo "é.net_total_$n(\$cart)" > f$n.py; done"#);
    let paths: Vec<String> = (1..=250).map(|number| format!("f{number}.py")).collect();
    let narrowed = |word: &str| repo.open().narrow_search(paths.clone(), &[word.into()]);
    repo.snapshot().await;
    assert_eq!(narrowed("net_total_17"), ["f17.py"]);
    assert_eq!(narrowed("$cart"), paths);
    assert_eq!(narrowed("é"), paths);
    repo.sh("echo net_total_17 >> f3.py");
    repo.snapshot().await;
    assert_eq!(narrowed("net_total_17"), ["f3.py", "f17.py"]);
    repo.sh("echo damaged > .git/donegate/words");
    assert_eq!(narrowed("net_total_17"), ["f3.py", "f17.py"]);
}
