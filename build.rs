fn main() {
    // `include_dir!` cannot tell cargo that a bundled workflow gained or lost a file.
    println!("cargo::rerun-if-changed=states");
}
