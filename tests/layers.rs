//! The source has the layers that `docs/architecture.md` states.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// The modules in the table of layers, from the top.
fn layers() -> Vec<&'static str> {
    let page = include_str!("../docs/architecture.md");
    let table = page.split("## Layers").nth(1).unwrap().split("\n## ").next().unwrap();
    table.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect()
}

/// Each file of the library, with its top module and its text.
fn files() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let describe = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        (name.split(['/', '.']).next().unwrap().to_owned(), name, fs::read_to_string(path).unwrap())
    };
    paths.map(describe).filter(|(module, ..)| !["lib", "main", "allocator"].contains(&&**module)).collect()
}

#[test]
fn each_module_uses_only_those_above_it() {
    let layers = layers();
    let rank = |module: &str| layers.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("{module}?"));
    for (module, name, text) in files() {
        for path in text.split("crate::").skip(1) {
            let used = match path.strip_prefix('{') {
                Some(list) => list.split('}').next().unwrap(),
                None => path.split(|c: char| !c.is_alphanumeric()).next().unwrap(),
            };
            for used in used.split(", ") {
                assert!(rank(used) <= rank(&module), "{name} uses {used}");
            }
        }
    }
}

#[test]
fn libraries_and_files_stay_in_their_layers() {
    for (module, name, text) in files() {
        let code = if name.contains("tests") { "" } else { text.split("#[cfg(test)]\nmod tests {").next().unwrap() };
        assert!(module == "cli" || !code.contains("clap::"), "{name} uses clap");
        let unix = ["std::os::", "rustix", "signal_hook::consts", "target_os", "\"/dev/", "\"/proc/", ".so."];
        assert!(module == "os" || !unix.iter().any(|word| code.contains(word)), "{name} uses Unix");
        let code = code.replace("crate::os::prefer_huge_pages", "");
        let has_io = ["crate::io", "std::fs", "std::io", "crate::os"].iter().any(|path| code.contains(path));
        assert!(!(has_io && ["pad", "source", "decide", "transform"].contains(&&*module)), "{name} does I/O");
    }
}
