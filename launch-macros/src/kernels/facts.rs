//! Writes a kernel's facts twice: as constants for the checks, and as docs for people.

use std::fmt::{Debug, Write};

use launch_core::__private::{KernelFacts, Kind, PtxTarget};
use launch_core::Dim3;
use launch_ptx::{Entry, Param};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// The `Declaration` of `entry`.
pub(super) fn declaration(entry: &Entry) -> TokenStream {
    let KernelFacts { static_shared, needs_cluster, grid_counts_clusters, .. } = entry.facts;
    let (max_threads, max_cluster) = (option(entry.facts.max_threads), option(entry.facts.max_cluster));
    let (block, cluster) =
        (option(entry.facts.required_block.map(size)), option(entry.facts.required_cluster.map(size)));
    let parameters = option(entry.params.as_ref().map(|params| {
        let params = params.iter().map(parameter);
        quote!(&[#(#params),*])
    }));
    let name = &entry.name;
    quote! {
        __launch::Declaration {
            name: #name,
            facts: __launch::KernelFacts {
                static_shared: #static_shared,
                max_threads: #max_threads,
                required_block: #block,
                required_cluster: #cluster,
                needs_cluster: #needs_cluster,
                max_cluster: #max_cluster,
                grid_counts_clusters: #grid_counts_clusters,
                built_for: ::core::option::Option::Some(TARGET),
                ..__launch::KernelFacts::UNKNOWN
            },
            parameters: #parameters,
        }
    }
}

pub(super) fn target(target: PtxTarget) -> TokenStream {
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
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn variant(value: impl Debug) -> Ident {
    Ident::new(&format!("{value:?}"), Span::call_site())
}

/// `text` as Markdown code that nothing in it can end.
pub(super) fn code(text: &str) -> String {
    let fence = "`".repeat(text.matches('`').count() + 1);
    format!("{fence} {} {fence}", text.replace(char::is_control, " "))
}

/// The docs of `entry`'s field.
pub(super) fn docs(entry: &Entry) -> String {
    let mut docs = format!("The kernel {}.\n\n", code(&entry.signature().unwrap_or_else(|| entry.name.clone())));
    for (at, Param { size, kind, .. }) in entry.params.iter().flatten().enumerate() {
        let takes = match (kind, size) {
            (Kind::Float, _) => format!("an `f{}`", u64::from(*size) * 8),
            (Kind::Integer, 8) => "a buffer, or an integer of 8 bytes".to_owned(),
            (Kind::Integer, _) => format!("an integer of {size} bytes"),
            _ => format!("a value of {size} bytes"),
        };
        _ = writeln!(docs, "{}. {takes}", at + 1);
    }
    let facts = &entry.facts;
    let notes = [
        facts.max_threads.map(|most| format!("A block has at most {most} threads.")),
        facts.required_block.map(|block| format!("The block is {block}.")),
        facts.required_cluster.map(|cluster| format!("The cluster is {cluster}.")),
        facts.max_cluster.map(|most| format!("A cluster has at most {most} blocks.")),
        (facts.static_shared > 0)
            .then(|| format!("It has at least {} bytes of static shared memory.", facts.static_shared)),
    ];
    let assumed = entry.assumptions.iter().map(|assumption| format!("Assumed: {assumption}."));
    notes.into_iter().flatten().chain(assumed).fold(docs, |docs, note| format!("{docs}\n{note}"))
}
