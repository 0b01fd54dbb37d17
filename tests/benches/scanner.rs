//! The scanner's throughput at 5 MB and at 50 MB, which are equal if it is linear.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use launch_tests::scratch::repeated_ptx;

fn scanner(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scan");
    group.sample_size(10).sampling_mode(criterion::SamplingMode::Flat);
    for (name, source) in
        [("plain", include_str!("../kernels/zoo.ptx")), ("debug", include_str!("../kernels/zoo-debug.ptx"))]
    {
        for megabytes in [5, 50] {
            let text = repeated_ptx(source, megabytes * 1_000_000 / source.len());
            group.throughput(Throughput::BytesDecimal(text.len() as u64));
            let id = BenchmarkId::new(name, format!("{megabytes} MB"));
            group.bench_function(id, |bencher| bencher.iter(|| launch_ptx::scan(text.as_bytes()).unwrap()));
        }
    }
}

criterion_group!(benches, scanner);
criterion_main!(benches);
