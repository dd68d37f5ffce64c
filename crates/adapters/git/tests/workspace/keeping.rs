use std::fs;

use donegate_domain::TreeId;
use donegate_ports::{Commits, Snapshots, Trees, Worktree};

use crate::repo::{Repo, bytes_under};

#[tokio::test]
async fn a_kept_tree_outlives_the_commit_it_borrowed_from() {
    let repo = Repo::new();
    let first = repo.pin().await.tree;
    repo.sh("add borrowed; echo secret > untracked; git gc -q");
    let second = repo.pin().await.tree;
    repo.sh("git rm -rq src borrowed; rm untracked; git reset -q --soft HEAD~; git commit -q --amend -m other; prune; rm -r .git/donegate/scratch");
    assert_eq!(repo.read(&first, "src/b.txt").await.unwrap(), "b\n");
    let patch = repo.patch_since(&second).await;
    assert!(
        ["-b\n", "-borrowed\n", "-secret\n"].iter().all(|line| patch.contains(line)),
        "{patch}"
    );
}

#[tokio::test]
async fn a_snapshot_mends_what_was_pruned_under_it() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    repo.sh("echo staged > new; git add new");
    repo.snapshot().await;
    repo.sh("git reset -q; prune");
    assert!(repo.patch_since(&before).await.contains("+staged"));

    repo.sh("echo again > new; git add new");
    repo.snapshot().await;
    repo.sh("git reset -q; prune");
    assert_eq!(repo.read(&repo.pin().await.tree, "new").await.unwrap(), "again\n");
}

#[tokio::test]
async fn worktrees_share_kept_trees_and_a_push_sends_none() {
    let repo = Repo::shared();
    repo.sh("git worktree add -q ../linked; echo secret > ../linked/untracked");
    let tree = repo.at("../linked").pin().await.tree;
    repo.sh("git worktree remove --force ../linked; git push -q --mirror; git fsck --strict");
    assert_eq!(repo.read(&tree, "untracked").await.unwrap(), "secret\n");
    assert!(!repo.at("../other").open().has(&tree).await.unwrap());
    repo.sh(&format!("if git -C ../origin cat-file -e {tree}; then exit 1; fi"));
    assert!(repo.open().has(&tree).await.unwrap());
    assert!(!repo.open().has(&TreeId::new("--help")).await.unwrap());
}

#[tokio::test]
async fn packs_are_joined_and_nothing_kept_is_lost() {
    let repo = Repo::new();
    let mut trees = Vec::new();
    for number in 0..80 {
        fs::write(repo.root.join("count"), number.to_string()).unwrap();
        trees.push(repo.pin().await.tree);
    }
    assert!(fs::read_dir(repo.root.join(".git/donegate/kept/objects/pack")).unwrap().count() < 20);
    repo.sh("rm -r .git/donegate/scratch");
    for number in [0, 40, 79] {
        assert_eq!(repo.read(&trees[number], "count").await.unwrap(), number.to_string());
    }
}

#[tokio::test]
async fn snapshots_do_not_pile_up() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    for round in 0..8 {
        repo.sh(&format!("head -c 7000000 /dev/urandom | base64 > data; echo {round} > round"));
        assert!(repo.patch_since(&before).await.contains(&format!("+{round}\n")));
        assert!(bytes_under(&repo.root.join(".git")) < 45_000_000);
    }
}

#[tokio::test]
async fn large_binaries_are_hashed_and_not_copied() {
    let repo = Repo::new();
    let fill = |name: &str| {
        repo.sh(&format!("{{ head -c 9 /dev/zero; head -c 3000000 /dev/urandom; }} > {name}"))
    };
    fill("model");
    let before = repo.pin().await.tree;
    fill("model");
    fill("image");
    let after = repo.pin().await.tree;
    assert!(bytes_under(&repo.root.join(".git")) < 500_000);
    let patches = repo.open().patches(&before, &after).await.unwrap();
    assert_eq!(patches.iter().map(|file| file.binary).collect::<Vec<_>>(), [true, true]);
    assert_eq!(repo.read(&after, "model").await, None);
    repo.sh("save data; git fsck --strict; git cat-file blob HEAD:model | cmp - model");
    assert_eq!(repo.open().tree_of("HEAD").await.unwrap(), after);
}

#[tokio::test]
async fn lost_packs_do_not_stop_new_pins() {
    let repo = Repo::new();
    repo.sh("echo 1 > new");
    repo.pin().await;
    repo.sh("rm -r .git/donegate/kept/objects .git/donegate/scratch; echo 2 > new");
    assert_eq!(repo.read(&repo.pin().await.tree, "new").await.unwrap(), "2\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn pins_at_the_same_time_agree() {
    let repo = Repo::new();
    for round in 0..4 {
        repo.sh(&format!("echo {round} > src/new-{round}"));
        let pin = |repo: Repo| {
            tokio::spawn(async move { (repo.pin().await.tree, repo.open().id().unwrap()) })
        };
        let pins: Vec<_> = (0..6).map(|_| pin(repo.clone())).collect();
        for pin in pins {
            assert_eq!(pin.await.unwrap(), (repo.tree_by_git(), repo.open().id().unwrap()));
        }
    }
}

#[tokio::test]
async fn a_damaged_record_is_not_used() {
    let repo = Repo::new();
    let tree = repo.snapshot().await;
    repo.sh("for record in .git/donegate/scratch/records/*; do head -c 300 $record > ../cut; cp ../cut $record; done");
    assert_eq!(repo.snapshot().await, tree);
}

#[tokio::test]
async fn a_snapshot_needs_no_write_to_the_repository() {
    let repo = Repo::new();
    let before = repo.pin().await.tree;
    // Stands for a read-only folder, which the superuser could still write to.
    repo.sh("rm .git/donegate/scratch/lock; mkdir .git/donegate/scratch/lock; echo new > new");
    let stored = bytes_under(&repo.root.join(".git"));
    assert!(repo.patch_since(&before).await.contains("+new"));
    assert_eq!(bytes_under(&repo.root.join(".git")), stored);
}

#[tokio::test]
async fn a_held_tree_outlasts_those_that_are_forgotten() {
    let repo = Repo::new();
    let mut trees = Vec::new();
    for number in 0..80 {
        fs::write(repo.root.join("count"), number.to_string()).unwrap();
        let tree = repo.pin().await.tree;
        // As if each had added a gigabyte.
        repo.sh(&format!("printf 1000000000 > .git/donegate/kept/trees/{tree}"));
        trees.push(tree);
        if number == 1 {
            repo.open().hold("unfinished", &trees[..1]).unwrap();
            repo.open().hold("finished", &trees[1..]).unwrap();
            repo.open().hold("finished", &[]).unwrap();
        }
    }
    repo.sh("rm -r .git/donegate/scratch");
    assert_eq!(repo.read(&trees[0], "count").await.unwrap(), "0");
    assert!(!repo.open().has(&trees[1]).await.unwrap());
}

#[cfg(unix)]
#[tokio::test]
async fn copies_of_the_files_are_readable_by_their_owner_only() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../linked; mkdir -m 755 .git/donegate");
    repo.at("../linked").pin().await;
    let modes = repo.sh("ls -ld .git/donegate .git/worktrees/linked/donegate | cut -c 1-10");
    assert_eq!(modes, "drwx------\ndrwx------");
}
