use donegate_checks::{Survey, detect};
use donegate_domain::policy::Check;
use donegate_ports::{Candidate, CandidateKind, Detected};

use crate::Project;

type Files<'a> = &'a [(&'a str, &'a str)];

fn detected_beside(files: Files<'_>, existing: &[Check]) -> Detected {
    let paths: Vec<String> = files.iter().map(|(path, _)| (*path).into()).collect();
    detect(Project::with(files).root(), &Survey { files: &paths, existing, ..Survey::default() })
}

fn detected(files: Files<'_>) -> Detected {
    detected_beside(files, &[])
}

fn named<'a>(found: &'a Detected, name: &str) -> &'a Candidate {
    let candidate = found.candidates.iter().find(|one| one.name == name);
    candidate.unwrap_or_else(|| panic!("no {name} in {found:#?}"))
}

/// The candidates that run when this file changes.
fn run_for<'a>(found: &'a Detected, path: &str) -> Vec<&'a str> {
    let runs = |one: &&Candidate| one.check(&one.ways[0]).paths.includes(path);
    found.candidates.iter().filter(runs).map(|one| &*one.name).collect()
}

fn script(test: &str) -> String {
    format!("\u{FEFF}{{\"scripts\": {{\"test\": \"{test}\"}}}}")
}

fn workflow(steps: &str) -> String {
    format!("on: [pull_request]\r\njobs:\n  all:\n    steps:\n{steps}")
}

#[test]
fn each_kind_of_project_gets_its_test_command() {
    let jest = script("jest");
    let vitest = script("vitest");
    let node = script("node --test && tsc");
    let chained = script("jest && tsc");
    let linted = script("eslint --fix . && TZ=UTC mocha -R dot test");
    let cmake = "project(a C)\noption(A_BUILD_TESTS \"\" OFF)\nenable_testing()";
    let marked = workflow("      - run: python -m pytest -m 'not slow' --cov src -x tests\n");
    let mix = workflow("      - run: mix test\n");
    let projects: &[(Files<'_>, &str)] = &[
        (&[("Cargo.toml", "[workspace]"), ("Makefile", "test:")], "cargo test --workspace --no-"),
        (&[("go.mod", "")], "go test -v ./..."),
        (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B"),
        (&[("build.gradle.kts", "")], "gradle --no-daemon"),
        (&[("Makefile", "test := 1\r\nall check: build\r\n")], "make check"),
        (&[("package.json", &jest)], "npm test -- --ci --verbose"),
        (&[("package.json", &jest), ("yarn.lock", "")], "yarn test --ci"),
        (&[("package.json", &vitest), ("pnpm-lock.yaml", "")], "CI=true pnpm test --reporter"),
        (&[("package.json", &node)], "NODE_OPTIONS="),
        (&[("package.json", &chained)], "npm test"),
        (&[("package.json", &linted)], "TZ=UTC node_modules/.bin/mocha -R dot test"),
        (&[("tests/test_a.py", "")], "python3 -m pytest -q --junitxml=$DONEGATE_REPORT"),
        (&[("pytest.ini", ""), ("src/a/b.py", "")], "PYTHONPATH=\"$PWD/src\" python3"),
        (&[("pytest.ini", ""), (".venv/Scripts/python.exe", "")], "PATH=\"$PWD/.venv/bin:$PATH\" "),
        (&[("pytest.ini", ""), ("uv.lock", "")], "uv run --frozen pytest"),
        (
            &[("tests/test_a.py", ""), (".github/workflows/ci.yml", &marked)],
            "python3 -m pytest -q --junitxml=$DONEGATE_REPORT -m 'not slow' tests",
        ),
        (&[("manage.py", "import django")], "python3 manage.py test"),
        (&[("api/go.mod", ""), ("a;b/go.mod", ""), ("examples/go.mod", "")], "cd api && go test"),
        (
            &[("CMakeLists.txt", cmake), ("Makefile", "test:\n\t./demo")],
            "cmake -S . -B build/donegate -DA_BUILD_TESTS=ON && ",
        ),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], "bundle exec rspec"),
        (&[("Rakefile", "Rake::TestTask.new"), ("test/a_test.rb", "")], "rake test"),
        (&[("phpunit.xml.dist", "")], "vendor/bin/phpunit"),
        (
            &[("A.sln", ""), ("t/A.Tests.csproj", "")],
            "export DOTNET_CLI_UI_LANGUAGE=en; dotnet test A.sln",
        ),
        (&[(".github/workflows/ci.yml", &mix)], "mix test"),
    ];
    for (files, start) in projects {
        let found = detected(files);
        let run = &named(&found, "tests").ways[0].run;
        assert!(run.starts_with(start), "{start}: {run}");
    }
}

