// `include_dir!` does not notice a file added to the folder by itself.
fn main() {
    println!("cargo:rerun-if-changed=stdlib");
}
