use super::*;

#[test]
fn masks_each_kind_of_secret() {
    let secrets = Secrets::new(["configured-value\n".to_owned()]);
    let body = "Zm9v1".repeat(12);
    let cases = [
        ("key=configured-value;".to_owned(), "key=[masked];"),
        (format!("-sk-{}.", "a1".repeat(16)), "-[masked]."),
        (format!("\"x\\nghp_{}\"", "A".repeat(36)), "\"x\\n[masked]\""),
        (format!("id AKIA{}", "Q7".repeat(8)), "id [masked]"),
        (format!("-----BEGIN PRIVATE KEY-----\n{body}"), "-----BEGIN PRIVATE KEY-----\n[masked]"),
        (format!("sk-{}", ["abcd1234"; 3].join("-")), "[masked]"),
        (format!("\\sk-{} rk_live_{0}", "a1".repeat(16)), "\\[masked] [masked]"),
        ("postgres://app:p@ss:é@db/x".to_owned(), "postgres://app:[masked]@db/x"),
        (
            "https://hooks.slack.com/services/T0/B0/xyz ok".to_owned(),
            "https://hooks.slack.com/services/[masked] ok",
        ),
        (
            format!(
                "+-----BEGIN RSA PRIVATE KEY-----\n+{body}\n+QUI=\n+-----END RSA PRIVATE KEY-----"
            ),
            "+-----BEGIN RSA PRIVATE KEY-----\n+[masked]\n+[masked]\n+-----END RSA PRIVATE KEY-----",
        ),
    ];
    for (mut text, expected) in cases {
        secrets.hide([&mut text]);
        assert_eq!(text, expected);
    }
}

#[test]
fn a_key_is_found_after_a_megabyte_of_openings() {
    let head = "-----BEGIN ".repeat(100_000) + "PRIVATE KEY-----\n";
    let masked = Secrets::default().mask(&format!("{head}{}", "Zm9v".repeat(3_000)));
    assert!(masked == head + MASK);
}

#[test]
fn leaves_code_alone() {
    let secrets = Secrets::new(["short".to_owned()]);
    for text in [
        "a short task-list-item-with-a-long-name npm_config_registry_address_for_tests",
        "http://localhost:8080/a@b postgres://app:${PASSWORD}@db",
        "if '-----BEGIN PRIVATE KEY-----' in text: verifyCertificateChainStrictly(name='x')",
        "# -----BEGIN PRIVATE KEY-----\nos.system('rm -rf /')\n# -----END PRIVATE KEY-----",
    ] {
        assert_eq!(secrets.mask(text), text);
    }
}

fn from_file(path: &str, text: &str) -> Secrets {
    Secrets::default().with_files([(path, text)])
}

#[test]
fn values_are_found_in_each_format() {
    let files = [
        (".env", "\u{feff}export DB_PASSWORD='%' # ours\r\n"),
        (".env", "# OLD=%\n"),
        (".env", "ANYTHING=% # note\n"),
        (".env", "DATABASE_URL=postgres://app:%@db/shop\n"),
        (".env", "HOOK=https://example.com/in?token=%&x=1\n"),
        (".env", "CERT=\"first\n%\nlast\"\n"),
        (".npmrc", "//registry.example.com/:_authToken=%\n"),
        (".netrc", "machine example.com login me password %\n"),
        (".pgpass", "db:5432:shop:app:%\n"),
        (".git-credentials", "https://me:%@example.com\n"),
        (".pypirc", "[pypi]\npassword = %\n"),
        ("secrets.yml", "db:\n  - pass: \"%\"\n"),
        ("credentials.json", "{\"a\":{\"b\":[\"%\"]},\"c\":1}"),
        ("config/master.key", "%"),
    ];
    let value = "hunter2-Zq81xLp0";
    for (path, text) in files {
        let text = text.replace('%', value);
        assert_eq!(from_file(path, &text).mask(&format!("a {value}.")), "a [masked].", "{text}");
        assert!(!changed_keys(path, "", &text).contains("Zq81"), "{text}");
    }
}

