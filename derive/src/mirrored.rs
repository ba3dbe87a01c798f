//! `#[derive(Mirrored)]`, for the GPU layer.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Data, DeriveInput, Error, Field, LitStr, Member, Meta, Path, Result, Type,
    ext::IdentExt, spanned::Spanned,
};

use crate::{manifest::Among, names::listed_path, syntax::struct_fields};

/// The keywords and reserved words of WGSL that Rust allows as names, raw ones included.
const RESERVED: &str = "NULL abstract active alias alignas alignof as asm asm_fragment async \
    attribute auto await become break case cast catch class co_await co_return co_yield coherent \
    column_major common compile compile_fragment concept const const_assert const_cast consteval \
    constexpr constinit continue continuing debugger decltype default delete demote \
    demote_to_helper diagnostic discard do dynamic_cast else enable enum explicit export extends \
    extern external fallthrough false filter final finally fn for friend from fxgroup get goto \
    groupshared highp if impl implements import inline instanceof interface layout let loop lowp \
    macro macro_rules match mediump meta mod module move mut mutable namespace new nil noexcept \
    noinline nointerpolation non_coherent noncoherent noperspective null nullptr of operator \
    override package packoffset partition pass patch pixelfragment precise precision premerge \
    priv protected pub public readonly ref regardless register reinterpret_cast require requires \
    resource restrict return set shared sizeof smooth snorm static static_assert static_cast std \
    struct subroutine switch target template this thread_local throw trait true try type typedef \
    typeid typename typeof union unless unorm unsafe unsized use using var varying virtual \
    volatile wgsl where while with writeonly yield";

/// A field with `#[gpu]`.
struct Marked {
    member: Member,
    /// The type that the GPU sees.
    seen_as: Type,
    is_cast: bool,
    is_once: bool,
}

