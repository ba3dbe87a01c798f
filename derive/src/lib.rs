//! Turnstile's derive macros. Use them through `turnstile-ecs`, which re-exports them.
//!
//! They find a renamed dependency by themselves. A crate that only has Turnstile through another's
//! re-export puts the path on each type: `#[turnstile(crate = "engine::ecs")]`.

#![forbid(unsafe_code)]

mod bundle;
mod component;
mod declaration;
mod label;
mod lengths;
mod manifest;
mod mapping;
#[cfg(feature = "scene")]
mod methods;
#[cfg(feature = "gpu")]
mod mirrored;
mod names;
mod param;
mod portable;
mod saveload;
mod syntax;
mod system_data;

use proc_macro::TokenStream;
use syn::DeriveInput;

use crate::{declaration::Role, names::Names};

/// Makes a type a component.
///
/// `#[storage(VecStorage)]` chooses its storage, and the default is `PagedStorage`. A storage
/// named without arguments is given `<Self>`. Others are spelled out, as in
/// `#[storage(FlaggedStorage<Self, VecStorage<Self>>)]`.
///
/// | In `#[turnstile(..)]` | Effect |
/// |---|---|
/// | `name = "game.health"` | A stable name, which no other component of the same world may have |
/// | `requires(A, B)` | An entity that gets this component gets the defaults of those that it lacks |
/// | `left_out_of_clones` | Clones of an entity do not get this component |
/// | `rewound` | Snapshots hold it |
/// | `saved` | Saves, checksums and reflection have it too, under its `name` or else the type's own |
/// | `outside_simulation` | Snapshots leave it out |
/// | `with(f, g)` | Passes its `Declaration` through these functions, such as a layer's |
/// | `version = 2` | The version under which a `saved` component is saved. The first is 1 |
/// | `unsaved` | Saves leave the component out, since it is worked out anew |
///
/// A component with a name needs no `register` call: a load or a peer finds it by that name.
///
/// If the type is `Clone` and is not generic, the derive tells worlds so. In copies, it rewrites the
/// handles in the fields as `MapEntities` would. If the type implements that trait, its impl is used. If a
/// handle lies in a type that lacks it, cloning is an error that names the field.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Component, attributes(storage, turnstile))]
pub fn component(input: TokenStream) -> TokenStream {
    run(input, |input| component::expand(input, &Names::turnstile(input)?))
}

/// Declares a resource by its attributes, as in `#[turnstile(saved)]`. Any type can be a resource
/// without it.
///
/// It takes `name`, `rewound`, `saved`, `version`, `unsaved`, `outside_simulation` and `with(..)`, as
/// [`Component`] does. For a generic type, call `declare_resource` on each instance.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Resource, attributes(turnstile))]
pub fn resource(input: TokenStream) -> TokenStream {
    run(input, |input| declaration::expand(input, &Names::turnstile(input)?, Role::Resource))
}

/// Declares an event by its attributes, which are those of [`Resource`]. Any type can be an event
/// without it.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Event, attributes(turnstile))]
pub fn event(input: TokenStream) -> TokenStream {
    run(input, |input| declaration::expand(input, &Names::turnstile(input)?, Role::Event))
}

/// Makes a type a relation. It takes the attributes of [`Resource`] but for `outside_simulation`, and
/// these:
///
/// | In `#[turnstile(..)]` | Effect |
/// |---|---|
/// | `many_targets` | A source can have several targets |
/// | `acyclic` | A link that would close a cycle is refused |
/// | `on_delete = DeleteSources` | What deleting a target does: `Unlink`, which is the default, `DeleteSources` or `Refuse` |
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Relation, attributes(turnstile))]
pub fn relation(input: TokenStream) -> TokenStream {
    run(input, |input| declaration::expand(input, &Names::turnstile(input)?, Role::Relation))
}

/// Declares the resource `State<Self>` by the attributes of [`Resource`]. With `saved`, the component
/// `DeleteOnExit<Self>` is saved too, under the name `DeleteOnExit<Name>` and the same version.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(States, attributes(turnstile))]
pub fn states(input: TokenStream) -> TokenStream {
    run(input, |input| declaration::expand(input, &Names::turnstile(input)?, Role::State))
}

/// Declares a type that systems keep in a `Local`, by the attributes of [`Resource`]. Any type can be
/// kept there without it, but snapshots and saves refuse one that is not declared.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Local, attributes(turnstile))]
pub fn local(input: TokenStream) -> TokenStream {
    run(input, |input| declaration::expand(input, &Names::turnstile(input)?, Role::Local))
}

