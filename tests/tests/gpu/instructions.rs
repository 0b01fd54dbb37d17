//! The dry run's arithmetic against the GPU's.

use launch_dry_run::Program;
use launch_ptx::Outline;
use launch_runtime::launch;
use launch_tests::instructions::{agrees, forms, module, operand};
use launch_tests::recorded::program;
use launch_tests::warps;

const ROUNDS: usize = 600;

#[test]
#[ignore = "needs a GPU"]
fn each_modelled_instruction_gives_what_the_gpu_gives() {
    let (gpu, forms, mut rng) = (crate::gpu(), forms(), fastrand::Rng::with_seed(1));
    let (ptx, stream) = (module(&forms), gpu.context.default_stream());
    let (loaded, outline) =
        (launch_runtime::load_module(&gpu.context, &ptx).unwrap(), Outline::read(ptx.as_bytes()).unwrap());
    let (mut results, mut wrong, mut compared) = (stream.alloc_zeros::<u64>(ROUNDS).unwrap(), Vec::new(), 0);
    for (at, form) in forms.iter().enumerate() {
        let kernel = loaded.load_function(&format!("k{at}")).unwrap();
        let program = Program::new(outline.decode(ptx.as_bytes(), &format!("k{at}")).unwrap());
        let operands = [(); ROUNDS].map(|()| [(); 4].map(|()| operand(form, &mut rng)));
        for (round, [a, b, c, d]) in operands.into_iter().enumerate() {
            let out = results.slice(round..);
            unsafe { launch!(kernel, grid = 1, block = 1, stream = &stream, args = (a, b, c, d, 0u64, &out, &out)) }
                .unwrap();
        }
        let cases = operands.into_iter().zip(stream.clone_dtoh(&results).unwrap());
        let known: Vec<_> = cases
            .filter_map(|(operands, result)| Some((operands, result, agrees(&program, operands, result)?)))
            .collect();
        assert!(known.len() >= ROUNDS / 20, "`{form}` is known for {} operands", known.len());
        compared += known.len();
        let differing = known.iter().filter(|(.., agrees)| !agrees).take(3);
        wrong.extend(differing.map(|(operands, result, _)| format!("`{form}` of {operands:x?} gives {result:x}")));
        stream.memset_zeros(&mut results).unwrap();
    }
    println!("{} forms, {compared} of {} results known", forms.len(), forms.len() * ROUNDS);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs a GPU"]
fn each_vote_and_shuffle_gives_what_the_gpu_gives() {
    const ROUNDS: usize = 40;
    let (gpu, forms, mut rng) = (crate::gpu(), warps::forms(), fastrand::Rng::with_seed(1));
    let (ptx, stream) = (warps::module(&forms), gpu.context.default_stream());
    let loaded = launch_runtime::load_module(&gpu.context, &ptx).unwrap();
    let (mut out, mut wrong, mut compared) = (stream.alloc_zeros::<u32>(1).unwrap(), Vec::new(), 0);
    for (at, form) in forms.iter().enumerate() {
        let name = format!("k{at}");
        let (kernel, program, before) =
            (loaded.load_function(&name).unwrap(), program(ptx.as_bytes(), &name), compared);
        for block in warps::BLOCKS.into_iter().cycle().take(ROUNDS) {
            let operands = warps::Operands::random(block, &mut rng);
            let Some(expected) = warps::result(&program, block, operands) else { continue };
            let words = operands.words();
            unsafe { launch!(kernel, grid = 1, block = block, dry_run = false, args = (words, &mut out)) }.unwrap();
            let result = stream.clone_dtoh(&out).unwrap()[0];
            compared += 1;
            wrong.extend(
                (result != expected)
                    .then(|| format!("`{form}`, {block:?}, {operands:x?}: {result:x}, not {expected:x}")),
            );
        }
        assert!(compared > before, "`{form}` is never known");
    }
    println!("{} forms, {compared} of {} results known", forms.len(), forms.len() * ROUNDS);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
