// Lays out a graph with dagre, off the main thread.
import { graphlib, layout } from "../vendor/dagre.js";

// dagre makes a node of every column that an edge crosses. Past this many, such edges are left to go straight.
const MAX_CROSSINGS = 400;

function routed(nodes, edges) {
  const column = nodes.map(() => 0);
  for (const { tail, head } of edges) column[head] = Math.max(column[head], column[tail] + 1);
  const crossed = ({ tail, head }) => Math.max(0, column[head] - column[tail] - 1);
  return edges.reduce((sum, edge) => sum + crossed(edge), 0) > MAX_CROSSINGS ? edges.filter((edge) => !crossed(edge)) : edges;
}

function arrange({ nodes, edges, large }) {
  const compound = nodes.some((node) => node.parent >= 0);
  const graph = new graphlib.Graph({ compound });
  const ranker = large ? "tight-tree" : "network-simplex";
  graph.setGraph({ rankdir: "LR", nodesep: compound ? 26 : 14, ranksep: large ? 80 : 44, edgesep: compound ? 22 : 10, ranker });
  nodes.forEach(({ width, height }, at) => graph.setNode(`${at}`, width ? { width, height } : {}));
  nodes.forEach(({ parent }, at) => parent >= 0 && graph.setParent(`${at}`, `${parent}`));
  for (const edge of routed(nodes, edges)) {
    graph.setEdge(`${edge.tail}`, `${edge.head}`, { width: edge.width, height: edge.height, labelpos: "c" });
  }
  // Without that step a group would not enclose its tasks.
  layout(graph, { disableOptimalOrderHeuristic: large && !compound });
  const boxes = nodes.map((_, at) => {
    const { x, y, width, height } = graph.node(`${at}`);
    return { x: x - width / 2, y: y - height / 2, width, height };
  });
  const routes = edges.map(({ tail, head, width }) => {
    const { points = [], x, y } = graph.edge(`${tail}`, `${head}`) ?? {};
    const via = points.slice(1, -1);
    // A short edge with no text looks better as one curve. One with text runs level through it.
    if (!width) return { via: via.length > 1 ? via : [] };
    return { via: via.flatMap((point) => (point.x === x ? [{ x: x - width / 2, y }, { x: x + width / 2, y }] : [point])), x, y };
  });
  return { boxes, routes, large, width: graph.graph().width, height: graph.graph().height };
}

onmessage = ({ data }) => postMessage(arrange(JSON.parse(data)));
