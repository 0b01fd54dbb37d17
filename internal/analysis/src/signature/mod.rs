//! What a kernel does with each parameter and with the shape of its launch, for the strict checks.
//!
//! `uses` gathers how each value of the [value graph](crate::values) is computed on, and `types` hands that on between
//! copies. `roles` then sums it up for each parameter, by the [origins](crate::origins) of the addresses.
//! Whatever is uncertain is left unknown.

mod element;
mod launch_usage;
mod roles;
mod strides;
mod types;
mod typing;
mod uses;

use launch_core::__private::{Access, LaunchUsage, Parameter, Role};
use launch_ptx::{Code, Entry, Outline, Param};

use crate::origins::Origins;
use crate::values::{Field, Graph};

/// What the strict checks know of a kernel. What is uncertain is left out, and refuses nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// One for each parameter, or none if the parameters are not certain.
    pub roles: Vec<Role>,
    /// The fields of structs that it dereferences.
    pub fields: Vec<FieldRole>,
    /// How it uses the shape of its launch.
    pub launch_usage: LaunchUsage,
}

/// What a kernel does with one field of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldRole {
    field: Field,
    role: Role,
}

impl Signature {
    /// What the kernel does with the 8 bytes at `field`.
    pub fn role_at(&self, field: Field) -> Role {
        let whole = self.roles.get(field.parameter).filter(|_| field.offset == 0);
        self.fields
            .iter()
            .find(|own| own.field == field)
            .map(|own| &own.role)
            .or(whole)
            .copied()
            .unwrap_or(Role::Unknown)
    }

    /// The signature of a kernel whose code cannot be read.
    pub fn unknown(entry: &Entry) -> Self {
        Self {
            roles: vec![Role::Unknown; entry.params.as_ref().map_or(0, Vec::len)],
            fields: Vec::new(),
            launch_usage: LaunchUsage::UNKNOWN,
        }
    }

    /// The signature of `entry`, from the PTX in `bytes` and its `outline`, if it has one.
    pub fn read(entry: &Entry, bytes: &[u8], outline: Option<&Outline>) -> Self {
        match outline.map(|outline| outline.decode(bytes, &entry.name)) {
            Some(Ok(code)) => Self::of(entry, &code),
            _ => Self::unknown(entry),
        }
    }

    /// The signatures of all `entries` of the PTX in `bytes`, on as many threads as the machine has.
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
        let mut signature = Self { launch_usage: launch_usage::of(code), ..Self::unknown(entry) };
        let Some(mut graph) = Graph::of(code) else { return signature };
        let origins = Origins::of(&graph);
        if signature.launch_usage.needs_dynamic_shared && launch_usage::may_skip_dynamic_shared(&graph, &origins) {
            signature.launch_usage.needs_dynamic_shared = false;
        }
        if signature.roles.len() == graph.parameters.len() {
            signature.roles = roles_of(code, &graph, &origins);
            let fields = graph.split_structs();
            if !fields.is_empty() {
                let roles = roles_of(code, &graph, &Origins::of(&graph)).split_off(signature.roles.len());
                let all = fields.into_iter().zip(roles).map(|(field, role)| FieldRole { field, role });
                signature.fields = all.filter(|own| matches!(own.role, Role::Pointer(..))).collect();
            }
        }
        signature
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
        self.fields.retain(|field| other.fields.contains(field));
        if self.launch_usage != other.launch_usage {
            self.launch_usage = LaunchUsage::UNKNOWN;
        }
    }

    /// The arguments of `entry` as Rust would write them, such as `&mut [f32]` and `i32`, if it has a list.
    pub fn arguments(&self, entry: &Entry) -> Option<Vec<String>> {
        let each = entry.params.as_ref()?.iter().zip(&self.roles);
        let show = |(param, role): (&Param, &Role)| {
            role.display(&Parameter { size: param.size, kind: param.kind, name: "" }).to_string()
        };
        Some(each.map(show).collect())
    }

    /// The same arguments, written as a tuple.
    pub fn tuple(&self, entry: &Entry) -> Option<String> {
        self.arguments(entry).map(|all| format!("({}{})", all.join(", "), if all.len() == 1 { "," } else { "" }))
    }
}

fn roles_of(code: &Code, graph: &Graph, origins: &Origins) -> Vec<Role> {
    let evidence = uses::gather(code, graph);
    roles::of(graph, origins, &types::infer(graph, origins, &evidence), &evidence.compared)
}
