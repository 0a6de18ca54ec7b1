use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

fn main() -> io::Result<()> {
    // `include_dir!` cannot tell cargo that a folder gained or lost a file.
    for folder in [
        "states",
        "src/web/page",
        "src/machine",
        "src/driver/temporal",
    ] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // A checkpoint, or a history on Temporal, is good only for the rules that made it.
    let mut rules = DefaultHasher::new();
    hash(Path::new("src/machine"), &mut rules)?;
    hash(Path::new("src/driver/temporal"), &mut rules)?;
    println!("cargo::rustc-env=RUNNER_MACHINE={:016x}", rules.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| hasher.write(&bytes));
    }
    let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<PathBuf>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}
