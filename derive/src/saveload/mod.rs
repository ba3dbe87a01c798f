//! `#[derive(ConvertSaveload)]`: a twin type for the saved form, and conversions both ways.

mod shape;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Error, Field, Fields, Result, parse_quote};

use self::shape::{Shape, Way};
use crate::{
    lengths::Lengths,
    names::Names,
    syntax::{bindings, braced},
};

/// A struct, or one variant of an enum.
struct Case<'a> {
    /// `::Variant`, or nothing for a struct.
    suffix: TokenStream,
    /// What precedes the fields in the twin's definition.
    heading: TokenStream,
    fields: &'a Fields,
    shapes: Vec<Shape>,
}

/// The library's items, as the user's crate can name them.
struct Paths {
    convert: TokenStream,
    marker: TokenStream,
    error: TokenStream,
    serde_derives: TokenStream,
}

pub fn expand(input: &DeriveInput, names: &Names) -> Result<TokenStream> {
    let name = &input.ident;
    let cases = cases(input)?;
    if !cases.iter().flat_map(|case| &case.shapes).any(Shape::is_converted) {
        let message = format!(
            "`{name}` has no field to convert: derive `Clone`, `Serialize` and `Deserialize` instead"
        );
        return Err(Error::new_spanned(name, message));
    }
    let Paths { convert, marker, error, serde_derives } = Paths::new(names);
    let entity = names.item("Entity");

    let mut generics = input.generics.clone();
    generics.params.push(parse_quote!(__M));
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(__M: #marker));
    for ty in input.generics.type_params().map(|ty| &ty.ident) {
        predicates.push(parse_quote!(#ty: #convert));
        predicates.push(parse_quote!(<#ty as #convert>::Data: ::std::clone::Clone));
        predicates.push(parse_quote! {
            <#ty as #convert>::Error: ::std::convert::Into<::std::convert::Infallible>
        });
    }
    let (parameters, twin_arguments, bounds) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();

    // RON can write this name into a save, so it is the one that specs uses.
    let twin = format_ident!("{name}SaveloadData");
    let mut lengths = Lengths::new(&twin);
    let bodies = cases.iter().map(|case| case.definition(&convert, &mut lengths));
    let (bodies, lengths) = (bodies.collect::<Result<Vec<_>>>()?, lengths.constants);
    let definition = match &input.data {
        Data::Struct(data) if matches!(data.fields, Fields::Named(_)) => {
            quote!(struct #twin #parameters #bounds #(#bodies)*)
        }
        Data::Struct(_) => quote!(struct #twin #parameters #(#bodies)* #bounds;),
        _ => quote!(enum #twin #parameters #bounds { #(#bodies),* }),
    };
    let summary = format!("The saved form of `{name}`.");
    let attributes = forwarded(&input.attrs, false)?;
    let (own, saved) = (quote!(Self), quote!(#twin));
    let saving = cases.iter().map(|case| case.arm(&own, &saved, Way::Save, &convert));
    let loading = cases.iter().map(|case| case.arm(&saved, &own, Way::Load, &convert));

    Ok(quote! {
        #(#lengths)*

        #[doc = #summary]
        #serde_derives
        #[serde(bound = "")]
        #attributes
        pub #definition

        #[automatically_derived]
        #[allow(unreachable_code)]
        impl #parameters #convert for #name #arguments #bounds {
            type Data = #twin #twin_arguments;
            type Error = #error;

            fn convert_into<__F>(
                &self,
                mut __ids: __F,
            ) -> ::std::result::Result<<Self as #convert>::Data, <Self as #convert>::Error>
            where
                __F: ::std::ops::FnMut(#entity) -> ::std::option::Option<__M>,
            {
                // Erased, or a type that contains itself would instantiate this without end.
                let __ids: &mut dyn FnMut(#entity) -> ::std::option::Option<__M> = &mut __ids;
                ::std::result::Result::Ok(match self { #(#saving),* })
            }

            fn convert_from<__F>(
                __data: <Self as #convert>::Data,
                mut __ids: __F,
            ) -> ::std::result::Result<Self, <Self as #convert>::Error>
            where
                __F: ::std::ops::FnMut(__M) -> ::std::option::Option<#entity>,
            {
                let __ids: &mut dyn FnMut(__M) -> ::std::option::Option<#entity> = &mut __ids;
                ::std::result::Result::Ok(match __data { #(#loading),* })
            }
        }
    })
}

fn cases(input: &DeriveInput) -> Result<Vec<Case<'_>>> {
    let case = |suffix, heading, fields| {
        let shapes = Fields::iter(fields).map(shape_of).collect::<Result<_>>()?;
        Ok(Case { suffix, heading, fields, shapes })
    };
    match &input.data {
        Data::Struct(data) => Ok(vec![case(quote!(), quote!(), &data.fields)?]),
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let (name, attributes) = (&variant.ident, forwarded(&variant.attrs, true)?);
                case(quote!(::#name), quote!(#attributes #name), &variant.fields)
            })
            .collect(),
        Data::Union(_) => {
            Err(Error::new_spanned(&input.ident, "a union cannot be saved: use an enum"))
        }
    }
}

fn shape_of(field: &Field) -> Result<Shape> {
    let attribute = |name| field.attrs.iter().find(|attr| attr.path().is_ident(name));
    if attribute("convert_save_load_skip_convert").is_some() {
        return Ok(Shape::Verbatim(Box::new(field.ty.clone())));
    }
    match attribute("convert_save_load_as") {
        Some(alias) => Shape::of(&alias.parse_args()?),
        None => Shape::of(&field.ty),
    }
}

/// The attributes for the twin. A field or a variant also passes on its docs and serde's attributes.
fn forwarded(attributes: &[Attribute], is_member: bool) -> Result<TokenStream> {
    let mut kept = TokenStream::new();
    for attribute in attributes {
        let is = |name| attribute.path().is_ident(name);
        if is("convert_save_load_attr") {
            let inner = &attribute.meta.require_list()?.tokens;
            kept.extend(quote!(#[#inner]));
        } else if is_member && (is("doc") || is("serde")) {
            kept.extend(quote!(#attribute));
        }
    }
    Ok(kept)
}

impl Case<'_> {
    fn definition(&self, convert: &TokenStream, lengths: &mut Lengths) -> Result<TokenStream> {
        let mut fields = Vec::new();
        for (field, shape) in self.fields.iter().zip(&self.shapes) {
            let Field { vis, ident, colon_token, .. } = field;
            let attributes = forwarded(&field.attrs, true)?;
            let ty = lengths.named_in(shape.saved_type(convert));
            fields.push(quote!(#attributes #vis #ident #colon_token #ty));
        }
        let heading = &self.heading;
        Ok(match self.fields {
            Fields::Named(_) => quote!(#heading { #(#fields),* }),
            Fields::Unnamed(_) => quote!(#heading (#(#fields),*)),
            Fields::Unit => quote!(#heading),
        })
    }

    fn arm(
        &self,
        from: &TokenStream,
        to: &TokenStream,
        way: Way,
        convert: &TokenStream,
    ) -> TokenStream {
        let locals = bindings(self.shapes.len());
        let pairs = self.shapes.iter().zip(&locals);
        let values: Vec<_> =
            pairs.map(|(shape, local)| shape.converted(local, way, convert)).collect();
        let (pattern, built) = (braced(self.fields, &locals), braced(self.fields, &values));
        let suffix = &self.suffix;
        quote!(#from #suffix #pattern => #to #suffix #built)
    }
}

impl Paths {
    fn new(names: &Names) -> Self {
        if let Names::Turnstile(root) = names {
            let module = quote!(#root::saveload);
            let serde = quote!(#module::__serde).to_string();
            Self {
                convert: quote!(#module::ConvertSaveload<__M>),
                marker: quote!(#module::Marker),
                error: quote!(::std::convert::Infallible),
                serde_derives: quote! {
                    #[derive(Clone, #module::__serde::Serialize, #module::__serde::Deserialize)]
                    #[serde(crate = #serde)]
                },
            }
        } else {
            // The very names that specs' derive needs, so that none of the user's imports goes unused.
            Self {
                convert: quote!(ConvertSaveload<__M>),
                marker: quote!(Marker),
                error: quote!(NoError),
                serde_derives: quote!(#[derive(Clone, Serialize, Deserialize)]),
            }
        }
    }
}
