//! A program in the style of a tensor library: generic over the element type, with kernel names built
//! at run time, a const-generic block in a helper, optional buffers, and arguments pushed in a loop.

use std::sync::Arc;

use launch_runtime::cudarc::driver::{CudaModule, CudaSlice, CudaStream, DeviceRepr, ValidAsZeroBits};
use launch_runtime::cudarc::nvrtc::Ptx;
use launch_runtime::{Args, LaunchError, Launched, Rule, Targets, launch, targets};
use launch_tests::stand_in::{Device, calls_to, context};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const GPUS: Targets = targets!(sm_70..);
const RANK: usize = 5;

trait Element: DeviceRepr + ValidAsZeroBits + Copy {
    const NAME: &str;
}

impl Element for f32 {
    const NAME: &str = "f32";
}

impl Element for f64 {
    const NAME: &str = "f64";
}

struct Tensor<T> {
    data: CudaSlice<T>,
    dims: [usize; RANK],
    strides: Vec<usize>,
}

struct Backend {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
}

impl Backend {
    fn new() -> Result<Self> {
        let entry = |name: &str| {
            let sizes = (0..4 * RANK).map(|at| format!(", .param .u64 size_{at}")).collect::<String>();
            let buffers = ".param .u64 out, .param .u64 a, .param .u64 b, .param .u64 bias";
            format!(".entry add_{name}({buffers}, .param .{name} alpha, .param .u64 n{sizes}) {{ ret; }}\n")
        };
        let context = context(Device::Sm80);
        let module = context.load_module(Ptx::from_src(entry("f32") + &entry("f64")))?;
        Ok(Self { stream: context.new_stream()?, module })
    }

    fn zeros<T: Element>(&self, dims: [usize; RANK]) -> Result<Tensor<T>> {
        let strides = (1..=RANK).map(|axis| dims[axis..].iter().product()).collect();
        Ok(Tensor { data: self.stream.alloc_zeros(dims.iter().product())?, dims, strides })
    }

    fn run<T: Element, const BLOCK: usize>(&self, op: &str, n: usize, args: Args<'_>) -> Result<Launched> {
        let function = self.module.load_function(&format!("{op}_{}", T::NAME))?;
        Ok(unsafe { launch!(function, stream = self.stream, elements = n, block = BLOCK, target = GPUS, args = args) }?)
    }

    fn add<T: Element>(&self, a: &Tensor<T>, b: &Tensor<T>, bias: Option<&Tensor<T>>, alpha: T) -> Result<Tensor<T>> {
        let mut out = self.zeros::<T>(a.dims)?;
        let n = out.data.len();
        let mut args = Args::new();
        args.push(&mut out.data).push(&a.data).push(&b.data).push(bias.map(|bias| &bias.data)).push(alpha).push(n);
        for size in out.dims.iter().chain(&out.strides).chain(&a.strides).chain(&b.strides) {
            args.push(size);
        }
        self.run::<T, 128>("add", n, args)?;
        Ok(out)
    }
}

#[test]
fn twenty_six_arguments_reach_the_kernel_of_each_type() -> Result<()> {
    let backend = Backend::new()?;
    let (single, double) = (backend.zeros::<f32>([2, 3, 4, 5, 6])?, backend.zeros::<f64>([1, 1, 1, 1, 129])?);
    let empty = backend.zeros::<f32>([0; RANK])?;
    let launches = calls_to("launch", || {
        backend.add(&single, &single, None, 0.5).unwrap();
        backend.add(&double, &double, Some(&double), 0.5).unwrap();
        backend.add(&empty, &empty, None, 0.5).unwrap();
    });
    assert_eq!(launches.len(), 2);
    assert!(launches[0].starts_with(r#"launch "add_f32" [6, 1, 1] [128, 1, 1]"#), "{launches:?}");
    assert!(launches[0].contains(&format!("{:?}, {:?}, {:?}", [0; 8], 0.5f32.to_le_bytes(), 720u64.to_le_bytes())));
    assert!(launches[1].starts_with(r#"launch "add_f64" [2, 1, 1]"#), "{launches:?}");
    assert_eq!(launches[1].split_once("[[").unwrap().1.split("], [").count(), 26);
    Ok(())
}

#[test]
fn a_tensor_of_the_wrong_rank_is_refused() -> Result<()> {
    let backend = Backend::new()?;
    let mut tensor = backend.zeros::<f32>([1; RANK])?;
    tensor.strides.pop();
    let error = backend.add(&tensor, &tensor, None, 1.0).err().unwrap().downcast::<LaunchError>().unwrap();
    assert_eq!((error.kernel(), error.violations()[0].rule()), (Some("add_f32"), Rule::ArgumentCount));
    Ok(())
}
