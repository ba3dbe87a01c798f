//! Moves array lengths out of the saved type, since serde's derive cannot parse `if` or `match`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Expr, Stmt};

/// The constants that stand for the lengths in one type.
pub struct Lengths<'a> {
    owner: &'a Ident,
    pub constants: Vec<TokenStream>,
}

impl<'a> Lengths<'a> {
    pub fn new(owner: &'a Ident) -> Self {
        Self { owner, constants: Vec::new() }
    }

    /// `ty`, with a constant for each length that is computed.
    pub fn named_in(&mut self, ty: TokenStream) -> TokenStream {
        let (mut tokens, mut named) = (ty.into_iter(), TokenStream::new());
        while let Some(token) = tokens.next() {
            named.extend(match &token {
                TokenTree::Punct(punct) if punct.as_char() == ';' => {
                    let length = self.name(tokens.by_ref().collect());
                    quote!(; #length)
                }
                // A macro's arguments need not be Rust.
                TokenTree::Punct(punct) if punct.as_char() == '!' => {
                    let arguments = tokens.next();
                    quote!(#token #arguments)
                }
                TokenTree::Group(group) if group.delimiter() != Delimiter::Brace => {
                    let mut rebuilt = Group::new(group.delimiter(), self.named_in(group.stream()));
                    rebuilt.set_span(group.span());
                    quote!(#rebuilt)
                }
                _ => quote!(#token),
            });
        }
        named
    }

    fn name(&mut self, length: TokenStream) -> TokenStream {
        if syn::parse2(length.clone()).is_ok_and(|length| is_plain(&length)) {
            return length;
        }
        let name = format_ident!("__{}Length{}", self.owner, self.constants.len());
        self.constants.push(quote! {
            #[allow(non_upper_case_globals)]
            const #name: usize = #length;
        });
        quote!(#name)
    }
}

/// Whether `length` is a number or a name. That may be a const parameter, which cannot be moved.
fn is_plain(length: &Expr) -> bool {
    match length {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Group(group) => is_plain(&group.expr),
        Expr::Block(block) => {
            matches!(&*block.block.stmts, [Stmt::Expr(only, _)] if is_plain(only))
        }
        _ => false,
    }
}
