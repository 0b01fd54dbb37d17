//! The facts of each cubin that the nvcc on `PATH` can build, against what its ptxas prints.

use std::collections::BTreeMap;
use std::process::Command;

use launch_image::Image;

/// Registers and static shared memory, by target and kernel.
type Resources = BTreeMap<[String; 2], [u32; 2]>;

/// What it prints to both streams, if it succeeds.
fn nvcc(flags: &[String]) -> Option<String> {
    let output = Command::new("nvcc").args(flags).output().expect("this test needs nvcc");
    output.status.success().then(|| String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn printed(log: &str) -> Resources {
    let each = |part: &str| {
        let quoted: Vec<_> = part.split('\'').collect();
        let usage = part.split_once("Used ").unwrap().1.lines().next().unwrap();
        let number = |unit| {
            usage.split(", ").find_map(|item| item.strip_suffix(unit)).map_or(0, |number| number.parse().unwrap())
        };
        ([quoted[3], quoted[1]].map(String::from), [number(" registers"), number(" bytes smem")])
    };
    log.split("Compiling entry function").skip(1).map(each).collect()
}

fn read(bytes: &[u8]) -> Resources {
    let image = Image::read(bytes).unwrap();
    let entries = image.members.iter().flat_map(|member| &member.entries).filter(|entry| entry.facts.is_cubin);
    let each = |entry: &launch_ptx::Entry| {
        let facts = entry.facts;
        ([facts.built_for.unwrap().to_string(), entry.name.clone()], [facts.registers, facts.static_shared])
    };
    entries.map(each).collect()
}

#[test]
#[ignore = "needs nvcc"]
fn registers_and_shared_memory_equal_those_of_ptxas() {
    let known = nvcc(&["--list-gpu-code".into()]).unwrap();
    let numbers =
        known.lines().filter_map(|name| name.strip_prefix("sm_")?.parse::<u32>().ok()).filter(|&number| number >= 75);
    let mut targets: Vec<_> = numbers.map(|number| number.to_string()).chain(["90a".into()]).collect();
    targets.extend(known.contains("sm_120").then_some("120a".into()));

    let output = concat!(env!("CARGO_TARGET_TMPDIR"), "/toolkit.image");
    let mut compared = 0;
    let mut compare = |flags: &[String]| {
        let fixed =
            [concat!(env!("FIXTURES"), "/images/resources.cu"), "-Xptxas=-v", "-maxrregcount=168", "-o", output];
        let log = nvcc(&[flags, &fixed.map(String::from)].concat())?;
        assert_eq!(read(&std::fs::read(output).unwrap()), printed(&log), "{flags:?}");
        compared += printed(&log).len();
        Some(())
    };
    targets.iter().for_each(|target| compare(&["-cubin".into(), format!("-arch=sm_{target}")]).unwrap());
    compare(&["-cubin", "-ewp", "-arch=sm_90"].map(String::from)).unwrap();
    let all: Vec<_> = targets.iter().map(|target| format!("-gencode=arch=compute_{target},code=sm_{target}")).collect();
    let mut packed = |how: &str| compare(&[&all[..], &["-fatbin".into(), how.into()]].concat());
    ["-Xfatbin=--compress=false", "-Xfatbin=-compress-all"].into_iter().for_each(|how| packed(how).unwrap());
    // This is for the other algorithm, where nvcc has two.
    _ = packed(if known.contains("sm_110") { "-compress-mode=speed" } else { "-compress-mode=size" });
    // The readers refuse some of these, but a driver may load them.
    for flag in ["-G", "-rdc=true", "-lineinfo"] {
        let source = concat!(env!("FIXTURES"), "/zoo.cu");
        let flags = [&all[all.len() - 1], &all[0], "-fatbin", "-Xfatbin=--compress=false", flag, source, "-o", output];
        nvcc(&flags.map(String::from)).unwrap();
        launch_image::check_layout(&std::fs::read(output).unwrap()).unwrap();
    }
    assert!(compared >= 27 * targets.len());
    println!("{compared} kernels of {} targets", targets.len());
}
