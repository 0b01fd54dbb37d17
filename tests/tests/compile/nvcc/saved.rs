//! The saved copy, and `LAUNCH_KERNELS`.

use std::fs;
use std::path::Path;

use crate::nvcc::project::{Project, fails, passes};

#[test]
fn copies_of_version_1_still_build() {
    let (project, tests) = (Project::new("version_1"), Path::new(env!("CARGO_MANIFEST_DIR")));
    for folder in ["saved-kernels", "kernels/saved"] {
        for file in fs::read_dir(tests.join(folder)).unwrap().map(Result::unwrap) {
            let path = format!("{folder}/{}", file.file_name().display());
            project.write(&path, &fs::read_to_string(file.path()).unwrap());
        }
    }
    let launch = |module| {
        let arguments = "args = (None, 0usize)";
        format!(
            "pub fn {module}(k: &{module}::Kernels) {{ _ = unsafe {{ launch!(k.scale, grid = 1, block = 512, {arguments}) }}; }}"
        )
    };
    let modules = include_str!("../../../kernels/saved/modules.rs");
    project.write("src/lib.rs", &format!("use launch_runtime::*;\n{modules}{}{}", launch("ptx"), launch("fatbin")));
    let printed = fails(project.cargo("check").env("LAUNCH_KERNELS", "check"), "due to 2 previous errors");
    assert!(printed.contains("allows 128 per block") && printed.contains("allows 256 per block"), "{printed}");
}