/// Makes a struct of system data usable as the data of a `System`.
///
/// The struct's first lifetime is the one for which the world is borrowed.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(SystemData, attributes(turnstile))]
pub fn system_data(input: TokenStream) -> TokenStream {
    run(input, |input| system_data::expand(input, &Names::turnstile(input)?))
}

/// Makes a struct or enum that holds entities saveable, by writing each entity as its marker.
///
/// The saved form is a generated type, `<Name>SaveloadData`. Conversion reaches into tuples,
/// arrays, `Option`, `Vec` and `VecDeque`, and into a `Box`, set or map whose type names `Entity`.
///
/// | Attribute on a field | Effect |
/// |---|---|
/// | `#[convert_save_load_as(Vec<Entity>)]` | Says what a type alias stands for |
/// | `#[convert_save_load_skip_convert]` | Clones the field into the saved form as it is |
/// | `#[convert_save_load_attr(serde(default))]` | Puts an attribute on the saved field or variant |
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(
    ConvertSaveload,
    attributes(
        convert_save_load_as,
        convert_save_load_attr,
        convert_save_load_skip_convert,
        turnstile
    )
)]
pub fn convert_saveload(input: TokenStream) -> TokenStream {
    run(input, |input| saveload::expand(input, &Names::turnstile(input)?))
}

/// Lets the handles inside a struct or enum be rewritten, for clones.
///
/// It reaches each `Entity` through tuples, arrays, `Option`, `Result`, `Box`, `Arc`, `Rc`, cells, sets,
/// maps, and any collection that lends its items mutably. It goes into any other type that is
/// `MapEntities`. Behind a type alias it finds a tuple of up to six, and inside one container a tuple of up to
/// three: give a larger shape a struct of its own. A value in an `Arc` or an `Rc` must be
/// `Clone`, and stays shared unless one of its handles changes.
///
/// A field with a handle that it cannot reach stops the build.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(MapEntities, attributes(turnstile))]
pub fn map_entities(input: TokenStream) -> TokenStream {
    run(input, |input| mapping::expand(input, &Names::turnstile(input)?))
}

/// Takes the place of `Serialize` and `Deserialize` on a struct or enum that holds handles.
///
/// It implements `Portable` and `MapEntities`, and honours `#[serde(..)]` attributes. It reaches each
/// `Entity` and each `Portable` type through tuples, arrays, `Option`, `Box`, `Vec`, `VecDeque`, sets
/// and maps. Those must be spelled out: it cannot see through a type alias.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Portable, attributes(serde, turnstile))]
pub fn portable(input: TokenStream) -> TokenStream {
    run(input, |input| portable::expand(input, &Names::turnstile(input)?))
}

/// Makes a struct of components and other bundles a bundle.
///
/// The fields' types must be at least as visible as the struct.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Bundle, attributes(turnstile))]
pub fn bundle(input: TokenStream) -> TokenStream {
    run(input, |input| bundle::expand(input, &Names::turnstile(input)?))
}

/// Makes a struct of parameters usable as one parameter of a function system.
///
/// The struct takes at most one lifetime, and states the bounds that its fields need. It is a
/// `ReadOnlyParam` if all its fields are.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Param, attributes(turnstile))]
pub fn param(input: TokenStream) -> TokenStream {
    run(input, |input| param::expand(input, &Names::turnstile(input)?))
}

/// Makes a unit struct, or an enum without fields, a label called `Name` or `Enum::Variant`.
///
/// Through the re-export of an engine, add its path: `#[turnstile(crate = "engine::ecs")]`.
#[proc_macro_derive(Label, attributes(turnstile))]
pub fn label(input: TokenStream) -> TokenStream {
    run(input, |input| label::expand(input, &Names::turnstile(input)?))
}

/// Makes the methods of an `impl` block that are marked `#[method]` callable by name. A type has one
/// such block.
///
/// | In a method | Rule |
/// |---|---|
/// | The receiver | `&self` or `&mut self` |
/// | `&World`, `&mut World` | It gets the world, and is not among the caller's arguments |
/// | Other parameters, and the result | Any `Portable` type, a container of those, or a shared reference to either |
/// | A result that is spelled `Result<T, E>` | An `Err` is the call's error |
///
/// Through the re-export of an engine, add its path: `#[methods(crate = "engine::scene")]`.
#[cfg(feature = "scene")]
#[proc_macro_attribute]
pub fn methods(options: TokenStream, block: TokenStream) -> TokenStream {
    methods::expand(options.into(), syn::parse_macro_input!(block)).into()
}

