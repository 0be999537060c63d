fn main() {
    // The suite is embedded, and Cargo would not otherwise notice a new scenario file.
    println!("cargo::rerun-if-changed=scenarios");
}
