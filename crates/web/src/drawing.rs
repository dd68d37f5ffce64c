//! Lays the dependency graph out from left to right, each task after those it waits for.

use std::collections::HashSet;

use askama::Template;
use donegate_domain::review::judge::SIMULATED_LABEL;
use donegate_domain::task::Summary;
use donegate_services::{Graph, Link};

use crate::page;

const WIDTH: usize = 184;
const HEIGHT: usize = 70;
const COLUMN_GAP: usize = 44;
const ROW_GAP: usize = 16;
/// The straight end of an edge, which leaves room for its arrowhead.
const ARROW: usize = 8;

#[derive(Template)]
#[template(path = "graph.html")]
pub struct Drawing {
    pub boxes: Vec<Placed>,
    /// Blocking ones last, so that they lie on top.
    edges: Vec<(Link, String)>,
    width: usize,
    height: usize,
}

pub struct Placed {
    task: Summary,
    is_blocked: bool,
    /// The titles of the unfinished tasks that it waits for.
    waits_for: String,
    x: usize,
    y: usize,
}

impl Drawing {
    pub fn of(graph: &Graph) -> Self {
        let corner = |(column, row): (usize, usize)| {
            (column * (WIDTH + COLUMN_GAP), row * (HEIGHT + ROW_GAP))
        };
        let corners: Vec<(usize, usize)> = cells(graph).into_iter().map(corner).collect();
        let mut boxes = Vec::new();
        let mut edges = Vec::new();
        for (node, &(x, y)) in graph.nodes.iter().zip(&corners) {
            edges
                .extend(node.after.iter().map(|&(from, link)| (link, path(corners[from], (x, y)))));
            let unmet = node.after.iter().filter(|(_, link)| *link != Link::Met);
            let waits_for = donegate_domain::text::list(
                unmet.map(|(from, _)| page::line(&graph.nodes[*from].task.title)),
                3,
            );
            boxes.push(Placed {
                task: node.task.clone(),
                is_blocked: node.is_blocked,
                waits_for,
                x,
                y,
            });
        }
        edges.sort();
        boxes.sort_by_key(|placed| (placed.y, placed.x));
        let width = corners.iter().map(|(x, _)| x + WIDTH).max().unwrap_or_default();
        let height = corners.iter().map(|(_, y)| y + HEIGHT + ROW_GAP).max().unwrap_or_default();
        Self { boxes, edges, width, height }
    }
}

/// The column and row of each node. Tasks that are joined stay together, and each group starts below the last.
fn cells(graph: &Graph) -> Vec<(usize, usize)> {
    let count = graph.nodes.len();
    let mut columns = vec![None; count];
    let columns: Vec<usize> = (0..count).map(|node| column(graph, node, &mut columns)).collect();
    let mut groups: Vec<usize> = (0..count).collect();
    for (node, from) in graph
        .nodes
        .iter()
        .enumerate()
        .flat_map(|(node, it)| it.after.iter().map(move |(from, _)| (node, *from)))
    {
        let kept = groups[node].min(groups[from]);
        let merged = groups[node].max(groups[from]);
        groups.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
    }
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|node| (groups[*node], columns[*node]));
    let mut rows = vec![0; count];
    let mut taken = HashSet::new();
    let mut top = 0;
    for group in order.chunk_by(|one, other| groups[*one] == groups[*other]) {
        for &node in group {
            let beside = graph.nodes[node].after.iter().map(|(from, _)| rows[*from]).min();
            rows[node] = beside.unwrap_or_default().max(top);
            while !taken.insert((columns[node], rows[node])) {
                rows[node] += 1;
            }
        }
        top = group.iter().map(|node| rows[*node] + 1).max().unwrap_or(top);
    }
    columns.into_iter().zip(rows).collect()
}

fn column(graph: &Graph, node: usize, known: &mut [Option<usize>]) -> usize {
    if let Some(column) = known[node] {
        return column;
    }
    // Set first, so that a cycle ends here.
    known[node] = Some(0);
    let after =
        graph.nodes[node].after.iter().map(|(from, _)| column(graph, *from, known) + 1).max();
    *known[node].insert(after.unwrap_or_default())
}

/// An edge that skips a column runs between the rows, so that no box hides it.
fn path((from_x, from_y): (usize, usize), (to_x, to_y): (usize, usize)) -> String {
    let curve = |x: usize, y: usize, end: usize| {
        let middle = x + (COLUMN_GAP - ARROW) / 2;
        format!("C{middle} {y} {middle} {end} {} {end}", x + COLUMN_GAP - ARROW)
    };
    let x = from_x + WIDTH;
    let y = from_y + HEIGHT / 2;
    let end = to_y + HEIGHT / 2;
    if to_x <= x + COLUMN_GAP {
        return format!("M{x} {y}{}H{to_x}", curve(x, y, end));
    }
    let lane = from_y + HEIGHT + ROW_GAP / 2;
    let last_gap = to_x - COLUMN_GAP;
    format!("M{x} {y}{}H{last_gap}{}H{to_x}", curve(x, y, lane), curve(last_gap, lane, end))
}
