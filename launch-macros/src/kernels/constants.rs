//! Writes the facts about each kernel as constants, which the compile-time checks read.

use std::collections::HashMap;
use std::fmt::Debug;

use launch_analysis::Signature;
use launch_core::__private::{AxesRead, Element, KernelFacts, LaunchUsage, PtxTarget, Role};
use launch_core::Dim3;
use launch_ptx::Param;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::source::Kernel;

/// The constants of one `kernels!` module. Many kernels have equal facts, and each token costs compile time, so each
/// distinct value is written once.
#[derive(Default)]
pub(super) struct Constants {
    /// The name of each constant, keyed by the `Debug` text of its value.
    names: HashMap<String, Ident>,
    items: TokenStream,
}

impl ToTokens for Constants {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.items.to_tokens(tokens);
    }
}

impl Constants {
    /// The `Declaration` of `kernel`.
    pub(super) fn declaration(&mut self, kernel: &Kernel, is_strict: bool) -> TokenStream {
        // A signature that tells nothing may be of PTX that cannot be decoded. The launch then finds out, and says so.
        let tells = |signature: &&Signature| **signature != Signature::unknown(&kernel.builds[0]);
        let signature = kernel.signature.as_ref().filter(|_| is_strict).filter(tells);
        let launch_usage = signature.map(|signature| signature.launch_usage);
        let builds: Vec<_> = kernel.builds.iter().map(|code| KernelFacts { launch_usage, ..code.facts }).collect();
        let builds = self.named(&builds, || {
            let builds = builds.iter().map(facts);
            (quote!(&[__launch::KernelFacts]), quote!(&[#(#builds),*]))
        });
        let roles = signature.map_or(&[][..], |signature| &signature.roles);
        let roles = self.named(&roles, || {
            let roles = roles.iter().map(role);
            (quote!(&[__launch::Role]), quote!(&[#(#roles),*]))
        });
        let lists: Option<Vec<_>> = kernel.builds.iter().map(|code| code.params.as_ref()).collect();
        let mut lists = lists.unwrap_or_default();
        if lists.iter().all(|list| *list == lists[0]) {
            lists.truncate(1);
        }
        let lists = lists.into_iter().map(|list| {
            let list = list.iter().map(parameter);
            quote!(&[#(#list),*])
        });
        quote!(__launch::Declaration { builds: #builds, parameters: &[#(#lists),*], roles: #roles, asked: __ASKED })
    }

    /// The name of the constant that holds `value`. If there is none yet, `write` gives its type and its expression.
    fn named(&mut self, value: &impl Debug, write: impl FnOnce() -> (TokenStream, TokenStream)) -> Ident {
        let count = self.names.len();
        let define = || {
            let (name, (ty, value)) = (format_ident!("__KNOWN_{count}"), write());
            self.items.extend([quote!(const #name: #ty = #value;)]);
            name
        };
        self.names.entry(format!("{value:?}")).or_insert_with(define).clone()
    }
}

fn facts(facts: &KernelFacts) -> TokenStream {
    let KernelFacts { registers, static_shared, needs_cluster, grid_counts_clusters, is_cubin, contents, .. } = facts;
    let (max_threads, max_cluster) = (option(facts.max_threads), option(facts.max_cluster));
    let (block, cluster) = (option(facts.required_block.map(size)), option(facts.required_cluster.map(size)));
    let (built_for, launch_usage) = (option(facts.built_for.map(target)), option(facts.launch_usage.map(launch_usage)));
    quote! {
        __launch::KernelFacts {
            registers: #registers,
            static_shared: #static_shared,
            max_threads: #max_threads,
            required_block: #block,
            required_cluster: #cluster,
            needs_cluster: #needs_cluster,
            max_cluster: #max_cluster,
            grid_counts_clusters: #grid_counts_clusters,
            built_for: #built_for,
            is_cubin: #is_cubin,
            contents: #contents,
            launch_usage: #launch_usage,
            ..__launch::KernelFacts::UNKNOWN
        }
    }
}

fn launch_usage(
    LaunchUsage { block, grid, tells_lanes_apart, needs_dynamic_shared, may_wait }: LaunchUsage,
) -> TokenStream {
    let [block, grid] = [block, grid]
        .map(|AxesRead { positions, sizes }| quote!(__launch::AxesRead { positions: #positions, sizes: #sizes }));
    quote! {
        __launch::LaunchUsage {
            block: #block,
            grid: #grid,
            tells_lanes_apart: #tells_lanes_apart,
            needs_dynamic_shared: #needs_dynamic_shared,
            may_wait: #may_wait,
        }
    }
}

fn role(role: &Role) -> TokenStream {
    match *role {
        Role::Unknown => quote!(__launch::Role::Unknown),
        Role::Value(primitive) => {
            let primitive = variant(primitive);
            quote!(__launch::Role::Value(__launch::Primitive::#primitive))
        }
        Role::Pointer(access, element) => {
            let element = option(element.map(|Element { primitive, may_be_part, may_be_float }| {
                let primitive = variant(primitive);
                quote!(__launch::Element { primitive: __launch::Primitive::#primitive, may_be_part: #may_be_part, may_be_float: #may_be_float })
            }));
            let access = variant(access);
            quote!(__launch::Role::Pointer(__launch::Access::#access, #element))
        }
    }
}

fn target(target: PtxTarget) -> TokenStream {
    let (major, minor, portability) = (target.capability.major, target.capability.minor, variant(target.portability));
    quote! {
        __launch::PtxTarget {
            capability: __launch::Capability::new(#major, #minor),
            portability: __launch::Portability::#portability,
        }
    }
}

fn parameter(param: &Param) -> TokenStream {
    let (size, kind, name) = (param.size, variant(param.kind), &param.name);
    quote!(__launch::Parameter { size: #size, kind: __launch::Kind::#kind, name: #name })
}

fn size(Dim3 { x, y, z }: Dim3) -> TokenStream {
    quote!(__launch::Dim3::new(#x, #y, #z))
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(__launch::None), |value| quote!(__launch::Some(#value)))
}

/// The name of a fieldless enum variant, taken from its `Debug` text.
fn variant(value: impl Debug) -> Ident {
    Ident::new(&format!("{value:?}"), Span::call_site())
}
