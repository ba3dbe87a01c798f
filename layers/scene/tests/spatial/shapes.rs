//! The tests of one box, on which the brute-force model rests, against values worked out beforehand.

use turnstile_scene::{Bounds, DepthRange, Frustum, Ray};

use crate::model::{INF, perspective};

fn unit() -> Bounds {
    Bounds::new([0.0; 3], [1.0; 3])
}

fn point(at: [f32; 3]) -> Bounds {
    Bounds::new(at, at)
}

#[test]
fn boxes_include_their_faces() {
    assert!(unit().overlaps(&point([1.0; 3])) && unit().overlaps(&point([-0.0; 3])));
    assert!(!unit().overlaps(&point([1.0, 1.0_f32.next_up(), 1.0])));
    assert_eq!(unit().distance_to([0.5, 1.0, 0.5]), 0.0);
    assert_eq!(unit().distance_to([4.0, -4.0, 0.5]), 5.0);
}

#[test]
fn an_empty_box_meets_nothing_and_an_infinite_one_everything() {
    let (all, ray) = (Bounds::new([-INF; 3], [INF; 3]), Ray::new([0.5; 3], [1.0, 0.0, 0.0]));
    let frustum = Frustum::new(perspective([0.5, 0.5, 9.0], 0.0, 1.0), DepthRange::ZeroToOne);
    for empty in
        [Bounds::new([0.0; 3], [1.0, -1.0, 1.0]), Bounds::new([0.0, f32::NAN, 0.0], [1.0; 3])]
    {
        assert!(empty.is_empty() && !empty.overlaps(&all) && !all.overlaps(&empty));
        assert!(!frustum.overlaps(&empty));
        assert_eq!((empty.distance_to([0.0; 3]), ray.distance_to(&empty)), (INF, None));
    }
    assert!(all.overlaps(&unit()) && all.overlaps(&point([INF; 3])) && frustum.overlaps(&all));
    assert_eq!((all.distance_to([INF; 3]), ray.distance_to(&all)), (0.0, Some(0.0)));
    assert_eq!(all.centre(), [0.0; 3].into());
}

#[test]
fn a_ray_measures_in_the_units_of_the_world() {
    let distance = |origin: [f32; 3], way: [f32; 3]| Ray::new(origin, way).distance_to(&unit());
    for length in [1e-42, 1.0, 1e38] {
        assert_eq!(distance([-2.0, 0.5, 0.5], [length, 0.0, 0.0]), Some(2.0));
        assert_eq!(distance([-2.0, 0.5, 0.5], [-length, 0.0, 0.0]), None);
    }
    assert_eq!(distance([4.0, 4.5, 0.5], [-3.0, -4.0, 0.0]), Some(5.0));
    for zero in [0.0, -0.0] {
        assert_eq!(distance([-2.0, 0.0, 1.0], [1.0, zero, zero]), Some(2.0));
        assert_eq!(distance([-2.0, 0.0, 1.1], [1.0, zero, zero]), None);
    }
    for useless in [0.0, INF, f32::NAN] {
        assert_eq!(distance([0.5; 3], [useless, 0.0, 0.0]), None);
    }
    let ray = Ray::new([-2.0, 0.5, 0.5], [1.0, 0.0, 0.0]);
    let ends = [2.0, INF, 1.9, -1.0, f32::NAN].map(|end| ray.up_to(end).distance_to(&unit()));
    assert_eq!(ends, [Some(2.0), Some(2.0), None, None, None]);
}

#[test]
fn every_convention_of_depth_gives_the_same_frustum() {
    use DepthRange::{MinusOneToOne, ZeroToOne};
    // The near plane is at 1, and the far one at 9 or nowhere.
    let conventions = [
        (ZeroToOne, -1.125, -1.125, false),
        (ZeroToOne, 0.125, 1.125, false),
        (MinusOneToOne, -1.25, -2.25, false),
        (MinusOneToOne, 1.25, 2.25, false),
        (ZeroToOne, -1.0, -1.0, true),
        (ZeroToOne, 0.0, 1.0, true),
        (MinusOneToOne, -1.0, -2.0, true),
    ];
    for (depth, scale, offset, is_endless) in conventions {
        let frustum = Frustum::new(perspective([10.0, 20.0, 30.0], scale, offset), depth);
        let sees =
            |[x, y, ahead]: [f32; 3]| frustum.overlaps(&point([10.0 + x, 20.0 + y, 30.0 - ahead]));
        assert!(
            [[0.0, 0.0, 1.0], [0.0, 0.0, 9.0], [4.9, -4.9, 5.0], [-4.9, 4.9, 5.0]].map(sees)
                == [true; 4]
        );
        assert!(
            [[0.0, 0.0, 0.9], [0.0, 0.0, -5.0], [5.1, 0.0, 5.0], [0.0, -5.1, 5.0]].map(sees)
                == [false; 4]
        );
        assert_eq!([[0.0, 0.0, 9.1], [0.0, 0.0, 1e30]].map(sees), [is_endless; 2]);
    }
}

#[test]
fn a_matrix_that_is_no_projection_sees_nothing() {
    for value in [0.0, INF, f32::NAN] {
        assert!(!Frustum::new([value; 16], DepthRange::ZeroToOne).overlaps(&unit()));
    }
}

#[test]
fn bounds_are_laid_out_for_a_shader() {
    let words: [u32; 8] =
        bytemuck::cast(Bounds::new([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]).on_layers(7));
    let [a, b, c, d, e, f] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_bits);
    assert_eq!(words, [a, b, c, 7, d, e, f, 0]);
}
