//! Layouts that must not compile. Stable rustdoc does not check an error's code, so each has a twin that
//! compiles, and that differs only in the fault.

macro_rules! refused {
    ($($name:ident: $code:ident { $($wrong:tt)* } twin { $($right:tt)* })*) => {$(
        #[doc = concat!("```compile_fail,", stringify!($code), "\n", program!($($wrong)*), "\n```")]
        #[doc = concat!("```\n", program!($($right)*), "\n```")]
        struct $name;
    )*};
}

macro_rules! program {
    ($($body:tt)*) => {
        concat!(
            "use turnstile_ecs::prelude::*;
            use turnstile_gpu::*;
            #[derive(Component, Mirrored)] ",
            stringify!($($body)*)
        )
    };
}

refused! {
    AVectorAfterAScalar: E0080
    { struct Row(#[gpu] f32, #[gpu] [f32; 3]); }
    twin { struct Row(#[gpu] [f32; 3], #[gpu] f32); }

    AVec3AtTheEnd: E0080
    { struct Row(#[gpu(once)] [f32; 3], #[gpu] f32); }
    twin { struct Row(#[gpu(once)] [f32; 3], #[gpu(once)] f32); }

    ColumnsOfThree: E0277
    { struct Row(#[gpu] [[f32; 3]; 4]); }
    twin { struct Row(#[gpu] [[f32; 4]; 3]); }

    ACastToAnotherSize: E0080
    { struct Row(#[gpu(cast = u32)] u64); Row(0).row(); }
    twin { struct Row(#[gpu(cast = [u32; 2])] u64); Row(0).row(); }

    PartOfAWord: E0080
    { struct Row(#[gpu] u32); World::new().declare::<Row>(|it| mirrored_as(it, |_| 0_u16)); }
    twin { struct Row(#[gpu] u32); World::new().declare::<Row>(|it| mirrored_as(it, |_| 0_u32)); }
}
