//! An exact nearest-neighbour index that grows a point at a time: a k-d tree of bounding boxes.
//!
//! Answers never depend on the tree's shape, so a worker whose copy is ahead of a task's view
//! gets the same ones as any other.

use std::array::from_fn;

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

use super::View;

pub(super) const LANES: usize = 16;
const LEAF_POINTS: usize = 128;
/// The coordinate that fills a leaf's unused lanes.
const FAR: f32 = 1e18;
/// A box's distance is summed in another order than a point's, so it may round the other way.
const ROUNDING_SLACK: f32 = 0.9999;

pub(super) type Point = [f32; LANES];

pub(super) fn squared_distance(a: &Point, b: &Point) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Sixteen points, shape `[axis][point]`.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Block(pub [[f32; LANES]; LANES]);

impl Block {
    pub const EMPTY: Self = Self([[FAR; LANES]; LANES]);

    /// Appends the `count`th point to `blocks`.
    pub fn append(blocks: &mut Vec<Self>, count: usize, point: &Point) {
        blocks.resize(count / LANES + 1, Self::EMPTY);
        for (axis, value) in blocks[count / LANES].0.iter_mut().zip(point) {
            axis[count % LANES] = *value;
        }
    }

    #[inline(always)]
    pub fn squared_distances<S: Simd>(&self, simd: S, point: &Point) -> f32x16<S> {
        let mut sums = [f32x16::splat(simd, 0.0); 4];
        for (axis, (values, &own)) in self.0.iter().zip(point).enumerate() {
            let gap = f32x16::from_slice(simd, values) - own;
            sums[axis % 4] = gap.mul_add_precise(gap, sums[axis % 4]);
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }
}

#[derive(Clone, Copy)]
struct Bounds {
    low: Point,
    high: Point,
}

struct Node {
    bounds: Bounds,
    /// The first and last positions below this node.
    oldest: u32,
    newest: u32,
    content: Content,
}

enum Content {
    Leaf {
        positions: Vec<u32>,
        blocks: Vec<Block>,
    },
    /// The children are nodes `first` and `first + 1`.
    Branch {
        axis: usize,
        threshold: f32,
        first: usize,
    },
}

impl Node {
    fn empty() -> Self {
        let bounds = Bounds { low: [FAR; LANES], high: [-FAR; LANES] };
        Self {
            bounds,
            oldest: u32::MAX,
            newest: 0,
            content: Content::Leaf { positions: Vec::new(), blocks: Vec::new() },
        }
    }

    fn add(&mut self, position: u32, point: &Point) {
        let Bounds { low, high } = self.bounds;
        self.bounds = Bounds {
            low: from_fn(|axis| if point[axis] < low[axis] { point[axis] } else { low[axis] }),
            high: from_fn(|axis| if point[axis] > high[axis] { point[axis] } else { high[axis] }),
        };
        self.oldest = self.oldest.min(position);
        self.newest = position;
        if let Content::Leaf { positions, blocks } = &mut self.content {
            Block::append(blocks, positions.len(), point);
            positions.push(position);
        }
    }
}

pub(super) struct Index {
    nodes: Vec<Node>,
}

impl Default for Index {
    fn default() -> Self {
        Self { nodes: vec![Node::empty()] }
    }
}

impl Index {
    /// Adds a point, whose position must be past all others.
    pub fn insert(&mut self, position: u32, point: &Point) {
        let mut at = 0;
        loop {
            self.nodes[at].add(position, point);
            match self.nodes[at].content {
                Content::Branch { axis, threshold, first } => {
                    at = first + usize::from(point[axis] >= threshold)
                }
                Content::Leaf { ref positions, .. }
                    if positions.len().is_multiple_of(LEAF_POINTS) =>
                {
                    return self.split(at);
                }
                Content::Leaf { .. } => return,
            }
        }
    }

