// `include_dir!` does not notice a file added to a folder by itself.
fn main() {
    println!("cargo:rerun-if-changed=stdlib");
    println!("cargo:rerun-if-changed=tasks");
}
