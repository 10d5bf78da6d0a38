// Draws what web/charts.py describes. A point is [x, y, value, id, title].
await new Promise((onload, onerror) => {
  document.head.append(Object.assign(document.createElement("script"), { src: new URL("vendor/echarts.min.js", import.meta.url), onload, onerror }));
});

const INK = "#1b2733", BLUE = "#0072b2", ORANGE = "#e69f00";
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
// Every kind of point has its own shape too, so that none relies on colour.
const MARKS = {
  measured: ["circle", "#fff", 9], pending: ["diamond", ORANGE, 11], failed: ["triangle", INK, 9], literature: ["rect", "#cc79a7", 7],
  "beaten, or past a threshold": ["circle", "#fff", 9], "on the front": ["diamond", BLUE, 15], fitted: ["circle", BLUE, 10], "left out": ["circle", "#fff", 10],
  "below the limit": ["triangle", "#fff", 9],
};
// The progress chart has no coloured background, so its measured points are filled.
const ROUND_MARKS = { ...MARKS, measured: ["circle", BLUE, 8] };
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });

function axis(data, side) {
  const name = { name: data[side], nameLocation: "middle", nameGap: side === "x" ? 26 : 50, nameTextStyle: { color: INK } };
  if (data.kind === "map") return { show: false, scale: true };
  if (data.kind === "rounds" && side === "x") return { ...name, type: "category", data: data.columns };
  if (data.kind !== "heat") return { ...name, scale: data.kind === "front", boundaryGap: data.kind === "front" ? ["4%", "4%"] : [0, 0] };
  const labels = { type: "category", axisTick: { show: false }, axisLabel: { fontSize: 10, color: INK, width: 64, overflow: "truncate", rotate: side === "x" ? 60 : 0 } };
  return { ...name, ...labels, nameGap: 74, data: side === "x" ? data.columns : data.rows, inverse: side === "y" };
}

function series(data) {
  const marks = data.kind === "rounds" ? ROUND_MARKS : MARKS;
  const drawn = Object.entries(data.series).filter(([, points]) => points.length).map(([name, points]) => {
    if (name === "predicted" && data.kind === "heat") return { name, type: "heatmap", data: points.map((point) => ({ value: point.slice(0, 3), point })), progressive: 0 };
    const [symbol, color, symbolSize] = marks[name] ?? ["circle", "#9aa7b3", 7];
    const itemStyle = { color, opacity: 1, borderColor: name === "failed" ? "#fff" : INK, borderWidth: name in MARKS ? 1 : 0 };
    return { name, type: "scatter", symbol, symbolSize, itemStyle, z: name in MARKS ? 5 : 2, data: points.map((point) => ({ value: point.slice(0, 3), point })) };
  });
  const line = { type: "line", data: data.line, symbol: "none", silent: true, step: data.kind === "rounds" && "middle", lineStyle: { color: "#d55e00" } };
  return data.line?.length ? [...drawn, line] : drawn;
}

function tip(data, unit, [x, y, value, id, title]) {
  const where = { heat: `${data.rows?.[y]} + ${data.columns?.[x]}`, map: "" }[data.kind] ?? `${data.x}: ${number(x)}\n${data.y}: ${number(y)}`;
  return [id, title, where, value != null && `predicted ${number(value)} ${unit}`].filter(Boolean).join("\n");
}

// Sliders, since a chart that zooms on a swipe would trap the page. A heat map opens on as many cells as can be labelled.
function windows(data, element) {
  const slider = { type: "slider", showDetail: false, showDataShadow: false, brushSelect: false, filterMode: data.kind === "heat" ? "filter" : "none" };
  const first = (pixels) => data.kind === "heat" ? { startValue: 0, endValue: Math.floor(pixels / 19) } : {};
  return [
    { ...slider, ...first(element.clientWidth - 130), xAxisIndex: 0, bottom: 6, height: 18 },
    { ...slider, ...first(element.clientHeight - 210), yAxisIndex: 0, right: 2, width: 18 },
  ];
}

export function draw(element) {
  const data = JSON.parse(element.firstElementChild.textContent);
  const values = (data.series.predicted ?? []).map((point) => point[2]).filter((value) => value != null);
  const named = Object.keys(data.series).filter((name) => name !== "predicted" && data.series[name].length);
  const zooms = ["heat", "map"].includes(data.kind);
  const margin = { heat: 92, map: 8 }[data.kind] ?? 0;
  const chart = echarts.init(element), drawn = series(data);
  chart.setOption({
    animation: false,
    grid: { left: margin || 66, right: zooms ? 32 : 24, top: values.length ? 74 : 30, bottom: zooms ? margin + 28 : 44 },
    xAxis: axis(data, "x"),
    yAxis: axis(data, "y"),
    series: drawn,
    legend: { data: named, show: named.length > 1 || zooms, top: 0 },
    dataZoom: zooms ? windows(data, element) : [],
    visualMap: values.length ? {
      min: values.reduce((a, b) => Math.min(a, b)), max: values.reduce((a, b) => Math.max(a, b)), dimension: 2, seriesIndex: drawn.findIndex(({ name }) => name === "predicted"),
      calculable: true, orient: "horizontal", left: "center", top: 22, inRange: { color: VIRIDIS }, formatter: number,
    } : [],
    // A text node, so that no name is ever read as HTML.
    tooltip: { confine: true, extraCssText: "white-space: pre-line", formatter: ({ data: { point } }) => Object.assign(document.createElement("div"), { textContent: tip(data, element.dataset.unit, point) }) },
  });
  chart.on("click", ({ data: { point } }) => point[3] && location.assign(`${element.dataset.link}?${new URLSearchParams({ id: point[3] })}`));
  new ResizeObserver(() => chart.resize()).observe(element);
}
