//! The tests of one box, on which the brute-force model rests, against values worked out beforehand.

use std::array::from_fn;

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

/// Every vector of whole numbers up to `most` on each axis, but zero.
fn lattice(most: i8) -> impl Iterator<Item = [f32; 3]> {
    let line = move || (-most..=most).map(f32::from);
    let all = line().flat_map(move |x| line().flat_map(move |y| line().map(move |z| [x, y, z])));
    all.filter(|&it| it != [0.0; 3])
}

#[test]
fn a_ray_hits_the_point_corner_or_edge_that_it_is_aimed_at() {
    for (origin, scale) in [([0.0; 3], 1.0), ([7.0, -900.0, 0.5], 13.0), ([0.3, 0.1, -5.7], 0.37)] {
        for step in lattice(9) {
            let target: [f32; 3] = from_fn(|axis| origin[axis] + step[axis] * scale);
            let way: [f32; 3] = from_fn(|axis| target[axis] - origin[axis]);
            let length = point(target).distance_to(origin);
            let ([x, y, z], unit) = (target, way.map(|part| part / length));
            let corner = Bounds::new([x, y - 1.0, z], [x + 1.0, y, z + 1.0]);
            let edge = Bounds::new([x, y, z - 1.0], [x, y, z + 1.0]);
            for ray in [Ray::new(origin, way).up_to(length), Ray::new(origin, unit)] {
                for bounds in [point(target), corner, edge] {
                    let distance = ray.distance_to(&bounds);
                    assert!(
                        distance.is_some_and(|it| it <= length * 1.000_001),
                        "{ray:?} {bounds:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_ray_misses_what_it_clearly_passes() {
    for [x, y, z] in lattice(6).filter(|[x, ..]| *x != 0.0) {
        let ray = Ray::new([0.0; 3], [x, y, z]);
        assert_eq!(ray.distance_to(&point([x, y + 1e-4, z])), None);
        let short = point([x, y, z]).distance_to([0.0; 3]) * 0.999_99;
        assert_eq!(ray.up_to(short).distance_to(&point([x, y, z])), None);
    }
    let along = Ray::new([-2.0, 0.5, 0.5], [3.0, 0.0, 0.0]);
    assert_eq!(along.up_to(2.0_f32.next_down()).distance_to(&unit()), None);
}

#[test]
fn distances_are_right_at_every_scale() {
    for (m, n) in (60..140_u16).flat_map(|m| (1..m).map(move |n| (f32::from(m), f32::from(n)))) {
        assert_eq!(point([m * m - n * n, 0.0, 2.0 * m * n]).distance_to([0.0; 3]), m * m + n * n);
    }
    for scale in [-140, -80, 70, 120].map(|power| 2.0_f64.powi(power) as f32) {
        assert_eq!(point([3.0 * scale, 4.0 * scale, 0.0]).distance_to([0.0; 3]), 5.0 * scale);
    }
}

#[test]
fn a_frustum_keeps_what_lies_on_its_sides() {
    for [x, y, z] in lattice(3).map(|eye| eye.map(|it| 37.0 * it)) {
        let frustum = Frustum::new(perspective([x, y, z], 0.0, 1.0), DepthRange::ZeroToOne);
        for ahead in (1..30_u8).map(f32::from) {
            let sees = |across, up| frustum.overlaps(&point([x + across, y + up, z - ahead]));
            assert!(sees(ahead, ahead) && sees(-ahead, -ahead) && !sees(ahead + 0.01, 0.0));
        }
    }
}
