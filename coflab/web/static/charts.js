// Draws what web/charts.py describes. A point is [x, y, value, id, title, remark].
await new Promise((onload, onerror) => {
  document.head.append(Object.assign(document.createElement("script"), { src: new URL("vendor/echarts.min.js", import.meta.url), onload, onerror }));
});

const INK = "#1b2733", BLUE = "#0072b2", ORANGE = "#e69f00", VERMILION = "#d55e00";
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
// Every kind of point has its own shape too, so that none relies on colour.
const MARKS = {
  measured: ["circle", "#fff", 9], pending: ["diamond", ORANGE, 11], failed: ["triangle", INK, 9], literature: ["rect", "#cc79a7", 7],
  "beaten, or past a threshold": ["circle", "#fff", 9], "on the front": ["diamond", BLUE, 15], fitted: ["circle", BLUE, 10], "left out": ["circle", "#fff", 10],
  "below the limit": ["path://M0 0h10L5 10z", "#fff", 9],
};
// The progress chart has no coloured background, so its measured points are filled.
const ROUND_MARKS = { ...MARKS, measured: ["circle", BLUE, 8] };
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
const MOST_LABELS = 60;
const FONT = 13; // Pixels: the least that is easy to read on a phone.
const NARROW = 480; // Pixels. A chart that is narrower gets fewer ticks.
// Each part of a chart has its own default size, so a theme has to name them all.
const TEXT = { fontSize: FONT }, AXIS_TEXT = { axisLabel: TEXT, nameTextStyle: TEXT };
const THEME = { textStyle: TEXT, valueAxis: AXIS_TEXT, categoryAxis: AXIS_TEXT, legend: { textStyle: TEXT }, visualMap: { textStyle: TEXT } };

function inTwoLines(text) {
  const at = text.indexOf(" ", text.length / 2);
  return at < 0 ? text : `${text.slice(0, at)}\n${text.slice(at + 1)}`;
}

function axis(data, side, width) {
  const name = { name: data[side], nameLocation: "middle", nameGap: side === "x" ? 27 : 56, nameTextStyle: { color: INK } };
  if (data.kind === "map") return { show: false, scale: true };
  if (data.kind === "rounds" && side === "x") {
    const [first, last] = data.span, step = Math.ceil((last - first + 1) / (width / 60));
    const customValues = Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, at) => first + at * step);
    const formatter = (round) => round ? String(round) : "before";
    return { ...name, min: first - 0.55, max: last + 0.55, splitLine: { show: false }, axisTick: { customValues }, axisLabel: { customValues, formatter } };
  }
  const numbers = { ...name, splitNumber: side === "x" && width < NARROW ? 3 : 5, axisLine: { onZero: false }, axisLabel: { hideOverlap: true } };
  if (data.kind === "front") return { ...numbers, scale: true, boundaryGap: ["8%", "8%"] };
  if (data.kind !== "heat") return numbers;
  const labels = { type: "category", axisTick: { show: false }, axisLabel: { color: INK, width: 72, overflow: "truncate", rotate: side === "x" ? 60 : 0 } };
  const place = side === "x" ? { nameGap: 72, name: width < NARROW ? inTwoLines(data.x) : data.x } : { nameGap: 84 };
  return { ...name, ...labels, ...place, data: side === "x" ? data.columns : data.rows, inverse: side === "y" };
}

function series(data) {
  const marks = ["rounds", "pairs"].includes(data.kind) ? ROUND_MARKS : MARKS;
  const drawn = Object.entries(data.series).filter(([, points]) => points.length).map(([name, points]) => {
    if (name === "predicted" && data.kind === "heat") return { name, type: "heatmap", data: points.map((point) => ({ value: point.slice(0, 3), point })), progressive: 0 };
    const [symbol, color, symbolSize] = marks[name] ?? ["circle", "#9aa7b3", 7];
    const itemStyle = { color, opacity: 1, borderColor: name === "failed" ? "#fff" : INK, borderWidth: name in MARKS ? 1 : 0 };
    return { name, type: "scatter", symbol, symbolSize, itemStyle, z: name in MARKS ? 5 : 2, data: points.map((point) => ({ value: point.slice(0, 3), point })) };
  });
  if (data.line?.length) drawn.push({ name: data.line_name, type: "line", data: data.line, symbol: "none", silent: true, color: VERMILION });
  const limits = Object.entries(data.thresholds ?? {}).flatMap(([side, values]) => values.map((value) => ({ [`${side}Axis`]: value })));
  if (limits.length) drawn.push({ type: "line", data: [], markLine: { data: limits, symbol: "none", silent: true, label: { show: false }, lineStyle: { color: VERMILION } } });
  return drawn;
}

