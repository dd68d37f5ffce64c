//! Windows gives the main thread 1 MiB of stack. The limits on nesting assume the 8 MiB of Linux and macOS.

const STACK_BYTES: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|environment| environment == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    }
}