/// The function that a component's declaration passes through, if it has a marked field.
pub fn extension(input: &DeriveInput) -> Result<Option<Path>> {
    match &input.data {
        Data::Struct(data) if data.fields.iter().any(|it| marks(&it.attrs).next().is_some()) => {
            let root = root(input)?;
            Ok(Some(syn::parse_quote!(#root::mirrored)))
        }
        _ => Ok(None),
    }
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (name, root) = (&input.ident, root(input)?);
    if !input.generics.params.is_empty() {
        let message = "WGSL has no generics: derive `Mirrored` on a type that wraps each instance";
        return Err(Error::new_spanned(&input.generics, message));
    }
    let fields = struct_fields(input, "Mirrored")?;
    let marked = fields.iter().zip(fields.members()).map(|(field, member)| mark(field, member));
    let marked = marked.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
    if marked.is_empty() {
        let message = "mark each field that the GPU needs with `#[gpu]` or `#[gpu(once)]`";
        return Err(Error::new_spanned(name, message));
    }
    let (once, always): (Vec<_>, Vec<_>) = marked.iter().partition(|field| field.is_once);
    let wgsl_name = name.unraw().to_string();
    let [Row { words, body, checks, members }, once] = [always, once].map(|it| row(&it, &root));
    let Row { words: once_words, body: once_body, checks: once_checks, members: once_members } =
        once;
    Ok(quote! {
        const _: () = { #checks #once_checks };

        #[automatically_derived]
        impl #root::Mirrored for #name {
            type Row = [u32; #words];
            type OnceRow = [u32; #once_words];

            #[inline]
            fn row(&self) -> Self::Row {
                let mut __row = [0; #words];
                #body
                __row
            }

            #[inline]
            fn once_row(&self) -> Self::OnceRow {
                let mut __row = [0; #once_words];
                #once_body
                __row
            }

            fn wgsl() -> ::std::string::String {
                #root::generated::structs(#wgsl_name, &[#members], &[#once_members])
            }
        }
    })
}

/// The code for one buffer's row, in which the fields lie side by side.
struct Row {
    words: TokenStream,
    body: TokenStream,
    checks: TokenStream,
    members: TokenStream,
}

fn row(fields: &[&Marked], root: &TokenStream) -> Row {
    let (mut body, mut checks, mut members) = <(TokenStream, TokenStream, TokenStream)>::default();
    let as_field = |ty: &Type| quote_spanned!(ty.span()=> <#ty as #root::ShaderField>);
    let mut offset = quote!(0usize);
    for Marked { member, seen_as, is_cast, .. } in fields {
        let (field, name) = (as_field(seen_as), wgsl_name(member));
        let value = match is_cast {
            true => quote!(#root::generated::cast::<_, #seen_as>(self.#member)),
            false => quote!(self.#member),
        };
        body.extend(
            quote!(#root::generated::put(&mut __row, #offset, #field::for_shader(&#value));),
        );
        members.extend(quote!((#name, #field::WGSL),));
        let message = format!(
            "WGSL would put padding before the field `{name}`. List the marked fields with the \
             widest first, and follow each vec3 with a scalar"
        );
        checks.extend(quote_spanned! {seen_as.span()=>
            ::std::assert!(#root::generated::is_aligned(#offset, #field::ALIGN), #message);
        });
        offset.extend(quote!(+ ::std::mem::size_of::<#field::Bits>()));
    }
    for Marked { member, seen_as, .. } in fields {
        let (field, name) = (as_field(seen_as), wgsl_name(member));
        let message = format!(
            "WGSL would pad the end of the row to the alignment of the field `{name}`. Mark or add \
             fields until the row's size is a multiple of it: 8 bytes for a vec2, and 16 if wider"
        );
        checks.extend(quote_spanned! {seen_as.span()=>
            ::std::assert!(#root::generated::is_aligned(#offset, #field::ALIGN), #message);
        });
    }
    Row { words: quote!(#root::generated::words(#offset)), body, checks, members }
}

fn wgsl_name(member: &Member) -> String {
    let name = match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => format!("item{}", position.index),
    };
    if name.starts_with("__") {
        format!("field{name}")
    } else if RESERVED.split_whitespace().any(|word| word == name) {
        name + "_"
    } else {
        name
    }
}

fn marks(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("gpu"))
}

fn mark(field: &Field, member: Member) -> Result<Option<Marked>> {
    let mut marked = Marked { member, seen_as: field.ty.clone(), is_cast: false, is_once: false };
    for attribute in marks(&field.attrs).filter(|it| !matches!(it.meta, Meta::Path(_))) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("once") {
                marked.is_once = true;
            } else if option.path.is_ident("cast") {
                (marked.seen_as, marked.is_cast) = (option.value()?.parse()?, true);
            } else {
                return Err(option.error("expected `once`, or a type, as in `cast = [f32; 3]`"));
            }
            Ok(())
        })?;
    }
    Ok(marks(&field.attrs).next().map(|_| marked))
}

fn root(input: &DeriveInput) -> Result<TokenStream> {
    let mut stated = None;
    for attribute in marks(&input.attrs) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("crate") {
                let message = r#"mark fields, or give the layer's path: `crate = "engine::gpu"`"#;
                return Err(option.error(message));
            }
            let path = option.value()?.parse::<LitStr>()?.parse_with(Path::parse_mod_style)?;
            stated = Some(path.into_token_stream());
            Ok(())
        })?;
    }
    let root = stated.or_else(|| listed_path("turnstile-gpu", Among::All));
    Ok(root.unwrap_or_else(|| quote!(::turnstile_gpu)))
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    use super::*;

    #[test]
    fn misuse_is_answered_with_the_remedy() {
        for (input, advice) in [
            (parse_quote! { struct Tint(u32); }, "mark each field"),
            (parse_quote! { struct Tint<T>(#[gpu] T); }, "wraps each instance"),
            (parse_quote! { struct Tint(#[gpu(twice)] u32); }, "expected `once`"),
            (parse_quote! { #[gpu(once)] struct Tint(#[gpu] u32); }, "mark fields"),
        ] {
            let message = expand(&input).expect_err("the input was accepted").to_string();
            assert!(message.contains(advice), "{message}");
        }
    }
}