// Name each member of the front at a corner where its id covers no other member or id. One with no room still answers to a tap.
function labelFront(chart, points) {
  const font = `${FONT}px sans-serif`, height = FONT + 2, gap = 6;
  const centres = points.map((point) => chart.convertToPixel("grid", point.slice(0, 2)));
  const taken = centres.map(([x, y]) => ({ x: x - gap, y: y - gap, width: 2 * gap, height: 2 * gap }));
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const isFree = (box) => box.x + box.width <= chart.getWidth() && chart.containPixel("grid", [box.x, box.y + height]) && !taken.some((other) => overlap(box, other));
  const children = [];
  points.slice(0, MOST_LABELS).forEach(([, , , id], at) => {
    const text = echarts.format.truncateText(id, 104, font), { width } = echarts.format.getTextRect(text, font), [x, y] = centres[at];
    const corners = [[gap, -gap - height], [-gap - width, gap], [-gap - width, -gap - height], [gap, gap]];
    const box = corners.map(([right, down]) => ({ x: x + right, y: y + down, width, height })).find(isFree);
    if (!box) return;
    taken.push(box);
    children.push({ type: "text", x: box.x, y: box.y, z: 6, silent: true, style: { text, font, fill: INK } });
  });
  chart.setOption({ graphic: children }, { replaceMerge: "graphic" });
}

function tip(data, unit, [x, y, value, id, title, remark]) {
  const where = { heat: `${data.rows?.[y]} + ${data.columns?.[x]}`, map: "" }[data.kind] ?? (remark || `${data.x}: ${number(x)}\n${data.y}: ${number(y)}`);
  return [id, title, where, value != null && `predicted ${number(value)} ${unit}`].filter(Boolean).join("\n");
}

// Sliders, since a chart that zooms on a swipe would trap the page. A heat map opens on as many cells as can be labelled.
function windows(data, element) {
  const slider = { type: "slider", showDetail: false, showDataShadow: false, brushSelect: false, filterMode: data.kind === "heat" ? "filter" : "none" };
  const first = (pixels) => data.kind === "heat" ? { startValue: 0, endValue: Math.floor(pixels / 20) } : {};
  return [
    { ...slider, ...first(element.clientWidth - 140), xAxisIndex: 0, bottom: 6, height: 18 },
    { ...slider, ...first(element.clientHeight - 220), yAxisIndex: 0, right: 2, width: 18 },
  ];
}

export function draw(element) {
  const data = JSON.parse(element.firstElementChild.textContent);
  const values = (data.series.predicted ?? []).map((point) => point[2]).filter((value) => value != null);
  const named = Object.keys(data.series).filter((name) => name !== "predicted" && data.series[name].length);
  if (data.line_name && data.line.length) named.push({ name: data.line_name, icon: "path://M0 0h24v2H0z" });
  const zooms = ["heat", "map"].includes(data.kind);
  const margin = { heat: 102, map: 8 }[data.kind] ?? 0;
  const chart = echarts.init(element, THEME), drawn = series(data);
  const width = element.clientWidth, legendLines = width < NARROW && named.length > 1 ? 2 : 1;
  chart.setOption({
    animation: false,
    grid: { left: margin || 72, right: zooms ? 32 : 24, top: 10 + 24 * legendLines + (values.length ? 40 : 0), bottom: zooms ? margin + 28 : 44 },
    xAxis: axis(data, "x", width),
    yAxis: axis(data, "y", width),
    series: drawn,
    legend: { data: named, show: named.length > 1 || zooms, top: 0 },
    dataZoom: zooms ? windows(data, element) : [],
    visualMap: values.length ? {
      min: values.reduce((a, b) => Math.min(a, b)), max: values.reduce((a, b) => Math.max(a, b)), dimension: 2, seriesIndex: drawn.findIndex(({ name }) => name === "predicted"),
      calculable: true, orient: "horizontal", left: "center", top: 24 * legendLines - 2, inRange: { color: VIRIDIS }, formatter: number,
    } : [],
    // A text node, so that no name is ever read as HTML.
    tooltip: { confine: true, extraCssText: "white-space: pre-line", formatter: ({ data: { point } }) => Object.assign(document.createElement("div"), { textContent: tip(data, element.dataset.unit, point) }) },
  });
  chart.on("click", ({ data: { point } }) => point[3] && location.assign(`${element.dataset.link}?${new URLSearchParams({ id: point[3] })}`));
  new ResizeObserver(() => {
    chart.resize();
    if (data.kind === "front") labelFront(chart, data.series["on the front"]);
  }).observe(element);
}
