//! Thread-safety bounds that apply only with the `parallel` feature.

macro_rules! bound_when_parallel {
    ($name:ident: $bound:ident) => {
        #[doc = concat!("[`", stringify!($bound), "`] with the `parallel` feature, and any type without it.")]
        #[cfg(feature = "parallel")]
        pub trait $name: $bound {}
        #[cfg(feature = "parallel")]
        impl<T: $bound + ?Sized> $name for T {}

        #[doc = concat!("[`", stringify!($bound), "`] with the `parallel` feature, and any type without it.")]
        #[cfg(not(feature = "parallel"))]
        pub trait $name {}
        #[cfg(not(feature = "parallel"))]
        impl<T: ?Sized> $name for T {}
    };
}

bound_when_parallel!(MaybeSend: Send);
bound_when_parallel!(MaybeSync: Sync);
