//! The limit: the same arithmetic over plain slices, with the default instruction set.

use bench_kit::{
    Entry, Library, Routine, Work, by_shape, kernels::advance, population::Mix, work::Join,
};

pub fn enter(work: Work) -> Vec<Entry> {
    match work {
        Work::Join(case) if matches!(case.population.mix, Mix::Only(_)) => {
            vec![Library::Reference.entry("slices", move || join(case))]
        }
        _ => Vec::new(),
    }
}

fn join(case: Join) -> Routine {
    let count = case.population.count;
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {{
            let mut a = vec![[1.0; $n]; count];
            $(let $name = a.clone();)*
            Routine::repeat(move || {
                // Equal lengths, known up front, remove the bounds checks.
                let a = &mut a[..count];
                $(let $name = &$name[..count];)*
                for i in 0..count {
                    advance(&mut a[i], [$(&$name[i]),*]);
                }
            })
        }};
    }
    by_shape!(case.shape, join)
}
