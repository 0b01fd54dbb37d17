//! What a kernel does with each parameter and with the shape of its launch, for the strict checks.
//!
//! The kernel and its callees become one [`graph`] of values. [`pointers`] follows addresses through it,
//! and [`types`] gathers how each value is computed on. Whatever is uncertain is left unknown.

mod graph;
mod habits;
mod pointers;
mod reaching;
mod roles;
mod types;
mod uses;
mod walk;

use launch_core::__private::{Access, LaunchUsage, Parameter, Role};

use crate::{Code, Entry, Outline};

/// What the strict checks know of a kernel. What is uncertain is left out, and refuses nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inferred {
    /// One for each parameter, or none if those are not certain.
    pub roles: Vec<Role>,
    /// The rest.
    pub launch_usage: LaunchUsage,
}

impl Inferred {
    /// That of a kernel whose code cannot be read.
    pub fn unknown(entry: &Entry) -> Self {
        Self {
            roles: vec![Role::Unknown; entry.params.as_ref().map_or(0, Vec::len)],
            launch_usage: LaunchUsage::UNKNOWN,
        }
    }

    /// That of `entry`, from the PTX in `bytes` and its `outline`, if it has one.
    pub fn read(entry: &Entry, bytes: &[u8], outline: Option<&Outline>) -> Self {
        match outline.map(|outline| outline.decode(bytes, &entry.name)) {
            Some(Ok(code)) => Self::of(entry, &code),
            _ => Self::unknown(entry),
        }
    }

    /// Those of all `entries` of the PTX in `bytes`, on as many threads as the machine has.
    pub fn read_all(entries: &[Entry], bytes: &[u8]) -> Vec<Self> {
        let (outline, threads) =
            (Outline::read(bytes).ok(), std::thread::available_parallelism().map_or(1, usize::from));
        let (all, next) =
            (Vec::from_iter(entries.iter().map(|_| std::sync::OnceLock::new())), std::sync::Mutex::new(0..));
        let work = || {
            while let Some(at) = next.lock().ok().and_then(|mut next| next.next()).filter(|&at| at < entries.len()) {
                all[at].get_or_init(|| Self::read(&entries[at], bytes, outline.as_ref()));
            }
        };
        std::thread::scope(|scope| {
            // This thread does what others cannot be started for.
            (1..threads.min(entries.len())).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        all.into_iter().filter_map(std::sync::OnceLock::into_inner).collect()
    }

    fn of(entry: &Entry, code: &Code) -> Self {
        let mut inferred = Self { launch_usage: habits::of(code), ..Self::unknown(entry) };
        if inferred.roles.len() == code.functions[0].parameters.len()
            && let Some(mut graph) = walk::kernel(code)
        {
            let pointers = pointers::follow(&mut graph);
            inferred.roles = roles::of(&graph, &pointers, &types::infer(&graph, &pointers));
        }
        inferred
    }

    /// Keeps what holds for `other` too, which is the same kernel for another target.
    pub fn keep_common(&mut self, other: &Self) {
        for (at, role) in self.roles.iter_mut().enumerate() {
            *role = match (*role, other.roles.get(at)) {
                (ours, Some(&theirs)) if ours == theirs => ours,
                (Role::Pointer(ours, element), Some(&Role::Pointer(theirs, other))) => {
                    let access = if ours == theirs { ours } else { Access::Uncertain };
                    Role::Pointer(access, element.filter(|ours| other.is_some_and(|other| ours.is_like(other))))
                }
                _ => Role::Unknown,
            };
        }
        if self.launch_usage != other.launch_usage {
            self.launch_usage = LaunchUsage::UNKNOWN;
        }
    }

    /// The arguments of `entry` as Rust would write them, such as `&mut [f32]` and `i32`, if it has a list.
    pub fn arguments(&self, entry: &Entry) -> Option<Vec<String>> {
        let each = entry.params.as_ref()?.iter().zip(&self.roles);
        let show = |(param, role): (&crate::Param, &Role)| {
            role.display(&Parameter { size: param.size, kind: param.kind, name: "" }).to_string()
        };
        Some(each.map(show).collect())
    }

    /// Those as a tuple.
    pub fn tuple(&self, entry: &Entry) -> Option<String> {
        self.arguments(entry).map(|all| format!("({}{})", all.join(", "), if all.len() == 1 { "," } else { "" }))
    }
}