    /// Halves a leaf at the mean of its most varied axis, unless all its points coincide.
    fn split(&mut self, at: usize) {
        let Content::Leaf { positions, blocks } = &self.nodes[at].content else { return };
        let values = |axis: usize| blocks.iter().flat_map(move |block| block.0[axis]);
        let means: Point = from_fn(|axis| values(axis).sum::<f32>() / positions.len() as f32);
        let variances: Point =
            from_fn(|axis| values(axis).map(|value| (value - means[axis]).powi(2)).sum());
        let axis = (0..LANES).max_by(|&a, &b| variances[a].total_cmp(&variances[b])).unwrap_or(0);

        let mut halves = [Node::empty(), Node::empty()];
        for (index, &position) in positions.iter().enumerate() {
            let point: Point = from_fn(|axis| blocks[index / LANES].0[axis][index % LANES]);
            halves[usize::from(point[axis] >= means[axis])].add(position, &point);
        }
        if halves.iter().all(|half| half.oldest != u32::MAX) {
            self.nodes[at].content =
                Content::Branch { axis, threshold: means[axis], first: self.nodes.len() };
            self.nodes.extend(halves);
        }
    }

    /// Calls `found` with the position and squared distance of points in `view` that are nearer
    /// than the squared `reach`. What `found` returns is the reach from then on.
    pub fn search(
        &self,
        point: &Point,
        view: &View,
        reach: f32,
        found: impl FnMut(u32, f32) -> f32,
    ) {
        dispatch!(Level::new(), simd => self.search_with(simd, point, view, reach, found));
    }

    #[inline(always)]
    fn search_with<S: Simd>(
        &self,
        simd: S,
        point: &Point,
        view: &View,
        mut reach: f32,
        mut found: impl FnMut(u32, f32) -> f32,
    ) {
        let own = f32x16::from_slice(simd, point);
        let start = view.start();
        let end = view.end();
        // Each node waits with the least squared distance that a point below it can have.
        let mut waiting = Vec::with_capacity(32);
        waiting.push((0, 0.0));
        while let Some((at, least)) = waiting.pop() {
            let node: &Node = &self.nodes[at];
            if least * ROUNDING_SLACK >= reach || node.newest < start || node.oldest >= end {
                continue;
            }
            match &node.content {
                &Content::Branch { first, .. } => {
                    let mut children = [(first, 0.0), (first + 1, 0.0)];
                    for (child, least) in &mut children {
                        let Bounds { low, high } = &self.nodes[*child].bounds;
                        let low = f32x16::from_slice(simd, low);
                        let high = f32x16::from_slice(simd, high);
                        let gap = own - own.max(low).min(high);
                        *least = (gap * gap).reduce_sum();
                    }
                    let nearer = usize::from(children[1].1 < children[0].1);
                    waiting.extend([children[1 - nearer], children[nearer]]);
                }
                Content::Leaf { positions, blocks } => {
                    for (block, positions) in blocks.iter().zip(positions.chunks(LANES)) {
                        let distances = block.squared_distances(simd, point);
                        let mut within =
                            distances.simd_lt(reach).to_bitmask() & ((1 << positions.len()) - 1);
                        while within != 0 {
                            let lane = within.trailing_zeros() as usize;
                            within &= within - 1;
                            if distances[lane] < reach && view.contains(positions[lane]) {
                                reach = found(positions[lane], distances[lane]);
                            }
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn search_finds_the_nearest_point_in_view() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut random_point = || from_fn(|axis| rng.random_range(0.0..20.0) / (1 + axis) as f32);
        let mut points: Vec<Point> = (0..3000).map(|_| random_point()).collect();
        points.splice(..300, vec![points[0]; 300]);
        let mut index = Index::default();
        for (position, point) in (0..).zip(&points) {
            index.insert(position, point);
        }
        let mut gapped = View::first(1000).since(280);
        gapped.extend(2000..2500);

        for view in [View::first(3000), gapped] {
            for _ in 0..200 {
                let query = random_point();
                let mut nearest = f32::MAX;
                index.search(&query, &view, f32::MAX, |_, distance| {
                    nearest = distance;
                    distance
                });
                let plain = view
                    .positions()
                    .map(|at| squared_distance(&points[at as usize], &query))
                    .fold(f32::MAX, f32::min);
                assert!((nearest - plain).abs() < 1e-4 * plain, "{nearest} is not {plain}");
            }
        }
    }
}