/// Sends the fields of a component that are marked `#[gpu]` to the GPU. Beside `#[derive(Component)]`,
/// it needs no further call.
///
/// | On a field | Effect |
/// |---|---|
/// | `#[gpu]` | It is in the component's row, which is sent whenever the component is written |
/// | `#[gpu(once)]` | It is in a second row, which is sent when the component is inserted or enabled |
/// | `#[gpu(cast = [f32; 3])]` | It is another crate's `Pod` type, with the bytes of this one |
///
/// A row holds its fields in order, with no padding. If WGSL would pad them, the type does not compile.
/// In WGSL, a tuple's fields are `item0` and so on, and a reserved name such as `target` gains a `_`.
///
/// Through the re-export of an engine, add its path to the type: `#[gpu(crate = "engine::gpu")]`.
#[cfg(feature = "gpu")]
#[proc_macro_derive(Mirrored, attributes(gpu))]
pub fn mirrored(input: TokenStream) -> TokenStream {
    run(input, mirrored::expand)
}

/// `Component`, for crates that know Turnstile as `specs`.
#[doc(hidden)]
#[proc_macro_derive(SpecsComponent, attributes(storage))]
pub fn specs_component(input: TokenStream) -> TokenStream {
    run(input, |input| component::expand(input, &Names::InScope))
}

/// `SystemData`, for crates that know Turnstile as `specs`.
#[doc(hidden)]
#[proc_macro_derive(SpecsSystemData)]
pub fn specs_system_data(input: TokenStream) -> TokenStream {
    run(input, |input| system_data::expand(input, &Names::specs_if_listed()))
}

/// `ConvertSaveload`, for crates that know Turnstile as `specs`.
#[doc(hidden)]
#[proc_macro_derive(
    SpecsConvertSaveload,
    attributes(convert_save_load_as, convert_save_load_attr, convert_save_load_skip_convert)
)]
pub fn specs_convert_saveload(input: TokenStream) -> TokenStream {
    run(input, |input| saveload::expand(input, &Names::InScope))
}

fn run(
    input: TokenStream,
    expand: impl FnOnce(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = syn::parse(input).and_then(|input| expand(&input));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    use super::*;

    #[track_caller]
    fn assert_refused(result: syn::Result<proc_macro2::TokenStream>, advice: &str) {
        let message = result.expect_err("the input was accepted").to_string();
        assert!(message.contains(advice), "{message}");
    }

    #[test]
    fn misuse_is_answered_with_the_remedy() {
        let names = &Names::InScope;
        let choice = parse_quote! { enum Choice { Some(u8) } };
        let unit = parse_quote! { struct Unit; };
        let borrowing = parse_quote! { struct Both<'a, 'b>(&'a u8, &'b u8); };
        let stored_twice = parse_quote! { #[storage(A)] #[storage(B)] struct Hp; };
        let stored_nowhere = parse_quote! { #[storage] struct Hp; };

        assert_refused(bundle::expand(&choice, names), "`Choice` a struct");
        assert_refused(label::expand(&choice, names), "remove the fields");
        assert_refused(label::expand(&borrowing, names), "remove the fields");
        assert_refused(param::expand(&borrowing, names), "one lifetime");
        assert_refused(system_data::expand(&unit, names), "`Unit<'a>`");
        assert_refused(component::expand(&stored_twice, names), "keep one");
        assert_refused(component::expand(&stored_nowhere, names), "#[storage(VecStorage)]");
        let declared = |input, role| declaration::expand(&input, names, role);
        let acyclic = parse_quote! { #[turnstile(acyclic)] struct Hit; };
        let generic = parse_quote! { #[turnstile(rewound)] struct Pool<T>(T); };
        assert_refused(declared(acyclic, Role::Event), "only a relation");
        assert_refused(declared(generic, Role::Resource), "`world.declare_resource`");
        assert_refused(saveload::expand(&unit, names), "derive `Clone`");
        assert_refused(saveload::expand(&borrowing, names), "owned type");
    }

    #[test]
    fn a_bad_path_to_the_library_is_answered_with_the_remedy() {
        let refused = |input, advice| {
            assert_refused(Names::turnstile(&input).map(|names| names.item("World")), advice);
        };
        let usage = r#"#[turnstile(crate = "engine::ecs")]"#;
        refused(parse_quote! { #[turnstile(krate = "a")] struct Hp; }, usage);
        refused(parse_quote! { #[turnstile(crate)] struct Hp; }, usage);
        refused(parse_quote! { #[turnstile(crate = a::b)] struct Hp; }, usage);
        refused(parse_quote! { #[turnstile(crate = "my-ecs")] struct Hp; }, usage);
        refused(parse_quote! { #[turnstile(crate = "a", crate = "b")] struct Hp; }, "keep one");
    }
}
