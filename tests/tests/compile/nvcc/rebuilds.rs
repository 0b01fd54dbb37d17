//! What makes nvcc run again, and what does not.

use crate::nvcc::project::{Project, fails, passes};

#[test]
fn a_change_to_the_source_a_header_or_the_attribute_rebuilds() {
    let project = Project::new("changes");
    passes(&mut project.with_nvcc("check"));
    project.write("src/threads.cuh", "#define THREADS 64\n");
    fails(&mut project.with_nvcc("check"), "allows 64 per block");
    project.write("src/k.cu", "#include \"../other headers/more.cuh\"\n");
    project.write("other headers/more.cuh", "#define THREADS 256\n");
    passes(&mut project.with_nvcc("check"));
    project.write("other headers/more.cuh", "#define THREADS 32\n");
    fails(&mut project.with_nvcc("check"), "allows 32 per block");
    project.write_call(r#"#[nvcc(flags("-O3", "-Xptxas", "-c"))]"#, 32);
    passes(&mut project.with_nvcc("check"));
    passes(project.with_nvcc("check").env("NVCC_APPEND_FLAGS", "-w"));
    let runs = project.runs();
    assert!(runs.len() == 6 && runs[4].contains(" -O3 -Xptxas -c "), "{runs:#?}");
}

#[test]
fn a_new_header_that_shadows_another_is_compiled() {
    let (project, flags) = (Project::new("shadowed"), r#"#[nvcc(flags("-I", "include"))]"#);
    project.write("src/k.cu", "#include \"n.cuh\"\n").write("include/n.cuh", "#define THREADS 128\n");
    project.write_call(flags, 128).save();
    project.write("src/n.cuh", "#define THREADS 64\n").write_call(flags, 127);
    fails(&mut project.cargo("check"), "stale: `src/n.cuh` is new");
    fails(&mut project.with_nvcc("check"), "allows 64 per block");
}

#[test]
fn another_search_path_in_the_environment_rebuilds() {
    let project = Project::new("cpath");
    project.write("src/k.cu", "#include \"n.cuh\"\n");
    project.write("a/n.cuh", "#define THREADS 128\n").write("b/n.cuh", "#define THREADS 64\n");
    passes(project.with_nvcc("check").env("CPATH", "a"));
    fails(project.with_nvcc("check").env("CPATH", "b"), "allows 64 per block");
}

#[test]
fn nothing_else_runs_nvcc_again() {
    let project = Project::new("unchanged");
    passes(&mut project.with_nvcc("check --all-targets"));
    assert!(!passes(&mut project.with_nvcc("check --all-targets")).contains("Checking"));
    passes(&mut project.with_nvcc("build --release"));
    passes(&mut project.with_nvcc("doc"));
    project.write_call("#[strict]", 64).write("src/threads.cuh", "#define THREADS 128\n");
    passes(&mut project.with_nvcc("check"));
    passes(project.with_nvcc("check").env("CARGO_TARGET_DIR", project.folder.join("editor")));
    assert_eq!(project.runs().len(), 1);
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 3, "only Cargo.lock is new in the crate");
}

#[test]
fn builds_at_once_share_one_run_and_one_saved_copy() {
    let project = Project::new("concurrent");
    project.write("../toolkit/bin/meanwhile", "sleep 0.5");
    std::thread::scope(|scope| {
        for target in ["a", "b", "c"] {
            let mut cargo = project.with_nvcc("check");
            cargo.env("CARGO_TARGET_DIR", project.folder.join(target)).env("LAUNCH_KERNELS", "save");
            scope.spawn(move || passes(&mut cargo));
        }
    });
    assert_eq!((project.runs().len(), project.saved().len()), (1, 1));
    passes(&mut project.cargo("check"));
}

#[test]
fn a_header_that_is_saved_while_nvcc_runs_is_compiled_again() {
    let project = Project::new("raced");
    project.write("../toolkit/bin/meanwhile", "sleep 0.1; echo '#define THREADS 64' >src/threads.cuh; rm \"$0\"");
    fails(&mut project.with_nvcc("check"), "allows 64 per block");
}

#[test]
fn a_cache_that_is_damaged_or_cannot_be_made_only_costs_a_run() {
    let project = Project::new("no_cache");
    passes(&mut project.with_nvcc("check"));
    for file in std::fs::read_dir(project.folder.join("cache/launch-runtime/kernels")).unwrap() {
        std::fs::write(file.unwrap().path(), "launch-runtime kernels, version 1\nptx 0\n").unwrap();
    }
    passes(&mut project.write_call("", 64).with_nvcc("check"));
    passes(project.write_call("", 32).with_nvcc("check").env("XDG_CACHE_HOME", project.root.join("Cargo.toml")));
    assert_eq!(project.runs().len(), 3);
}