#[test]
fn a_copy_of_version_1_that_names_an_absent_file_still_builds() {
    let project = Project::new("version_1_absent");
    project.write("src/k.cu", "#include \"n.cuh\"\n").write("include/n.cuh", "#define THREADS 128\n");
    project.write("saved-kernels/k-5a4946d9e5248b53.saved", include_str!("../../../data/saved-1-absent.saved"));
    fails(&mut project.write_call(r#"#[nvcc(flags("-I", "include"))]"#, 129).cargo("check"), "allows 128 per block");
}

#[test]
fn a_copy_builds_with_no_toolkit_after_a_move_and_in_a_package() {
    let mut project = Project::new("moved");
    project.write("src/k.cu", "#include \"../../shared.cuh\"\n").write("../shared.cuh", "#define THREADS 128\n");
    let [copy] = &project.save().saved()[..] else { panic!("{:?}", project.saved()) };
    let text = project.read(copy);
    assert!(!text.contains(project.folder.to_str().unwrap()), "{text}");
    assert!(text.contains("\"src/k.cu\"") && text.contains("\"toolkit/targets/x86_64-linux/include/cuda_fp16.h\""));

    let old = std::mem::replace(&mut project.root, project.folder.join("moved"));
    fs::rename(old, &project.root).unwrap();
    passes(&mut project.cargo("package --allow-dirty"));
    passes(project.cargo("package --allow-dirty").env("LAUNCH_KERNELS", "check"));
    passes(project.cargo("doc").env("DOCS_RS", "1").env("XDG_CACHE_HOME", project.root.join("Cargo.toml")));
    passes(&mut project.with_nvcc("check"));
    assert_eq!(project.runs().len(), 1);
    project.write("../shared.cuh", "#define THREADS 256\n");
    fails(&mut project.cargo("check"), "`../shared.cuh` has changed");
    fs::remove_file(project.folder.join("shared.cuh")).unwrap();
    passes(&mut project.cargo("check"));
    fails(project.cargo("check").env("LAUNCH_KERNELS", "check"), "`../shared.cuh` is gone");
}

#[test]
fn line_endings_a_byte_order_mark_and_a_title_do_not_matter() {
    let project = Project::new("crlf");
    let copy = &project.save().saved()[0];
    project.write(copy, &format!("// A licence.\n\n{}\n\n", project.read(copy).replace('\n', " \n")));
    for path in [copy, "src/k.cu", "src/threads.cuh"] {
        project.write(path, &format!("\u{feff}{}\r\n", project.read(path).replace('\n', "\r\n")));
    }
    passes(project.cargo("check").env("LAUNCH_KERNELS", "check"));
}

#[test]
fn a_stale_copy_names_the_file_and_only_save_renews_it() {
    let project = Project::new("stale");
    fails(project.with_nvcc("check").env("LAUNCH_KERNELS", "check"), "the crate has no saved copy of this file");
    let copy = &project.save().saved()[0];
    let before = project.read(copy);
    passes(&mut project.cargo("check"));

    project.write("src/threads.cuh", "#define THREADS 256\n");
    let stale = "the saved copy is stale: `src/threads.cuh` has changed\n";
    fails(&mut project.cargo("check"), stale);
    passes(&mut project.with_nvcc("check"));
    fails(project.with_nvcc("check").env("LAUNCH_KERNELS", "check"), stale);
    assert_eq!(project.read(copy), before);

    passes(project.save().cargo("check").env("LAUNCH_KERNELS", "check"));
    assert_eq!((project.runs().len(), project.saved().len()), (2, 1));
    fs::remove_file(project.root.join("src/threads.cuh")).unwrap();
    fails(&mut project.cargo("check"), "`src/threads.cuh` is gone");
}

#[test]
fn each_set_of_options_has_its_own_copy() {
    let project = Project::new("options");
    project.write("src/threads.cuh", "");
    for threads in [64, 128] {
        project.write_call(&format!("#[nvcc(define(THREADS = {threads}, A))]"), threads).save();
    }
    project.write_call("#[nvcc(define(A))] #[nvcc(define(THREADS = 64))]", 128);
    fails(&mut project.cargo("check"), "allows 64 per block");
    project.write_call("#[nvcc(define(THREADS = 32, A))]", 32);
    fails(&mut project.cargo("check"), "has no saved copy of this file with these `#[nvcc]` options");
}

#[test]
fn a_damaged_or_newer_copy_is_never_used() {
    let project = Project::new("damaged");
    let copy = &project.save().saved()[0];
    let good = project.read(copy);
    let without_header = String::from_iter(good.split_inclusive('\n').filter(|line| !line.contains("threads.cuh")));
    for (text, cause) in [
        (&*good.replace("maxntid 128", "maxntid 256"), "edited, merged or cut off"),
        (&good[..good.len() / 2], "edited, merged or cut off"),
        (&without_header, "edited, merged or cut off"),
        ("", "lacks the line that gives its version"),
        (
            &good.replace("version 1", "version 2"),
            "it has version 2, and this release of launch-runtime reads version 1",
        ),
    ] {
        fails(&mut project.write(copy, text).cargo("check"), cause);
    }
    assert_eq!(project.save().read(copy), good);
}

#[test]
fn a_copy_that_would_depend_on_this_machine_is_not_saved() {
    let project = Project::new("absolute");
    fails(
        project.write_call("#[nvcc(flags(\"-G\"))]", 1).with_nvcc("check").env("LAUNCH_KERNELS", "save"),
        "`-G` writes",
    );
    project.write_call("", 1).write("../far.cuh", "#define THREADS 128\n");
    project.write("src/k.cu", &format!("#include \"{}/far.cuh\"\n", project.folder.display()));
    passes(&mut project.with_nvcc("check"));
    fails(project.with_nvcc("check").env("LAUNCH_KERNELS", "save"), "other machines could not check it against");
    assert!(project.saved().is_empty());
}

#[test]
fn flags_from_the_environment_are_not_saved_into_a_copy() {
    let project = Project::new("environment");
    let save = |variable, flags| {
        let mut cargo = project.with_nvcc("check");
        cargo.env("LAUNCH_KERNELS", "save").env(variable, flags);
        cargo
    };
    fails(&mut save("NVCC_APPEND_FLAGS", "-G"), "`NVCC_APPEND_FLAGS` has `-G`");
    fails(&mut save("NVCC_PREPEND_FLAGS", "-ccbin g++ -DN=1"), "`NVCC_PREPEND_FLAGS` has `-DN=1`");
    assert!(project.saved().is_empty());
    passes(&mut save("NVCC_PREPEND_FLAGS", " -ccbin=/usr/bin/g++ --threads 2 -allow-unsupported-compiler"));
}

#[test]
fn a_copy_names_the_files_that_nvcc_does_not_list() {
    let project = Project::new("unlisted");
    let source = "#include \"threads.cuh\"\n#if __has_include(\"local.cuh\") || __has_include (<flag.h>)\n\
                  # include \"unused.cuh\"\n#endif\n";
    project.write("src/k.cu", source).write("b/flag.h", "").write("src/unused.cuh", "");
    project.write("src/threads.cuh", "#pragma GCC system_header\n#include <inner.h>\n#define THREADS 128\n");
    project.write("a/inner.h", "#include \"deep.h\"\n").write("a/deep.h", "#include \"inner.h\"\n");
    let text = project.read(&project.write_call(r#"#[nvcc(flags("-I/nowhere,a", "-Ib"))]"#, 1).save().saved()[0]);
    let paths = |kind| Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix(kind)?.rsplit(' ').next()));
    assert_eq!(paths("source "), ["src/k.cu", "src/threads.cuh", "a/deep.h", "a/inner.h", "b/flag.h"]);
    assert_eq!(paths("absent "), ["a/flag.h", "a/local.cuh", "b/local.cuh", "src/local.cuh"]);
    passes(&mut project.cargo("check"));
    fails(&mut project.write("a/deep.h", "int x;").cargo("check"), "`a/deep.h` has changed");
}

#[test]
fn save_and_check_leave_a_dependency_alone_until_it_is_asked_for() {
    let project = Project::new("dependency");
    project.write("Cargo.toml", &(project.read("Cargo.toml") + "members = [\"user\"]\n"));
    project.write(
        "user/Cargo.toml",
        "[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\napp.path = \"..\"\n",
    );
    project.write("user/src/lib.rs", "");
    passes(project.with_nvcc("check -p user").env("LAUNCH_KERNELS", "check"));
    fails(project.with_nvcc("check -p app").env("LAUNCH_KERNELS", "check"), "no saved copy");
    passes(project.with_nvcc("check -p user").env("LAUNCH_KERNELS", "save"));
    assert!(project.saved().is_empty());
    passes(project.with_nvcc("check -p app").env("LAUNCH_KERNELS", "save"));
    assert_eq!(project.saved().len(), 1);
}