#[test]
fn a_project_may_have_several_checks_or_none() {
    let both = detected(&[("go.mod", ""), ("Cargo.toml", "")]);
    assert_eq!(run_for(&both, "a.txt"), ["tests-rust", "tests-go"]);
    let unset = script("echo Error: no test specified && exit 1");
    assert!(detected(&[("package.json", &unset), ("Makefile", "all:")]).candidates.is_empty());
    let broken =
        [("package.json", "{"), ("pyproject.toml", "["), (".github/workflows/a.yml", "\t[")];
    assert!(detected(&broken).candidates.is_empty());
}

#[test]
fn a_tool_is_found_wherever_it_is_declared_and_put_in_check_mode() {
    let ruff = "ruff check --no-fix --no-fix-only --force-exclude \"$@\"";
    let in_ci = workflow("      - run: uv run --group lint ruff check --output-format=github .\n");
    let action = workflow("      - uses: astral-sh/ruff-action@v3\n");
    let cargo = workflow(
        "      - run: cargo fmt --all -- --check\n      - run: cargo clippy --fix -- -D warnings\n",
    );
    let declarations: &[(&str, &str, &str, &str)] = &[
        (".github/workflows/ci.yml", &in_ci, "ruff", ruff),
        (".github/workflows/ci.yml", &action, "ruff", ruff),
        (".github/workflows/ci.yml", &cargo, "rustfmt", "cargo fmt --check --all"),
        (".github/workflows/ci.yml", &cargo, "clippy", "cargo clippy -- -D warnings"),
        (".gitlab-ci.yml", "lint:\n  script:\n    - ruff check\n", "ruff", ruff),
        ("pyproject.toml", "[tool.ruff]\nfix = true", "ruff", ruff),
        ("pyproject.toml", "[dependency-groups]\ndev = ['mypy>=1']", "mypy", "mypy ."),
        ("pyproject.toml", "[tool.tox.env.t]\ncommands = [['mypy', 'src']]", "mypy", "mypy src"),
        ("tox.ini", "[testenv]\ncommands =\n  a: ruff check --fix {posargs:.}\n", "ruff", ruff),
        ("noxfile.py", "session.run('black', 'src')", "black", "black --check \"$@\""),
        (
            ".pre-commit-config.yaml",
            "repos:\n- hooks:\n  - {id: ruff, args: [--fix]}",
            "ruff",
            ruff,
        ),
        ("Makefile", "T = src\nlint:\n\t@$(BIN)/mypy --strict $(T)", "mypy", "mypy --strict src"),
        (
            "package.json",
            r#"{"scripts": {"format": "prettier -w --config .rc ."}}"#,
            "prettier",
            "node_modules/.bin/prettier --check --ignore-unknown --config .rc \"$@\"",
        ),
        (
            "package.json",
            r#"{"scripts": {"types": "tsc"}}"#,
            "tsc",
            "node_modules/.bin/tsc --noEmit",
        ),
        ("package.json", r#"{"scripts": {"lint": "node lint.js"}}"#, "lint", "npm run lint"),
        (
            "composer.json",
            r#"{"scripts": {"cs": ["@php vendor/bin/phpcs"]}}"#,
            "phpcs",
            "vendor/bin/phpcs \"$@\"",
        ),
        ("Makefile", "lint:\n\trubocop -aD", "rubocop", "rubocop --force-exclusion \"$@\""),
    ];
    for (file, text, name, line) in declarations {
        let found = detected(&[(file, text), ("src/a.py", "")]);
        assert_eq!(named(&found, name).ways[0].run, *line, "{text}");
    }
}

#[test]
fn a_linter_gets_only_the_files_that_the_project_gives_it() {
    let hooks = "exclude: ^old/\nrepos:\n- hooks:\n  - id: black\n  - id: end-of-file-fixer";
    let found = detected(&[
        ("Makefile", "lint:\n\tflake8 --exclude old src"),
        (".pre-commit-config.yaml", hooks),
        ("src/a.py", ""),
        ("old/b.py", ""),
    ]);
    assert_eq!(run_for(&found, "src/new/c.py"), ["flake8", "black"]);
    assert_eq!(run_for(&found, "d.py"), ["black"]);
    assert!(run_for(&found, "old/new.py").is_empty() && run_for(&found, "src/a.txt").is_empty());
    assert_eq!(found.left_out[0].what, "end-of-file-fixer");
}

#[test]
fn nothing_that_publishes_writes_or_needs_secrets_is_a_candidate() {
    let steps = workflow(
        "      - run: npm publish\n      - run: mypy .\n        env: {KEY: '${{ secrets.KEY }}'}\n",
    );
    let scripts =
        r#"{"scripts": {"lint": "node lint.js --fix", "test": "./t.sh && npm run deploy"}}"#;
    let found = detected(&[
        (".github/workflows/ci.yml", &steps),
        (
            ".github/workflows/release.yml",
            "on: {push: {tags: [v*]}}\njobs: {a: {steps: [run: pylint .]}}",
        ),
        ("package.json", scripts),
        ("Makefile", "test:\n\tgofmt -w .\n\t./run"),
    ]);
    assert_eq!(found.candidates.iter().map(|one| &*one.name).collect::<Vec<_>>(), ["gofmt"]);
    assert!(found.candidates[0].ways.iter().all(|way| !way.run.contains("-w")));
    let left_out: Vec<&str> = found.left_out.iter().map(|one| &*one.what).collect();
    for what in ["npm publish", "mypy .", "npm run lint", "npm test", "make test"] {
        assert!(left_out.contains(&what), "{what}: {left_out:?}");
    }
}

#[test]
fn prose_is_left_out_unless_a_test_may_read_it() {
    let prose = ["README.md", "NEWS.md", "docs/a/b.rst", "tests/page.md"];
    let read_with = |file: &str, text: &str| -> Vec<&str> {
        let mut files = vec![("pytest.ini", ""), ("setup.py", "open('NEWS.md')"), (file, text)];
        files.extend(prose.map(|path| (path, "")));
        let found = detected(&files);
        assert_eq!(run_for(&found, "docs/conf.py"), ["tests"]);
        prose.into_iter().filter(|path| !run_for(&found, path).is_empty()).collect()
    };
    assert_eq!(read_with("tests/test_a.py", "# See 'README.md'"), ["tests/page.md"]);
    assert_eq!(
        read_with("src/a.rs", "#![doc = include_str!(\"../README.md\")]"),
        ["README.md", "tests/page.md"]
    );
    assert_eq!(read_with("tests/test_a.py", "glob('*.rst')"), ["docs/a/b.rst", "tests/page.md"]);
    assert_eq!(read_with("tox.ini", "addopts = --doctest-glob=*"), prose);
}

#[test]
fn a_package_is_tested_when_it_or_what_it_needs_changes() {
    let node = |name: &str, more: &str| {
        format!(r#"{{"name": "{name}", "scripts": {{"test": "vitest run"}} {more}}}"#)
    };
    let packages =
        [node("core", ""), node("app", r#", "dependencies": {"core": "*"}"#), node("other", "")];
    let npm: Files<'_> = &[
        ("p/core/package.json", &packages[0]),
        ("p/app/package.json", &packages[1]),
        ("p/other/package.json", &packages[2]),
    ];
    let workspaces: &[Files<'_>] = &[
        &[npm, &[("pnpm-workspace.yaml", "packages: ['p/*']")]].concat(),
        &[npm, &[("package.json", r#"{"workspaces": ["p/*"]}"#)]].concat(),
        &[npm, &[("package.json", r#"{"workspaces": {"packages": ["p/**"]}}"#), ("yarn.lock", "")]]
            .concat(),
        &[
            ("Cargo.toml", "[workspace]\nmembers = ['p/*']\ndependencies.c.package = 'core'"),
            ("p/core/Cargo.toml", "package.name = 'core'"),
            ("p/app/Cargo.toml", "package.name = 'app'\ndev-dependencies.c.workspace = true"),
            ("p/other/Cargo.toml", "package.name = 'other'"),
        ],
        &[
            ("pyproject.toml", "tool.uv.workspace.members = ['p/*']"),
            ("p/core/pyproject.toml", "project.name = 'shop-core'"),
            ("p/app/pyproject.toml", "[project]\nname = 'app'\ndependencies = ['Shop_Core>=1']"),
            ("p/other/pyproject.toml", "project.name = 'other'"),
            ("p/core/test_a.py", ""),
            ("p/app/test_a.py", ""),
            ("p/other/test_a.py", ""),
        ],
        &[
            ("go.work", "go 1.22\n\nuse (\n\t./p/core\n\t./p/app\n)\nuse ./p/other\n"),
            ("p/core/go.mod", "module a.b/core"),
            ("p/app/go.mod", "module a.b/app"),
            ("p/app/main.go", "import \"a.b/core/tax\""),
            ("p/other/go.mod", "module a.b/other"),
        ],
    ];
    for files in workspaces {
        let found = detected(files);
        assert_eq!(run_for(&found, "p/core/a"), ["tests-app", "tests-core"], "{files:?}");
        assert_eq!(run_for(&found, "p/app/a"), ["tests-app"]);
        assert_eq!(run_for(&found, "p/new/a"), ["tests"]);
        assert_eq!(run_for(&found, "any.lock"), ["tests"]);
        assert!(run_for(&found, "p/core/README.md").is_empty());
    }
}

#[test]
fn a_package_that_is_imported_built_is_built_first() {
    let core = r#"{"name": "core", "main": "dist/a.js", "scripts": {"build": "unbuild"}}"#;
    let app = r#"{"name": "app", "dependencies": {"core": "*"}, "scripts": {"test": "jest"}}"#;
    let root = r#"{"workspaces": ["core", "app"]}"#;
    let found =
        detected(&[("package.json", root), ("core/package.json", core), ("app/package.json", app)]);
    assert_eq!(named(&found, "build").kind, CandidateKind::Build);
    assert_eq!(named(&found, "tests-app").needs, ["build"]);
    assert_eq!(run_for(&found, "core/a.ts"), ["build", "tests-app", "tests"]);
}

#[test]
fn what_a_policy_already_runs_is_known_under_any_name() {
    let check =
        |name: &str, run: &str| Check { name: name.into(), run: run.into(), ..Check::default() };
    let files = [("pyproject.toml", "[tool.pytest]\n[tool.ruff]\n[tool.mypy]")];
    let found =
        detected_beside(&files, &[check("unit", "pytest -x"), check("style", "uvx ruff check .")]);
    let holders: Vec<_> = found.candidates.iter().map(|one| one.held_by.as_deref()).collect();
    assert_eq!(holders, [Some("unit"), Some("style"), None]);
}

#[test]
fn setup_installs_what_the_user_has_installed() {
    let cases: [(&[&str], Option<&str>); 6] = [
        (&["Cargo.toml", "package.json", "package-lock.json"], None),
        (&["uv.lock", ".venv/pyvenv.cfg"], None),
        (&[".venv/pyvenv.cfg"], Some("ln -s \"$DONEGATE_MAIN_WORKTREE/.venv\" .venv")),
        (
            &[
                "package.json",
                "pnpm-lock.yaml",
                "node_modules/a",
                "ui/package.json",
                "ui/node_modules/a",
            ],
            Some("pnpm install --frozen-lockfile"),
        ),
        (&["package.json", "node_modules/a"], Some("npm install --no-package-lock")),
        (
            &[".gitmodules", "web/package.json", "web/package-lock.json", "web/node_modules/a"],
            Some("git submodule update --init --recursive && (cd web && npm ci)"),
        ),
    ];
    for (paths, setup) in cases {
        let files = Vec::from_iter(paths.iter().map(|path| (*path, "")));
        assert_eq!(detected(&files).setup.as_deref(), setup, "{paths:?}");
    }
}
