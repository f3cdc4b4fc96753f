// Lays out a graph with dagre, off the main thread. A node's `parent` and an edge's ends are positions among the nodes.
import { graphlib, layout } from "../vendor/dagre.js";

// dagre makes a node of every column that an edge crosses. Past this many, such edges are left to go straight.
const MAX_CROSSINGS = 400;
const [GROUP_HEAD, GROUP_MARGIN] = [28, 14];

/** For each edge, how many columns it crosses. */
function crossings(nodes, edges) {
  const into = Map.groupBy(edges, (edge) => edge.head);
  const columns = [];
  function column(at) {
    if (columns[at] !== undefined) return columns[at];
    // Edges between groups can form a circle.
    columns[at] = 0;
    return (columns[at] = Math.max(0, ...(into.get(at) ?? []).map((edge) => column(edge.tail) + 1)));
  }
  nodes.forEach((_, at) => column(at));
  return edges.map(({ tail, head }) => Math.abs(columns[head] - columns[tail] - 1));
}

function withDagre(nodes, edges, spacing, options) {
  const graph = new graphlib.Graph({ compound: nodes.some((node) => node.parent >= 0) });
  graph.setGraph({ rankdir: "LR", ...spacing });
  nodes.forEach(({ width, height }, at) => graph.setNode(`${at}`, width ? { width, height } : {}));
  nodes.forEach(({ parent }, at) => parent >= 0 && graph.setParent(`${at}`, `${parent}`));
  for (const { tail, head, width, height } of edges) graph.setEdge(`${tail}`, `${head}`, { width, height, labelpos: "c" });
  layout(graph, options);
  const boxes = nodes.map((_, at) => {
    const { x, y, width, height } = graph.node(`${at}`);
    return { x: x - width / 2, y: y - height / 2, width, height };
  });
  return { graph, boxes, width: graph.graph().width, height: graph.graph().height };
}

/** Where it makes no difference, dagre often lists a column from the bottom. This turns such a layout over. */
function upright(placed) {
  const { boxes, routes, height } = placed;
  const columns = Map.groupBy(boxes, (box) => Math.round(box.x + box.width / 2));
  const steps = [...columns.values()].flatMap((column) => column.slice(1).map((box, at) => Math.sign(box.y - column[at].y)));
  if (steps.reduce((sum, step) => sum + step, 0) >= 0) return placed;
  for (const box of boxes) box.y = height - box.y - box.height;
  for (const point of routes.flatMap((route) => [route, ...route.via])) point.y &&= height - point.y;
  return placed;
}

function fine(nodes, edges) {
  const crossed = crossings(nodes, edges);
  const routed = crossed.reduce((sum, each) => sum + each, 0) > MAX_CROSSINGS ? edges.filter((_, at) => !crossed[at]) : edges;
  const spacing = nodes.some((node) => node.parent >= 0) ? { nodesep: 26, edgesep: 22 } : { nodesep: 14, edgesep: 10 };
  const { graph, ...placed } = withDagre(nodes, routed, { ...spacing, ranksep: 44 });
  const routes = edges.map(({ tail, head, width }) => {
    const { points = [], x, y } = graph.edge(`${tail}`, `${head}`) ?? {};
    const via = points.slice(1, -1);
    // A short edge with no text looks better as one curve. One with text runs level through it.
    if (!width) return { via: via.length > 1 ? via : [] };
    return { via: via.flatMap((point) => (point.x === x ? [{ x: x - width / 2, y }, { x: x + width / 2, y }] : [point])), x, y };
  });
  return upright({ ...placed, routes });
}

/** dagre's time grows with the edges, so it gets one for each node: the middle one of those from the column before. */
function asTrees(nodes, edges) {
  const crossed = crossings(nodes, edges);
  const short = Map.groupBy(edges.filter((_, at) => !crossed[at]), (edge) => edge.head);
  const branches = [...short.values()].map((each) => each.find((edge) => edge.width) ?? each[(each.length - 1) >> 1]);
  return withDagre(nodes, branches, { nodesep: 14, ranksep: 80, ranker: "tight-tree" }, { disableOptimalOrderHeuristic: true });
}

/** Each group is laid out alone, and is then one node of the group around it. Edges go straight. */
function rough(nodes, edges) {
  const members = Map.groupBy(nodes.keys(), (at) => nodes[at].parent);
  const lineage = (at) => (at < 0 ? [] : [...lineage(nodes[at].parent), at]);
  const lifted = edges.map((edge) => {
    const [tails, heads] = [lineage(edge.tail), lineage(edge.head)];
    const depth = tails.findIndex((at, level) => at !== heads[level]);
    return { ...edge, tail: tails[depth], head: heads[depth] };
  });
  const within = Map.groupBy(lifted, (edge) => nodes[edge.tail].parent);
  // Groups that a loop has made are alike.
  const byShape = new Map();
  const boxes = [];

  function measure(group) {
    const inside = members.get(group);
    const sizes = inside.map((at) => (members.has(at) ? measure(at) : { width: nodes[at].width, height: nodes[at].height }));
    const links = (within.get(group) ?? []).map((edge) => ({ ...edge, tail: inside.indexOf(edge.tail), head: inside.indexOf(edge.head) }));
    const shape = JSON.stringify([sizes, links]);
    if (!byShape.has(shape)) byShape.set(shape, asTrees(sizes, links));
    const placed = byShape.get(shape);
    inside.forEach((at, position) => (boxes[at] = { ...placed.boxes[position] }));
    return { width: placed.width + 2 * GROUP_MARGIN, height: placed.height + GROUP_HEAD + GROUP_MARGIN };
  }

  const size = measure(-1);
  // A group comes before its members.
  nodes.forEach(({ parent }, at) => {
    boxes[at].x += (boxes[parent]?.x ?? 0) + GROUP_MARGIN;
    boxes[at].y += (boxes[parent]?.y ?? 0) + GROUP_HEAD;
  });
  return { ...size, boxes, routes: edges.map(() => ({ via: [] })) };
}

onmessage = ({ data }) => {
  const { nodes, edges, large } = JSON.parse(data);
  postMessage({ ...(large ? rough : fine)(nodes, edges), large });
};