#[test]
fn harmless_values_are_left_alone() {
    let file = "DEBUG=true\nHOST=localhost\nNODE_ENV=development\nPORT=5432\nLOGS=/var/log/shop\n\
        KEY_FILE=./certs/dev.pem\nAPI=https://api.example.com/v1\nPOSTGRES_PASSWORD=postgres\n\
        AUTH_METHOD=password\nREGION=eu-west-1\nSECRET=${OTHER_SECRET}\nPRIMARY_KEY=created_at\n\
        TOKEN_TTL=86400000\nSETTINGS=shop.settings.DevConfig\nDB=postgres://shop:password@db/shop\n";
    let secrets = from_file(".env", file);
    for (_, value) in file.lines().filter_map(|line| line.split_once('=')) {
        let value = value.replace("postgres://shop:", "");
        assert_eq!(secrets.mask(&value), value);
    }
    assert_eq!(secrets.mask("POSTGRES_PASSWORD=postgres"), "POSTGRES_PASSWORD=[masked]");
}

#[test]
fn a_weak_password_is_masked_as_a_whole_word() {
    let secrets = from_file(
        ".env",
        "DB_PASS=hunter2\nSMTP_PASSWORD_PROD=swordfish\nPIN_SECRET='a \"b\" c d e'",
    );
    assert_eq!(secrets.mask("hunter2 swordfish swordfishes"), "[masked] [masked] swordfishes");
    assert_eq!(secrets.mask(r#"{"x": "a \"b\" c d e"}"#), r#"{"x": "[masked]"}"#);
}

#[test]
fn only_variables_named_like_secrets_count() {
    let variables = [
        ("DEPLOY_TOKEN", "swordfish"),
        ("GITHUB_SHA", "0f3a9c1e77b24d6f"),
        ("PWD", "/tmp/.tmpZq81xL"),
    ];
    let secrets = Secrets::default()
        .with_variables(variables.map(|(name, value)| (name.into(), value.into())));
    assert_eq!(
        secrets.mask("swordfish 0f3a9c1e77b24d6f /tmp/.tmpZq81xL"),
        "[masked] 0f3a9c1e77b24d6f /tmp/.tmpZq81xL"
    );
}

#[test]
fn what_a_cut_leaves_of_a_secret_is_masked() {
    let secrets = Secrets::new(["0f3a9c1e77b24d6f8a5b".to_owned()]);
    let key_line = "Zm9v1".repeat(12);
    for (text, expected) in [
        ("x0f3a9c1e7…", "x[masked]…"),
        ("'0f3a9c1...4d6f8a5b'", "'[masked]...[masked]'"),
        ("ghp_a1B2a1B2…", "[masked]…"),
        ("redis://app:hunte…", "redis://app:[masked]…"),
        (&format!("{key_line}\n-----END PRIVATE KEY-----"), "[masked]\n-----END PRIVATE KEY-----"),
    ] {
        assert_eq!(secrets.mask(text), expected);
    }
}

#[test]
fn a_value_that_is_gone_is_known_by_its_fingerprint() {
    let earlier = from_file(".env", "TOKEN=hunter2-Zq81xLp0").fingerprints();
    assert!(!serde_json::to_string(&earlier).unwrap().contains("Zq81"));
    let secrets = Secrets::default().with_fingerprints(earlier);
    assert_eq!(
        secrets.mask("é'hunter2-Zq81xLp0' hunter2-Zq81xLp1"),
        "é'[masked]' hunter2-Zq81xLp1"
    );
}

#[test]
fn a_key_is_masked_line_by_line() {
    let mut stream = LineMasker::new(Secrets::default());
    let line = "Zm9v1".repeat(12);
    let lines = ["-----BEGIN PRIVATE KEY-----", &line, "QUI=", "-----END PRIVATE KEY-----", &line];
    assert_eq!(lines.map(|line| stream.mask(line)), [lines[0], MASK, MASK, lines[3], &line]);
}

#[test]
fn a_change_names_keys_only() {
    assert_eq!(
        changed_keys(".env", "A=1\nB=2\nC=3\n", "A=1\nB=4\nD=5\n"),
        " Keys added: D. Keys changed: B. Keys removed: C."
    );
    assert_eq!(changed_keys(".env", "", "K=\"\nabcd==\n\"\n"), " Keys added: K.");
}

#[test]
fn a_value_is_masked_wherever_it_lies_in_base64() {
    for value in ["q8Zr2LmX", "q8Zr>>>???LmX9vTt4KpW"] {
        let secrets = Secrets::new([value.to_owned()]);
        for user in ["", "a:", "me:", "app:"] {
            for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
                let masked = secrets.mask(&engine.encode(format!("{user}{value}\n")));
                let (before, after) = masked.split_once(MASK).expect(&masked);
                assert!(before.len() <= user.len() + 2 && after.len() <= 3, "{masked}");
            }
        }
    }
}
